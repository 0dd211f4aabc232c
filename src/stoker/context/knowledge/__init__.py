"""Knowledge bases: documents and other repositories that a question can draw on."""
