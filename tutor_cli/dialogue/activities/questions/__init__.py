"""The question-and-answer activity."""
