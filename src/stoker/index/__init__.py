"""The index: what is known of every file, kept on disk as a cache and current while the engine runs."""
