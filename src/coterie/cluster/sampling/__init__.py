"""Ways to stand for many rows by fewer."""
