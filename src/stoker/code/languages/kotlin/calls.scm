; The grammar reads `!name()` as a call of `!name`.
(call_expression
  . [(identifier) @name (navigation_expression (identifier) @name .) (unary_expression (identifier) @name)]) @call
(constructor_invocation (user_type (identifier) @name)) @call
(infix_expression . (_) . (identifier) @name) @call

; It reads `name<T>(argument)` as two comparisons.
(binary_expression ">" right: (parenthesized_expression)) @unparsed
