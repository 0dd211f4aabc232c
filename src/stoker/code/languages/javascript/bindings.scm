[
  (function_declaration) (function_expression) (generator_function_declaration) (generator_function) (arrow_function)
  (method_definition) (statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)
] @scope

(arrow_function parameter: (_) @name)
(variable_declarator name: (_) @name) @declarator
(for_in_statement kind: _ left: (_) @name right: (_) @iterable)
(catch_clause parameter: (_) @name) @declarator
