"""An administrator's policy: its format, where it is found, and what it decides."""
