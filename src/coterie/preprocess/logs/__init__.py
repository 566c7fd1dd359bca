"""Logs: tables with many lines for each customer, which `--per` turns into one row for each."""
