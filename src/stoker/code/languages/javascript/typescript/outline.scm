(ambient_declaration (declaration) @wrapped) @wrapper

(abstract_class_declaration name: (_) @name) @is.class
(interface_declaration name: (_) @name) @is.interface
(enum_declaration name: (_) @name) @is.enum
(enum_body name: (_) @name @is.enum_member)
(enum_assignment name: (_) @name) @is.enum_member
(type_alias_declaration name: (_) @name value: (object_type) @body) @is.type
(type_alias_declaration name: (_) @name value: (_) @type) @is.type
(internal_module name: (_) @name) @is.namespace
(ambient_declaration "global" @name (statement_block) @body) @is.namespace
(module name: (_) @name) @is.namespace

(function_signature name: (_) @name) @is.function
(abstract_method_signature name: (_) @name) @is.function
(method_signature name: (_) @name) @is.function
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)] @callable) @is.function
(public_field_definition name: (_) @name) @is.field
(property_signature name: (_) @name) @is.field

(variable_declarator value: (as_expression (object (pair key: [(property_identifier) (string)] @name) @is.field)))
(variable_declarator value: (satisfies_expression (object (pair key: (property_identifier) @name) @is.field)))
(export_statement value: [(as_expression) (satisfies_expression)] @value) @is.variable

; The members of an object type that is only an argument or a bound belong to nothing around it.
(type_arguments (object_type) @scope)
(constraint (object_type) @scope)
(function_type) @scope
(index_signature) @scope
(call_signature) @scope
(construct_signature) @scope
