"""The extractive question answering model (role "reader")."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tutor_cli.models.activations import log_softmax
from tutor_cli.models.batching import run_batched
from tutor_cli.models.config import EXTRACTIVE_QA_CONFIG
from tutor_cli.models.session import OnnxSession

_WORD_OR_SYMBOL = re.compile(r"[^\W_]+|\S")
_SPECIAL_TOKEN_COUNT = 3  # [CLS] question [SEP] text [SEP]
_MAX_QUESTION_TOKENS = 60
_MAX_TEXT_TOKENS = EXTRACTIVE_QA_CONFIG.max_input_tokens - _MAX_QUESTION_TOKENS - _SPECIAL_TOKEN_COUNT
_MAX_ANSWER_TOKENS = 25


@dataclass(frozen=True)
class Span:
    """An answer's character offsets (`end` is exclusive) and probability."""

    start: int
    end: int
    probability: float


class ExtractiveQaModel:
    """Predicts the span of a text that answers a question."""

    def __init__(self, device: str) -> None:
        self.session = OnnxSession(EXTRACTIVE_QA_CONFIG.role, device)

    def extract_span(self, question: str, text: str) -> Span:
        """Return the most probable answer span of `text`, aligned to word boundaries."""
        config = EXTRACTIVE_QA_CONFIG
        question_ids = self.session.encode(question)[:_MAX_QUESTION_TOKENS]
        prefix_ids = [config.start_token_id, *question_ids, config.end_token_id]
        token_word_pairs = (
            (token_id, word_match)
            for word_match in _WORD_OR_SYMBOL.finditer(text)
            for token_id in self.session.encode(word_match[0])
        )
        truncated_pairs = list(islice(token_word_pairs, _MAX_TEXT_TOKENS))
        if not truncated_pairs:
            return Span(0, 0, 0.0)
        text_ids, word_matches = zip(*truncated_pairs, strict=True)
        _, logits = next(run_batched(self.session, [[*prefix_ids, *text_ids, config.end_token_id]]))
        text_logits = logits[len(prefix_ids) : -1]
        start_probabilities, end_probabilities = np.exp(log_softmax(text_logits, axis=0)).T
        # Keep the band in which 0 <= end index - start index < _MAX_ANSWER_TOKENS.
        span_probabilities = np.triu(np.outer(start_probabilities, end_probabilities))
        span_probabilities = np.tril(span_probabilities, _MAX_ANSWER_TOKENS - 1)
        start_index, end_index = divmod(int(span_probabilities.argmax()), len(text_ids))
        probability = float(span_probabilities[start_index, end_index])
        return Span(word_matches[start_index].start(), word_matches[end_index].end(), probability)
