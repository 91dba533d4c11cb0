"""Readers and builders of training examples."""
