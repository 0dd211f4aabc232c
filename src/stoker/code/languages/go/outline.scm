(comment) @comment
(var_declaration (var_spec) @wrapped) @wrapper
((type_declaration . (_) @wrapped) @wrapper (#not-match? @wrapper "^type *[(]"))
((const_declaration . (_) @wrapped) @wrapper (#not-match? @wrapper "^const *[(]"))

(package_clause (package_identifier) @package)
(import_spec) @import

(function_declaration name: (_) @name) @is.function
(method_declaration name: (_) @name) @is.method
(method_elem name: (_) @name) @is.function

(type_spec name: (_) @name type: (struct_type (field_declaration_list) @body)) @is.struct
(type_spec name: (_) @name type: (interface_type "{" @body)) @is.interface
(type_spec name: (_) @name type: (_) @type) @is.type
(type_alias name: (_) @name type: (_) @type) @is.type

(field_declaration name: (_) @name) @is.field
(field_declaration !name type: (_) @name @embedded) @is.field
(interface_type (type_elem) @name @embedded @is.field)

(var_spec (identifier) @name) @is.variable
(const_spec (identifier) @name) @is.constant

[(func_literal) (composite_literal)] @scope
