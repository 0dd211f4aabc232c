"""System prompts: what `stoker.prompts` is handed in a project, and the PROMPT commands."""
