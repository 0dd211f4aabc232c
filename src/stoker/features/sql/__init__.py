"""SQL from plain words, and SQL tuning, checked by the real database."""
