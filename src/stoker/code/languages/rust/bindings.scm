[(function_item) (closure_expression) (block) (for_expression) (if_expression) (while_expression) (match_arm)] @scope

(parameter pattern: (_) @name) @declarator
(closure_parameters [(identifier) (tuple_pattern) (reference_pattern)] @name)
(let_declaration pattern: (_) @name) @declarator
(let_condition pattern: (_) @name) @declarator
(for_expression pattern: (_) @name value: (_) @iterable)
(match_arm pattern: (_) @name)
