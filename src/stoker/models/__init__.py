"""Calling models: servers and the embedded runtime, behind one interface."""
