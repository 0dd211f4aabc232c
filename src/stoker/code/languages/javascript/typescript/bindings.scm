(function_type) @scope

(required_parameter pattern: (_) @name) @declarator
(optional_parameter pattern: (_) @name) @declarator
