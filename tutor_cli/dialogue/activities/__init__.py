"""The activities that a student can choose."""
