"""Vue's single-file components."""
