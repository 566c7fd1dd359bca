"""The HTML report: one file that needs no network."""

from coterie.report.page import render

__all__ = ["render"]
