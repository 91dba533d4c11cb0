"""Parsing of help requests: the word to define, or the sentence that answers a student's question."""

import re

from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.definition_request_parser import find_requested_term
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.dictionary import find_entries
from tutor_cli.text.lemmatization import get_content_lemmas
from tutor_cli.text.lexicon import ARTICLES, DEFINITION_REQUEST_WORDS, FUNCTION_WORDS, QUESTION_WORDS
from tutor_cli.text.spelling_correction import find_correction
from tutor_cli.text.tokenization import SURFACE_WORD, fold_word, tokenize

_MAX_PHRASE_WORDS = 3
_MAX_ARGUMENT_WORDS = 8
_WORD_COMMAND_PATTERN = re.compile(r"^/word\b", re.IGNORECASE)
_OCCURRENCE_NUMBER_PATTERN = re.compile(r" #(?P<number>[1-9][0-9]{0,5})$")
_QUOTED_PHRASE_PATTERN = re.compile(
    r"""
    (?:^|\s)["'“‘]
    (?P<phrase>[^"'“”‘’]{1,40})
    ["'”’]
    """,
    re.VERBOSE,
)
_DEFINITION_QUESTION_PATTERN = re.compile(
    r"""
    \b(?:does|do|dose|did|is)[ ]  # "dose" is a frequent misspelling of "does"
    (?:the[ ]word[ ]|the[ ]phrase[ ])?
    (?P<phrase>.{1,40}?)
    [ ]mean
    """,
    re.VERBOSE | re.IGNORECASE,
)


def extract_requested_word(utterance: str, vocabulary: frozenset[str]) -> str | None:
    """Return the word or phrase that `utterance` asks to define, spelling-corrected against `vocabulary`."""
    phrase = (
        find_requested_term(utterance)
        or _find_delimited_phrase(utterance)
        or _find_command_argument(utterance)
    )
    utterance = _WORD_COMMAND_PATTERN.sub("", utterance)
    words = _split_folded_words(phrase) if phrase else _select_candidate_words(utterance, vocabulary)
    while len(words) > 1 and (words[0] in ARTICLES or words[0] == "to"):
        del words[0]
    return " ".join(_correct_word(word, vocabulary) for word in words) or None


def extract_occurrence_index(utterance: str) -> int | None:
    """Return the 0-based index of the occurrence that a request such as "/word bank #2" selects, or None."""
    match = _OCCURRENCE_NUMBER_PATTERN.search(utterance)
    return int(match["number"]) - 1 if match else None


def _find_command_argument(utterance: str) -> str | None:
    """Return the argument of a `/word` command if it is a word or a short phrase and not a question, or None."""
    if not _WORD_COMMAND_PATTERN.match(utterance):
        return None
    argument = _OCCURRENCE_NUMBER_PATTERN.sub("", _WORD_COMMAND_PATTERN.sub("", utterance))
    words = _split_folded_words(argument)
    is_question = len(words) > 1 and not {*QUESTION_WORDS, "mean", "means", "meaning", "please"}.isdisjoint(
        words
    )
    return argument if len(words) <= _MAX_ARGUMENT_WORDS and not is_question else None


def _find_delimited_phrase(utterance: str) -> str | None:
    """Return the phrase of `utterance` in quotation marks or in "what does ... mean", or None."""
    if match := _QUOTED_PHRASE_PATTERN.search(utterance):
        return match["phrase"]
    match = _DEFINITION_QUESTION_PATTERN.search(utterance)
    if match and set(tokenize(match["phrase"])) - FUNCTION_WORDS - {"word"}:
        return match["phrase"]
    return None


def _select_candidate_words(utterance: str, vocabulary: frozenset[str]) -> list[str]:
    """Return the span of content words of `utterance`, or its last word if the span is too long.

    Words in `vocabulary` take precedence over other content words.
    """
    words = _split_folded_words(utterance)
    content_indexes = [
        index
        for index, word in enumerate(words)
        if set(tokenize(word)) - FUNCTION_WORDS - DEFINITION_REQUEST_WORDS
    ]
    vocabulary_indexes = [
        index
        for index in content_indexes
        if words[index] in vocabulary or find_correction(words[index], vocabulary)
    ]
    indexes = vocabulary_indexes or content_indexes
    if not indexes:
        return []
    span = words[indexes[0] : indexes[-1] + 1]
    return span if len(span) <= _MAX_PHRASE_WORDS else span[-1:]


def _split_folded_words(text: str) -> list[str]:
    return [fold_word(word) for word in SURFACE_WORD.findall(text)]


def _correct_word(word: str, vocabulary: frozenset[str]) -> str:
    """Return the spelling of `word` in `vocabulary`, or `word` if there is none or the dictionary lists it."""
    if word in vocabulary or word in FUNCTION_WORDS or find_entries(word):
        return word
    return find_correction(word, vocabulary) or word


def find_answering_sentence(utterance: str, passage: PassageIndex, backend: NluBackend) -> int | None:
    """Return the index of the sentence of `passage` that answers the question `utterance`, or None."""
    if passage.lemma_set.isdisjoint(get_content_lemmas(utterance)):
        return None
    return backend.find_answering_sentence(utterance, passage)
