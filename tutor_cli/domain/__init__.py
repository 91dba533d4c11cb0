"""Immutable domain values, enums, answer keys and serialization."""
