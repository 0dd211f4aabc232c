[
  (method_declaration) (constructor_declaration) (local_function_statement) (lambda_expression)
  (anonymous_method_expression) (block) (for_statement) (foreach_statement) (using_statement) (catch_clause)
  (switch_section) (switch_expression_arm) (query_expression)
] @scope

[(parameter_list) (bracketed_parameter_list)] @parameters
(implicit_parameter) @name

(variable_declaration type: (_) @type (variable_declarator name: (_) @name) @declarator)
(foreach_statement type: (_)? @type left: (_) @name right: (_) @iterable)
(assignment_expression left: (declaration_expression) @name right: (_) @value)
(from_clause name: (_) @name (_) @iterable .)
(catch_declaration type: (_) @type name: (_) @name)
(declaration_pattern type: (_) @type name: (_) @name)
(argument (declaration_expression type: (_) @type name: (_) @name))
