"""Faults that a model reports in code, each tied to a real line."""
