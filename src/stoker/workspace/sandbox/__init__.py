"""Where code that a model wrote or chose is run: with no network, no home folder, and no private file."""
