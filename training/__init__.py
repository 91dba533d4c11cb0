"""Seeded scripts that produce the files in `exported_models/`. See docs/training.md."""
