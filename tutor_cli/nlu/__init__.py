"""Natural language understanding: intent, concern detection, grading and retrieval."""
