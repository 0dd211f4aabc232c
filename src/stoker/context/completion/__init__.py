"""The context of a completion: which names are likely at the cursor, and what to show the model of them."""
