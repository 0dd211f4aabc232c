[
  (function_declaration) (secondary_constructor) (anonymous_function) (lambda_literal) (class_declaration) (setter)
  (block) (for_statement) (catch_block) (when_expression)
] @scope

[(function_value_parameters) (class_parameters)] @parameters
(lambda_parameters (variable_declaration) @name)
(multi_variable_declaration (variable_declaration) @name)

(property_declaration (variable_declaration) @name) @declarator
(when_subject (variable_declaration) @name) @declarator
(for_statement (variable_declaration) @name "in" . (_) @iterable)
(catch_block (identifier) @name . (_) @type)
(setter (identifier) @name)
