"""The user's databases: their addresses, schemas and plans. Nothing here can write to one."""
