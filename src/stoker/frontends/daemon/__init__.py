"""One engine for all of a user's editors and terminals: running it, and discovering it."""
