"""Recording how Stoker is used, and exporting that."""
