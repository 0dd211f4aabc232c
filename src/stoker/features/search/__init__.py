"""Indexing and code search."""
