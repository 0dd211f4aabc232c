(invocation_expression
  function: [
    (identifier) @name
    (generic_name (identifier) @name)
    (member_access_expression name: [(identifier) @name (generic_name (identifier) @name)])
    (member_binding_expression name: [(identifier) @name (generic_name (identifier) @name)])
  ]) @call
(object_creation_expression
  type: [
    (identifier) @name
    (generic_name (identifier) @name)
    (qualified_name name: [(identifier) @name (generic_name (identifier) @name)])
  ]) @call
(attribute name: (identifier) @name (attribute_argument_list)) @call
