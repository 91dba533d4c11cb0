"""Benchmarks. docs/figures.md lists the commands and their current results."""
