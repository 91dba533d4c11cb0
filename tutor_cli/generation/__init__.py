"""Question generation, and validation and reranking of generated text."""
