"""Grading of answers: exact matches, the cross-encoder, example answers and diagnosis."""
