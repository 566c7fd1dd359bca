"""Frozen values that place new rows."""
