"""Stoker: a local engine for AI-assisted programming."""

__version__ = "0.1.0"
