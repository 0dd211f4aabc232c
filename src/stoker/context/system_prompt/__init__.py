"""A system prompt for this user, this project and this task."""
