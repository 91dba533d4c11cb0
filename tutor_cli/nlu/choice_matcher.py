"""Matching of a free-text utterance to at most one of several scripted choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Literal

import numpy as np

from tutor_cli.models.batching import Matrix
from tutor_cli.models.cross_encoder_inputs import (
    build_choice_input,
    build_grading_input,
    compute_log_odds,
)
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.classifier_heads import Vector, compute_logits
from tutor_cli.text.lexical_overlap import compute_prefix_recall
from tutor_cli.text.lexicon import NEGATIONS
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.quantities import has_quantity_conflict
from tutor_cli.text.quantity_parser import parse_quantities
from tutor_cli.text.spelling_correction import correct_spelling
from tutor_cli.text.string_kernels import compute_banded_string_kernels
from tutor_cli.text.tokenization import get_content_tokens, tokenize

type Choices = Sequence[Sequence[str]]  # the wordings of each choice

CHOICE_THRESHOLD = 0.35  # for batch grading, which cannot ask for confirmation
CONFIDENT_THRESHOLD = 0.7  # a dialogue acts on a match from this probability
UNCERTAIN_THRESHOLD = 0.15  # a dialogue asks for confirmation from this probability
CHOICE_RECALL_COLUMN = 0  # the feature column with the recall of a wording's content tokens
_MIN_QUANTITY_MATCH_PROBABILITY = 0.25  # within the uncertain band
_MIN_CONFIDENT_MARGIN = 0.15  # over the probability of the second-best choice

# The trained heads depend on the following values.
_MAX_RERANKED_CHOICES = 3
_MAX_RERANKED_WORDINGS = 2  # of each choice
_LOG_ODDS_RANGE = 12  # the width of the interval around 0 that is scaled to [0, 1]
_LOG_LENGTH_DIVISOR = 3


@dataclass(frozen=True)
class ChoiceMatch:
    """The most probable choice for an utterance, and the confidence band of that match."""

    index: int
    probability: float
    band: Literal["confident", "uncertain", "rejected"]


def match_choice(utterance: str, choices: Choices, backend: NluBackend, context: str = "") -> int | None:
    """Return the index in `choices` that best matches `utterance`, or None if below `CHOICE_THRESHOLD`."""
    match = find_best_choice(utterance, choices, backend, context)
    return match.index if match.probability >= CHOICE_THRESHOLD else None


def find_best_choice(utterance: str, choices: Choices, backend: NluBackend, context: str = "") -> ChoiceMatch:
    """Return the most probable of `choices` for `utterance`, a reply to the speech or question `context`."""
    probabilities = predict_choice_probabilities(utterance, choices, backend, context)
    index = int(probabilities.argmax())
    probability = float(probabilities[index])
    margin = probability - np.delete(probabilities, index).max(initial=0)
    if probability >= CONFIDENT_THRESHOLD and margin >= _MIN_CONFIDENT_MARGIN:
        return ChoiceMatch(index, probability, "confident")
    return ChoiceMatch(index, probability, "uncertain" if probability >= UNCERTAIN_THRESHOLD else "rejected")


def predict_choice_probabilities(
    utterance: str, choices: Choices, backend: NluBackend, context: str = ""
) -> Vector:
    """Return, for each of `choices`, the independent probability that `utterance` matches it.

    The probability is 0 for a choice whose quantity `utterance` contradicts. If there is such a choice,
    one with a compatible quantity is at least an uncertain match.
    """
    tokens = tokenize(utterance)
    if not tokens:
        return np.zeros(len(choices), np.float32)
    exact_matches = np.array([tokens in map(tokenize, wordings) for wordings in choices], np.float32)
    if exact_matches.any():
        return exact_matches
    probabilities = backend.score_choices(extract_choice_features(utterance, choices, backend, context))
    conflicts = [_detect_quantity_conflict(utterance, wordings) for wordings in choices]
    for index, has_conflict in enumerate(conflicts):
        if has_conflict:
            probabilities[index] = 0
        elif has_conflict is not None and any(conflicts):
            probabilities[index] = max(probabilities[index], _MIN_QUANTITY_MATCH_PROBABILITY)
    return probabilities


def _detect_quantity_conflict(utterance: str, wordings: Sequence[str]) -> bool | None:
    """Return whether `utterance` conflicts with each of `wordings` that has a quantity, or None if none has."""
    conflicts = [
        has_quantity_conflict(utterance, wording) for wording in wordings if parse_quantities(wording)[1]
    ]
    return all(conflicts) if conflicts else None


def apply_choice_head(head_name: str, features: Matrix) -> Vector:
    """Return the output of the two-layer perceptron `head_name` for each row of `features`."""
    hidden_activations = np.maximum(compute_logits(f"{head_name}.hidden", features), 0)
    logits = compute_logits(head_name, hidden_activations)[:, 0]
    probabilities: Vector = np.exp(-np.logaddexp(0, -logits))  # a numerically stable sigmoid
    return probabilities


def extract_choice_features(
    utterance: str, choices: Choices, backend: NluBackend, context: str = ""
) -> Matrix:
    """Return a feature row for each of `choices`.

    A row has the similarities to `utterance`, their margins over the best other choice, the log length,
    and whether there is a `context`.
    """
    vocabulary = {token for wordings in choices for wording in wordings for token in tokenize(wording)}
    utterance = correct_spelling(utterance, vocabulary, set())
    lexical_similarities = np.array(
        [
            np.max([_compute_lexical_similarities(utterance, wording) for wording in wordings], axis=0)
            for wordings in choices
        ]
    )
    semantic_similarities = backend.extract_semantic_choice_features(utterance, choices, context)
    similarities = np.hstack([lexical_similarities, semantic_similarities])
    # The row of zeros gives a single choice a second-best value.
    padded_similarities = np.vstack([np.zeros(similarities.shape[1]), similarities])
    second_best, best = np.sort(padded_similarities, axis=0)[-2:]
    margins = similarities - np.where(similarities == best, second_best, best)
    log_length = log(1 + len(tokenize(utterance))) / _LOG_LENGTH_DIVISOR
    shared_features = np.tile([log_length, bool(context)], (len(choices), 1))
    return np.hstack([similarities, margins, shared_features]).astype(np.float32)


def _compute_lexical_similarities(utterance: str, wording: str) -> list[float]:
    """Return the recall, precision, negation agreement and string kernels of `utterance` and `wording`."""
    utterance_tokens = tokenize(utterance)
    wording_tokens = tokenize(wording)
    return [
        compute_prefix_recall(get_content_tokens(wording), utterance_tokens),
        compute_prefix_recall(get_content_tokens(utterance), wording_tokens),
        NEGATIONS.isdisjoint(utterance_tokens) == NEGATIONS.isdisjoint(wording_tokens),
        *compute_banded_string_kernels(" ".join(utterance_tokens), " ".join(wording_tokens)),
    ]


def compute_semantic_similarities(
    utterance: str, choices: Choices, context: str, models: ModelRegistry
) -> Matrix:
    """Return six similarities to `utterance` for each of `choices`.

    They are the cosines with the nearest wording and with the centroid of the wordings, then the
    cross-encoder's scaled log-odds that `utterance` paraphrases the choice, and that it answers `context`
    as the nearest wording does. The log-odds are 0 for a choice that is not reranked, and the second is
    also 0 if `context` is empty. The last two are the cosines less their mean over the other choices,
    which removes the similarity that comes from a shared topic.
    """
    utterance_embedding = models.embedder.embed_cached(normalize_text(utterance))
    similarities = np.zeros((len(choices), 4), np.float32)
    nearest_wordings = []
    answer_keys = []
    for row, wordings in zip(similarities, choices, strict=True):
        embeddings = models.embedder.embed_many_cached([normalize_text(wording) for wording in wordings])
        cosines = embeddings @ utterance_embedding
        centroid = embeddings.mean(axis=0)
        row[0] = cosines.max()
        row[1] = centroid @ utterance_embedding / np.linalg.norm(centroid)
        nearest_indexes = np.argsort(-cosines, kind="stable")[:_MAX_RERANKED_WORDINGS]
        nearest_wordings.append([wordings[index] for index in sorted(nearest_indexes)])
        answer_keys.append(wordings[nearest_indexes[0]])
    reranked_indexes = np.argsort(-similarities.sum(axis=1), kind="stable")[:_MAX_RERANKED_CHOICES]
    inputs = [build_choice_input(nearest_wordings[index], utterance) for index in reranked_indexes]
    similarities[reranked_indexes, 2] = _scale_log_odds(models.judge.predict_log_probs(inputs))
    if context:
        inputs = [build_grading_input(context, utterance, answer_keys[index]) for index in reranked_indexes]
        similarities[reranked_indexes, 3] = _scale_log_odds(models.judge.predict_log_probs(inputs))
    own_cosines = similarities[:, :2]
    other_cosines = (own_cosines.sum(axis=0) - own_cosines) / max(len(choices) - 1, 1)
    return np.hstack([similarities, own_cosines - other_cosines]).astype(np.float32)


def _scale_log_odds(log_probs: Matrix) -> Vector:
    """Return the log-odds of YES to NO in each row of `log_probs`, scaled and clipped to [0, 1]."""
    log_odds = compute_log_odds(log_probs)
    scaled: Vector = np.clip(log_odds / _LOG_ODDS_RANGE + 0.5, 0, 1)
    return scaled
