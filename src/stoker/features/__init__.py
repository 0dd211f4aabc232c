"""One package or module for each job. None imports another; what two of them need lives below."""
