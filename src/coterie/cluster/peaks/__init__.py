"""Density peaks: the classic method, and one that needs no parameter. See docs/peaks.md."""
