"""Text processing without models: normalization, tokenization, spelling and the lexicon."""
