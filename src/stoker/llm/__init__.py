"""The one way to ask a model: fit the prompt, recover from overflow, retry until a check passes, read the reply."""
