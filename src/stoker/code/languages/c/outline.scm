(comment) @comment
(attribute_declaration) @annotation

(preproc_include) @import

(preproc_def name: (_) @name) @is.macro @leaf
(preproc_function_def name: (_) @name) @is.macro @leaf

(struct_specifier name: (_) @name body: (_)) @is.struct
(union_specifier name: (_) @name body: (_)) @is.struct
(enum_specifier name: (_) @name body: (_)) @is.enum
(enumerator name: (_) @name) @is.enum_member

; A typedef lends its name to a type that has none.
(type_definition
  type: [(struct_specifier !name body: (_) @body) (union_specifier !name body: (_) @body)]
  declarator: (type_identifier) @name) @is.struct
(type_definition type: (enum_specifier !name body: (_) @body) declarator: (type_identifier) @name) @is.enum

; Only the whole declarator tells the name, and whether it is a function's.
(type_definition declarator: (_) @name @declarator) @is.type
(function_definition declarator: (_) @name @declarator) @is.function
(declaration declarator: (_) @name @declarator @callable) @is.variable
(field_declaration declarator: (_) @name @declarator) @is.field

(compound_statement) @scope
