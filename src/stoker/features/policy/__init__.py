"""Keeping the policy current, holding requests to it, and reporting it."""
