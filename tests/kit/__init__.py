"""The test kit. The fixtures in conftest.py hand these out."""
