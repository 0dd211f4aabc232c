"""`stoker lsp`: the engine as a language server."""
