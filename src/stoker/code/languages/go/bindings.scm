[
  (function_declaration) (method_declaration) (func_literal) (function_type) (block) (if_statement) (for_statement)
  (expression_switch_statement) (type_switch_statement) (expression_case) (type_case) (default_case)
  (communication_case)
] @scope

(parameter_list) @parameters

(short_var_declaration left: (_) @name) @declarator
(receive_statement left: (_) @name) @declarator
[(var_spec) (const_spec)] @name @declarator
(range_clause left: (_) @name right: (_) @iterable)
(type_switch_statement alias: (_) @name value: (_) @value)
