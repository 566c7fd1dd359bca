"""Choosing among methods. See docs/auto.md."""
