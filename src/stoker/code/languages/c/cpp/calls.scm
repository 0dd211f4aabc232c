; Qualifiers and template arguments nest to any depth, so the name is found in the text.
(call_expression
  function: [(qualified_identifier) (template_function) (field_expression field: (template_method))]) @unparsed
(new_expression) @unparsed

; `Lock guard(find(id));` is read as the declaration of a function.
(compound_statement (declaration (function_declarator (parameter_list) @unparsed)))
