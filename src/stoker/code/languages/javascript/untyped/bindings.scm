(formal_parameters [(identifier) (object_pattern) (array_pattern) (rest_pattern)] @name)
(formal_parameters (assignment_pattern left: (_) @name right: (_) @value))
