; The grammar reads `await name<T>(…)` and `!name<T>(…)` as calls of the whole expression.
(call_expression
  function: [
    (await_expression [(identifier) @name (member_expression property: (_) @name)])
    (unary_expression [(identifier) @name (member_expression property: (_) @name)])
    (non_null_expression [(identifier) @name (member_expression property: (_) @name)])
  ]) @call
