"""Import and export of lessons."""
