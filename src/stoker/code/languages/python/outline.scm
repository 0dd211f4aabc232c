(comment) @comment
(decorator) @annotation
(decorated_definition definition: (_) @wrapped) @wrapper

[(import_statement) (import_from_statement)] @import

(class_definition name: (identifier) @name) @is.class
(function_definition name: (identifier) @name) @is.function
(type_alias_statement
  left: (type [(identifier) @name (generic_type (identifier) @name)])
  right: (_) @type) @is.type

(assignment left: (identifier) @name) @is.variable @leaf
(assignment left: [(pattern_list (identifier) @name) (tuple_pattern (identifier) @name)] @unpacked) @is.variable @leaf

(assignment
  left: (attribute object: (identifier) @receiver attribute: (identifier) @name)
  (#eq? @receiver "self")) @is.field @member
(assignment
  left: [
    (pattern_list (attribute object: (identifier) @receiver attribute: (identifier) @name))
    (tuple_pattern (attribute object: (identifier) @receiver attribute: (identifier) @name))
  ] @unpacked
  (#eq? @receiver "self")) @is.field @member
