"""What hints teach about the rows of a table that they do not name. See docs/questions.md."""
