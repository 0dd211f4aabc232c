"""Completing code at the cursor."""
