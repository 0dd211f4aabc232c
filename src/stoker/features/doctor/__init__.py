"""Finding out what keeps Stoker from working here."""
