"""Changing a project's files: checking an edit, proposing it, writing it, and undoing it."""
