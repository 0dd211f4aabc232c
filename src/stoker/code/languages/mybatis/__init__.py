"""MyBatis mappers."""
