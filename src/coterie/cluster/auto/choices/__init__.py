"""What a user may ask of a search beyond its answer: segments, sizes, rivals and a fresh start."""
