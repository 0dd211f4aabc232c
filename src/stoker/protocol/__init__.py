"""What travels between the engine and its clients, and how a command is declared."""
