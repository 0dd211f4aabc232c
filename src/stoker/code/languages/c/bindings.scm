[(function_definition) (compound_statement) (for_statement) (if_statement) (while_statement)] @scope
(declaration (function_declarator (parameter_list) @scope))
(parameter_declaration (function_declarator (parameter_list) @scope))

(parameter_list) @parameters

; The type is read from the whole declaration, since its qualifiers are no part of the type's node.
(declaration declarator: (_) @name @declarator) @type
