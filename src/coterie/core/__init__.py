"""Compiler options, checks, errors and wording that every layer uses."""
