[(line_comment) (block_comment)] @comment
(annotation) @annotation

(package_header (qualified_identifier) @package)
(import (qualified_identifier)) @import

; The grammar has no field for a body, so a second pattern takes what has none.
(class_declaration name: (_) @name [(class_body) (enum_class_body)] @body) @is.class
(class_declaration name: (_) @name) @is.class
(object_declaration name: (_) @name (class_body) @body) @is.class
(object_declaration name: (_) @name) @is.class
(companion_object "object" @name (class_body) @body) @is.class
(companion_object "object" @name) @is.class
(type_alias type: (_) @name) @is.type
(enum_entry (identifier) @name) @is.enum_member

(function_declaration name: (_) @name (function_value_parameters) @parameters (function_body) @body) @is.function
(function_declaration name: (_) @name (function_value_parameters) @parameters) @is.function
(secondary_constructor "constructor" @name (function_value_parameters) @parameters) @is.constructor

(property_declaration (variable_declaration (identifier) @name)) @is.variable
(class_parameter ["val" "var"] . (identifier) @name) @is.variable

[(anonymous_initializer) (lambda_literal) (anonymous_function) (object_literal) (getter) (setter) (block)] @scope
