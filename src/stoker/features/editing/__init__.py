"""Changing code: asking a model for an edit, checking it, and the one path by which it reaches a file."""
