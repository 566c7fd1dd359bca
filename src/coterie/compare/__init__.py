"""Two groupings from files, set against each other."""
