[(comment) (documentation_comment)] @comment
(attribute_list) @annotation

(using_directive) @import

(namespace_declaration name: (_) @name) @is.namespace
(file_scoped_namespace_declaration name: (_) @name) @is.namespace
(class_declaration name: (_) @name) @is.class
(interface_declaration name: (_) @name) @is.interface
(struct_declaration name: (_) @name) @is.struct
(record_declaration name: (_) @name) @is.record
(enum_declaration name: (_) @name) @is.enum
(enum_member_declaration name: (_) @name) @is.enum_member
(delegate_declaration name: (_) @name) @is.type

(method_declaration returns: (_) @type name: (_) @name) @is.function
(local_function_statement name: (_) @name) @is.function
(constructor_declaration name: (_) @name) @is.constructor
(destructor_declaration name: (_) @name) @is.function
(operator_declaration operator: _ @name) @is.function
(conversion_operator_declaration type: (_) @name) @is.function

(property_declaration name: (_) @name [(accessor_list) (arrow_expression_clause)] @body) @is.property
(indexer_declaration "this" @name [(accessor_list) (arrow_expression_clause)] @body) @is.property
(event_declaration name: (_) @name accessors: (_) @body) @is.event
(event_field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name))) @is.event
(field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name) @callable)) @is.field
