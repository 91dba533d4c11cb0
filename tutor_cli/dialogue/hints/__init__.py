"""Hint selection."""
