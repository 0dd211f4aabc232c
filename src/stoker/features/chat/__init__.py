"""Questions about code, in sessions that are remembered."""
