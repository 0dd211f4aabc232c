(call function: [(identifier) @name (attribute attribute: (_) @name)]) @call

; The grammar reads `*name(…)` as a call of `*name`.
(call function: (list_splat [(identifier) @name (attribute attribute: (_) @name)])) @call
