"""MyBatis mappers: their XML, and the framework's links between that and Java."""
