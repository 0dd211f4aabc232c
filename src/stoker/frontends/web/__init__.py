"""The panel: a page in `page/`, which is one more client of the protocol, and the serving of its files."""
