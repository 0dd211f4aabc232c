"""The protocol's frames as lines of UTF-8, on standard streams or a socket."""
