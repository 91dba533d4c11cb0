"""The parser for worksheet text and lesson files."""
