"""From an import to its file, and from a name to its declaration, with no build and no IDE."""
