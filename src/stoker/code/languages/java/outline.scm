[(line_comment) (block_comment)] @comment
[(annotation) (marker_annotation)] @annotation

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @import

(class_declaration name: (_) @name) @is.class
(interface_declaration name: (_) @name) @is.interface
(annotation_type_declaration name: (_) @name) @is.interface
(enum_declaration name: (_) @name) @is.enum
(record_declaration name: (_) @name) @is.record

(method_declaration name: (_) @name) @is.function
(annotation_type_element_declaration name: (_) @name) @is.function
(constructor_declaration name: (_) @name) @is.constructor
(compact_constructor_declaration name: (_) @name) @is.constructor

(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name) @callable) @is.field
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name) @callable) @is.field
(enum_constant name: (_) @name) @is.enum_member

; What an initializer block or an anonymous class declares is no member of the class around it.
(static_initializer) @scope
(class_body (block) @scope)
(object_creation_expression (class_body) @scope)
