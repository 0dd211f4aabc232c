"""A project: which of its files count, and what they hold."""
