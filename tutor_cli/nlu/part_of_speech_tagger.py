"""A linear part-of-speech classifier over hashed features of a word and its neighbors. It needs no neural model."""

import zlib
from functools import cache, lru_cache

import numpy as np
from safetensors.numpy import load_file

from tutor_cli.nlu.classifier_heads import Vector, compute_softmax
from tutor_cli.paths import get_resource_path
from tutor_cli.text.dictionary import PartOfSpeech, find_entries
from tutor_cli.text.lemmatization import get_lemmas, get_parts_of_speech
from tutor_cli.text.lexicon import (
    AUXILIARIES,
    DETERMINERS,
    FUNCTION_WORDS,
    POSSESSIVE_DETERMINERS,
    PREPOSITIONS,
)
from tutor_cli.text.word_occurrence import Occurrence

WEIGHTS_PATH = get_resource_path("exported_models/word-senses.safetensors")
HASH_BUCKET_COUNT = 2**16
_INFLECTION_SUFFIXES = ("ing", "ed", "ly", "s")


@cache
def load_lookup_weights() -> dict[str, Vector]:
    """Return the tensors of `training.train_word_senses`: "part_of_speech", and "sense.N" for N features."""
    return {name: tensor.astype(np.float32) for name, tensor in load_file(WEIGHTS_PATH).items()}


def tag_part_of_speech(occurrence: Occurrence) -> dict[PartOfSpeech, float]:
    """Return the probability of each part of speech for `occurrence`."""
    logits = load_lookup_weights()["part_of_speech"][hash_features(occurrence)].sum(axis=0)
    return dict(zip(PartOfSpeech, compute_softmax(logits).tolist(), strict=True))


def hash_features(occurrence: Occurrence) -> list[int]:
    """Return the distinct weight indexes of the features of `occurrence`."""
    return sorted(
        {zlib.crc32(feature.encode()) % HASH_BUCKET_COUNT for feature in _extract_features(occurrence)}
    )


def _extract_features(occurrence: Occurrence) -> list[str]:
    word = occurrence.word
    word_class = _get_word_class(word)
    suffix = _get_inflection_suffix(word)
    classes = {offset: _get_word_class(occurrence.get_neighbor(offset)) for offset in (-2, -1, 1, 2)}
    entry_tags = [entry.part_of_speech for entry in find_entries(word)]
    is_capitalized = occurrence.index > 0 and occurrence.surface_tokens[occurrence.index][0].isupper()
    features = [
        "bias",
        f"word {word}",
        f"class {word_class}",
        f"entries {sorted(map(str, set(entry_tags)))} {suffix}",
        f"capitalized {is_capitalized}",
        f"hyphenated {'-' in word}",
        f"around {classes[-1]} {classes[1]}",
        f"around {classes[-1]} {classes[1]} {suffix}",
        f"before {classes[-2]} {classes[-1]}",
        f"after {classes[1]} {classes[2]}",
        f"word before {word} {classes[-1]}",
        f"word after {word} {classes[1]}",
    ]
    features += [f"ending {word[-length:]}" for length in (2, 3, 4)]
    features += [f"possible {tag}" for tag in get_parts_of_speech(word)]
    features += [f"listed {tag}" for tag in entry_tags]
    for offset, neighbor_class in classes.items():
        neighbor = occurrence.get_neighbor(offset)
        features += [f"token {offset} {neighbor}", f"class {offset} {neighbor_class}"]
        if abs(offset) == 1:
            features += [
                f"token {offset} {neighbor} {suffix}",
                f"classes {offset} {neighbor_class} {word_class}",
                f"class {offset} {neighbor_class} suffix {suffix}",
            ]
            features += [f"possible {offset} {tag}" for tag in get_parts_of_speech(neighbor)]
    return features


@lru_cache(maxsize=16384)
def _get_word_class(token: str) -> str:
    """Return the closed class of `token`, or else its most frequent part of speech and its inflection."""
    if not token[:1].isalpha():
        return "number" if token[:1].isdigit() else "boundary"
    stem, _, contraction = token.partition("'")
    if contraction in ("re", "m") or (contraction == "s" and stem in FUNCTION_WORDS):
        return "be"
    if contraction in ("ll", "d", "ve"):
        return "have" if contraction == "ve" else "modal"
    if token in DETERMINERS:
        return "determiner"
    if token in POSSESSIVE_DETERMINERS or token.endswith("'s"):
        return "possessive"
    if token in AUXILIARIES or token.endswith("n't"):
        return min(get_lemmas(token) & {"be", "have"}, default="modal")
    if token in PREPOSITIONS - {"to", "of"}:
        return "preposition"
    if token in ("i", "we", "he", "she", "they"):
        return "subject"
    if token in FUNCTION_WORDS:
        return token
    tags = [entry.part_of_speech.value for entry in find_entries(token)] or sorted(get_parts_of_speech(token))
    return f"{tags[0] if tags else 'unknown'}-{_get_inflection_suffix(token)}"


def _get_inflection_suffix(word: str) -> str:
    return next((suffix for suffix in _INFLECTION_SUFFIXES if word.endswith(suffix)), "")
