"""Hints files: pairs of rows, named by ID, that do or do not belong together."""

from coterie.io.hints.read import RELATIONS, Hint, WrittenHints, explain_contradiction, read_hints

__all__ = ["RELATIONS", "Hint", "WrittenHints", "explain_contradiction", "read_hints"]
