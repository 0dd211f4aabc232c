"""One module or package for each job. A service declares its commands, emits events and never prints."""
