"""Groups of a file that is read in blocks: learned from a sample, and given to every row."""
