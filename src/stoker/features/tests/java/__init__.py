"""Test skeletons for Java, made from the source alone."""
