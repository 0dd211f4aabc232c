[(lambda_expression) (for_range_loop) (catch_clause)] @scope

(for_range_loop declarator: (_) @name right: (_) @iterable) @type
