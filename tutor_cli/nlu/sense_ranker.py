"""A conditional logit model that ranks the dictionary's senses of a word in a sentence."""

from collections.abc import Sequence
from math import log

import numpy as np

from tutor_cli.models.batching import Matrix
from tutor_cli.models.embedder import Embedder
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.classifier_heads import compute_softmax
from tutor_cli.nlu.part_of_speech_tagger import load_lookup_weights
from tutor_cli.text.dictionary import Entry
from tutor_cli.text.lemmatization import get_content_lemmas, lemmatize
from tutor_cli.text.word_occurrence import Occurrence, find_example_occurrence

_CONTEXT_RADIUS_TOKENS = 24


def score_senses(occurrence: Occurrence, entries: Sequence[Entry], backend: NluBackend | None) -> list[float]:
    """Return the probability of each of `entries`, which share a part of speech, for `occurrence`."""
    if len(entries) == 1:
        return [1.0]
    features = extract_lexical_sense_features(occurrence, entries)
    if backend:
        features = np.hstack([features, backend.extract_semantic_sense_features(occurrence, entries)])
    weights = load_lookup_weights()[f"sense.{features.shape[1]}"]
    return [float(probability) for probability in compute_softmax(features @ weights)]


def extract_lexical_sense_features(occurrence: Occurrence, entries: Sequence[Entry]) -> Matrix:
    """Return a row for each of `entries`: its frequency rank, and its words in common with the sentence."""
    context_lemmas = set(get_content_lemmas(" ".join(occurrence.surface_tokens))) - {
        lemmatize(occurrence.word)
    }
    rows = []
    for rank, entry in enumerate(entries, 1):
        example = find_example_occurrence(entry)
        has_same_neighbors = [
            example is not None and example.get_neighbor(offset) == occurrence.get_neighbor(offset)
            for offset in (-1, 1)
        ]
        rows.append(
            [
                log(rank),
                example is not None and example.word == occurrence.word,
                *has_same_neighbors,
                log(1 + len(context_lemmas.intersection(get_content_lemmas(entry.meaning)))),
                log(1 + len(context_lemmas.intersection(get_content_lemmas(entry.example)))),
            ]
        )
    return np.array(rows, np.float32)


def compute_sense_similarities(
    occurrence: Occurrence, entries: Sequence[Entry], embedder: Embedder
) -> Matrix:
    """Return a row of cosine similarities between `occurrence` and each of `entries`.

    The columns compare the word in its sentence with the word in the example, the word in its sentence with
    the meaning, and the whole sentence with the meaning and the example.
    """
    word_vector, sentence_vector = _embed_occurrence(occurrence, embedder)
    rows = []
    for entry in entries:
        meaning_vector = embedder.embed_cached(entry.meaning)
        if example := find_example_occurrence(entry):
            example_word_vector, example_vector = _embed_occurrence(example, embedder)
        else:
            example_word_vector = example_vector = embedder.embed_cached(entry.example)
        rows.append(
            [
                word_vector @ example_word_vector,
                word_vector @ meaning_vector,
                sentence_vector @ (meaning_vector + example_vector),
            ]
        )
    return np.array(rows, np.float32)


def _embed_occurrence(occurrence: Occurrence, embedder: Embedder) -> Matrix:
    """Return the embeddings of the word of `occurrence` in its context, and of that context."""
    tokens = occurrence.surface_tokens
    index = occurrence.index
    prefix = " ".join(tokens[max(0, index - _CONTEXT_RADIUS_TOKENS) : index])
    suffix = " ".join(tokens[index + 1 : index + 1 + _CONTEXT_RADIUS_TOKENS])
    return embedder.embed_span_cached(prefix, tokens[index], suffix)
