"""Selection of the sentences that a student is asked to explain."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexicon import COHESION_MARKERS

CONTEXT_WINDOW_SENTENCES = 6
_MIN_TARGET_TOKENS = 6
_MAX_TARGET_TOKENS = 45
_MAX_COHESION_SCORE = 4
_IDEAL_LEMMA_COUNT = 8
_LENGTH_PENALTY_PER_LEMMA = 0.5
_SPEECH_PENALTY = 2  # applied once for a question mark and once for quotation marks


def select_target_sentences(candidates: Sequence[int], count: int, passage: PassageIndex) -> list[int]:
    """Return the highest-scoring sentence index from each of up to `count` partitions of `candidates`.

    The selection uses no model, so it is identical for every backend.
    """
    eligible = [
        index
        for index in candidates
        if index > 0 and _MIN_TARGET_TOKENS <= len(passage.tokens[index]) <= _MAX_TARGET_TOKENS
    ]
    if not eligible:
        eligible = list(candidates)
    if not eligible:
        return []
    partitions = np.array_split(eligible, min(count, len(eligible)))
    return [max(partition.tolist(), key=partial(_score_sentence, passage)) for partition in partitions]


def _score_sentence(passage: PassageIndex, index: int) -> float:
    """Return the cohesion of sentence `index` with its context, minus length and speech penalties."""
    context_indexes = passage.get_window(index, CONTEXT_WINDOW_SENTENCES, -1)
    context_lemmas = {lemma for context_index in context_indexes for lemma in passage.lemmas[context_index]}
    shared_lemmas = context_lemmas.intersection(passage.lemmas[index])
    markers = COHESION_MARKERS.intersection(passage.tokens[index])
    score: float = min(len(shared_lemmas) + len(markers), _MAX_COHESION_SCORE)
    score -= _LENGTH_PENALTY_PER_LEMMA * abs(len(passage.lemmas[index]) - _IDEAL_LEMMA_COUNT)
    sentence = passage[index]
    if sentence.rstrip('"”').endswith("?"):
        score -= _SPEECH_PENALTY
    if any(quotation_mark in sentence for quotation_mark in '"“”'):
        score -= _SPEECH_PENALTY
    return score
