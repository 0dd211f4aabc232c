"""Usage and feedback: kept on this machine, and sent to a collector if one is configured."""
