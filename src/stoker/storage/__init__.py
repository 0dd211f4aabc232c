"""What users keep: SQLite files that every later version must open."""
