"""One engine for all of a user's editors and terminals: being it, and finding it."""
