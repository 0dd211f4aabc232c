"""The Agent Client Protocol: `stoker acp`."""
