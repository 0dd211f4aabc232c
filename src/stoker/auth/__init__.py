"""Signing in, and the token that authorises calls to the model gateway."""
