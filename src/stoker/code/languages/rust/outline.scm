[(line_comment) (block_comment)] @comment
(attribute_item) @annotation

[(use_declaration) (extern_crate_declaration)] @import
(mod_item !body) @import

(mod_item name: (_) @name) @is.namespace
(impl_item type: (_) @name) @is.namespace

(struct_item name: (_) @name) @is.struct
(union_item name: (_) @name) @is.struct
(field_declaration name: (_) @name) @is.field
(enum_item name: (_) @name) @is.enum
(enum_variant name: (_) @name) @is.enum_member
(trait_item name: (_) @name) @is.trait
(type_item name: (_) @name type: (_) @type) @is.type
(associated_type name: (_) @name) @is.type

(function_item name: (_) @name) @is.function
(function_signature_item name: (_) @name) @is.function
(const_item name: (_) @name) @is.constant
(static_item name: (_) @name) @is.variable
(macro_definition name: (_) @name) @is.macro
