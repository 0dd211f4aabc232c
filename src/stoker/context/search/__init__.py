"""Code search by description, symbol or snippet, with no model."""
