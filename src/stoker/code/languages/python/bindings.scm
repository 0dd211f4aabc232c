[(function_definition) (class_definition)] @suite
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope

[(parameters) (lambda_parameters)] @parameters

(assignment left: (_) @name) @declarator
(named_expression name: (_) @name value: (_) @value)
(for_statement left: (_) @name right: (_) @iterable)
(for_in_clause left: (_) @name right: (_) @iterable)
(with_item (as_pattern . (_) @value alias: (_) @name))
(except_clause (as_pattern . (_) @type alias: (_) @name))
(as_pattern (case_pattern (class_pattern (dotted_name) @type)) (identifier) @name)
