"""Importers for each file format. Each is imported only when it is needed."""
