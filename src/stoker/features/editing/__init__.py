"""Inline editing: asking a model for an edit, checking it, and offering it to the user."""
