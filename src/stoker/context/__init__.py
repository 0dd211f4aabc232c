"""What the model should see for this cursor or question: resolve, rank, pack."""
