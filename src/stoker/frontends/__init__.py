"""The ways in. They translate, and never decide."""
