"""The model operations that generation needs, and the selection of backends."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tutor_cli.models.cross_encoder_inputs import (
    GradeLabel,
    build_choice_input,
    build_evidence_input,
    build_wording_input,
    compute_log_odds,
)
from tutor_cli.models.generator import Hypothesis, Prompt
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.lexical_backend import LexicalNluBackend
from tutor_cli.nlu.neural_backend import NeuralNluBackend
from tutor_cli.nlu.passage_index import PassageIndex

logger = logging.getLogger(__name__)


class GenerationBackend(Protocol):
    """Text generation and scoring. Implementations are hashable."""

    def generate_hypotheses(self, prompt: Prompt) -> list[Hypothesis]:
        """Return the generator's unvalidated outputs for `prompt`."""

    def score_hypotheses(self, prompt: Prompt, texts: Sequence[str]) -> list[float]:
        """Return the log odds that each of `texts` is an acceptable output for `prompt`."""

    def score_paraphrase(self, original: str, wording: str) -> float:
        """Return the probability that `wording` has the meaning of `original`; 1 without models."""

    def extract_answer(self, question: str, text: str) -> str:
        """Return the span of `text` that answers `question`, or an empty string."""

    def extract_scored_answer(self, question: str, text: str) -> tuple[str, float]:
        """Return the span of `text` that answers `question`, and its probability."""

    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one row for each of `texts`. The dot product of two rows is their similarity."""

    def score_evidence(self, question: str, passage: PassageIndex, sentence_index: int) -> float:
        """Return the probability that the sentence at `sentence_index` has an answer to `question`."""

    def compute_centrality(self, passage: PassageIndex, sentence_indexes: Sequence[int]) -> list[float]:
        """Return the similarity of each sentence to the centroid of the non-empty `sentence_indexes`."""

    def estimate_frequency_rank(self, word: str) -> int:
        """Return the approximate frequency rank of `word`, which is higher for a rarer word."""


@dataclass(frozen=True)
class TemplateGenerationBackend:
    """The backend without models. It generates nothing and scores each hypothesis 0, so callers use templates."""

    def generate_hypotheses(self, prompt: Prompt) -> list[Hypothesis]:
        return []

    def score_hypotheses(self, prompt: Prompt, texts: Sequence[str]) -> list[float]:
        return [0.0] * len(texts)

    def score_paraphrase(self, original: str, wording: str) -> float:
        return 1.0

    def extract_answer(self, question: str, text: str) -> str:
        return ""

    def extract_scored_answer(self, question: str, text: str) -> tuple[str, float]:
        return "", 0.0

    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.zeros((len(texts), 1), np.float32)

    def score_evidence(self, question: str, passage: PassageIndex, sentence_index: int) -> float:
        return 0.0

    def compute_centrality(self, passage: PassageIndex, sentence_indexes: Sequence[int]) -> list[float]:
        return [0.0] * len(sentence_indexes)

    def estimate_frequency_rank(self, word: str) -> int:
        return 0


@dataclass(frozen=True)
class NeuralGenerationBackend:
    """The backend that runs the generator, cross-encoder, extractive QA model and embedder of `models`."""

    models: ModelRegistry

    def generate_hypotheses(self, prompt: Prompt) -> list[Hypothesis]:
        return self.models.generator.generate_hypotheses(prompt)

    def score_hypotheses(self, prompt: Prompt, texts: Sequence[str]) -> list[float]:
        inputs = [build_wording_input(prompt.task, prompt.context, text) for text in texts]
        return [
            float(compute_log_odds(log_probs)) for log_probs in self.models.judge.predict_log_probs(inputs)
        ]

    def score_paraphrase(self, original: str, wording: str) -> float:
        log_probs = self.models.judge.predict_log_probs([build_choice_input([original], wording)])[0]
        return float(np.exp(log_probs[GradeLabel.YES]))

    def extract_answer(self, question: str, text: str) -> str:
        answer, _ = self.extract_scored_answer(question, text)
        return answer

    def extract_scored_answer(self, question: str, text: str) -> tuple[str, float]:
        span = self.models.reader.extract_span(question, text)
        return text[span.start : span.end], span.probability

    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self.models.embedder.embed(texts)

    def score_evidence(self, question: str, passage: PassageIndex, sentence_index: int) -> float:
        previous_sentence = passage.get_previous_sentence(sentence_index)
        model_input = build_evidence_input(question, "", passage[sentence_index], previous_sentence)
        return float(np.exp(self.models.judge.predict_log_probs([model_input])[0, GradeLabel.YES]))

    def compute_centrality(self, passage: PassageIndex, sentence_indexes: Sequence[int]) -> list[float]:
        embeddings = passage.embed_sentences(sentence_indexes, self.models.embedder)
        centroid = embeddings.mean(axis=0)
        similarities: list[float] = (embeddings @ centroid / np.linalg.norm(centroid)).tolist()
        return similarities

    def estimate_frequency_rank(self, word: str) -> int:
        return self.models.embedder.estimate_frequency_rank(word)


@dataclass(frozen=True)
class Backends:
    """The backends that a session uses, and the fingerprint of their models (None without models)."""

    nlu: NluBackend
    generation: GenerationBackend
    fingerprint: str | None


def create_backends(models: ModelRegistry | None) -> Backends:
    """Return the neural backends for `models`, or the lexical and template backends if it is None."""
    if models is None:
        logger.debug("Using the lexical and template backends")
        return Backends(LexicalNluBackend(), TemplateGenerationBackend(), None)
    logger.debug("Using the neural backends with models %s", models.fingerprint)
    return Backends(NeuralNluBackend(models), NeuralGenerationBackend(models), models.fingerprint)
