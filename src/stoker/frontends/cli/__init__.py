"""The command line: `main.py` lists the commands, `commands/` has them, and the rest is what they share."""
