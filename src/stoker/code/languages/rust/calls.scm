(call_expression
  function: [(identifier) @name (field_expression field: (_) @name) (scoped_identifier name: (_) @name)]) @call
(call_expression
  function: (generic_function
    function: [(identifier) @name (field_expression field: (_) @name) (scoped_identifier name: (_) @name)])) @call

[(macro_invocation) (macro_rule)] @unparsed
