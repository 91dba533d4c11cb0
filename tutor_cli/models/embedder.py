"""The sentence embedding model (role "embedder")."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tutor_cli.models.batching import Matrix, run_batched
from tutor_cli.models.config import EMBEDDER_CONFIG
from tutor_cli.models.session import OnnxSession

_MAX_CACHED_EMBEDDINGS = 4096
_MAX_TEXT_TOKENS = EMBEDDER_CONFIG.max_input_tokens - 2  # excluding [CLS] and [SEP]
_OUT_OF_VOCABULARY_RANK = 30_000  # approximately the vocabulary size


class Embedder:
    """Computes mean-pooled, L2-normalized sentence embeddings."""

    def __init__(self, device: str) -> None:
        self.session = OnnxSession(EMBEDDER_CONFIG.role, device)
        self.embed_cached = lru_cache(maxsize=_MAX_CACHED_EMBEDDINGS)(self._embed_unbatched)
        self.embed_span_cached = lru_cache(maxsize=_MAX_CACHED_EMBEDDINGS)(self._embed_span)

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Return one unit vector for each of `texts`, so that a dot product is a cosine similarity."""
        sequences = [self._encode_text(text) for text in texts]
        embeddings = np.zeros((len(texts), EMBEDDER_CONFIG.hidden_size), np.float32)
        for index, hidden_states in run_batched(self.session, sequences):
            mean_state = hidden_states[: len(sequences[index])].mean(axis=0)
            embeddings[index] = mean_state / np.linalg.norm(mean_state)
        return embeddings

    def embed_many_cached(self, texts: Sequence[str]) -> Matrix:
        """Return the embeddings of `texts` through the LRU cache."""
        return np.stack([self.embed_cached(text) for text in texts])

    def estimate_frequency_rank(self, word: str) -> int:
        """Return the token id of `word`, which approximates its rank by frequency in English."""
        token_ids = self.session.encode(word)
        if len(token_ids) > 1:
            return _OUT_OF_VOCABULARY_RANK
        return token_ids[0] if token_ids else 0

    def _embed_unbatched(self, text: str) -> Matrix:
        """Return the embedding of `text` from a batch of one, so that padding cannot alter a cached value."""
        embedding: Matrix = self.embed([text])[0]
        return embedding

    def _embed_span(self, prefix: str, span: str, suffix: str) -> Matrix:
        """Return two unit vectors: of `span` between `prefix` and `suffix`, and of that whole text."""
        prefix_ids = self.session.encode(prefix)[-_MAX_TEXT_TOKENS // 2 :]
        span_ids = self.session.encode(span)
        token_ids = [*prefix_ids, *span_ids, *self.session.encode(suffix)][:_MAX_TEXT_TOKENS]
        sequence = [EMBEDDER_CONFIG.start_token_id, *token_ids, EMBEDDER_CONFIG.end_token_id]
        ((_, hidden_states),) = run_batched(self.session, [sequence])
        span_start = 1 + len(prefix_ids)
        span_states = hidden_states[span_start : span_start + max(1, len(span_ids))]
        mean_states = np.stack([span_states.mean(axis=0), hidden_states[: len(sequence)].mean(axis=0)])
        embeddings: Matrix = mean_states / np.linalg.norm(mean_states, axis=1, keepdims=True)
        return embeddings

    def _encode_text(self, text: str) -> list[int]:
        token_ids = self.session.encode(text)[:_MAX_TEXT_TOKENS]
        return [EMBEDDER_CONFIG.start_token_id, *token_ids, EMBEDDER_CONFIG.end_token_id]
