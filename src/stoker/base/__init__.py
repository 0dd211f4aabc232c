"""What every layer needs: errors, events, settings, text files, positions, HTTP and subprocesses."""
