"""Persistence: SQLite records, transcripts and exported results."""
