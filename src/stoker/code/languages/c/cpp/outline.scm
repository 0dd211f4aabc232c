(template_declaration parameters: (_) (_) @wrapped) @wrapper

(namespace_definition name: (_) @name) @is.namespace
(class_specifier name: (_) @name body: (_)) @is.class
(alias_declaration name: (_) @name) @is.type
(concept_definition name: (_) @name) @is.type

(friend_declaration (declaration)) @scope
