"""Choosing the questions that tell most. See docs/questions.md."""
