"""Whether the rows hold groups at all."""
