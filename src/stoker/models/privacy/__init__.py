"""Keeping secrets from model servers: finding them by content, masking them, and restoring them in replies."""
