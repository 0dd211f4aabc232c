(field_definition property: (_) @name value: [(arrow_function) (function_expression)] @callable) @is.function
(field_definition property: (_) @name) @is.field
