"""Which of a database's tables a model should see, and how they are written for it."""
