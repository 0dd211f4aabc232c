"""Unit tests: skeletons with no model, whole tests with one, and batches of either."""
