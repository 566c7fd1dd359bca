"""What sets each group apart, in the user's terms."""
