(call_expression function: [(identifier) @name (selector_expression field: (_) @name)]) @call
(type_conversion_expression type: (generic_type type: [(type_identifier) @name (qualified_type name: (_) @name)])) @call
