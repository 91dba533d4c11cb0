"""Formatting of reports as text, CSV and HTML."""
