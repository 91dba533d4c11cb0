"""Selection of the spans of a sentence that can be the answer to a generated question."""

import re
from enum import IntEnum, StrEnum

from tutor_cli.generation.backend import Backends
from tutor_cli.models.prompts import build_span_prompt, straighten_quotes
from tutor_cli.text.lemmatization import get_parts_of_speech
from tutor_cli.text.lexicon import (
    ADVERBIAL_CLAUSE_OPENERS,
    DETERMINERS,
    FUNCTION_WORDS,
    INVALID_SPAN_ENDINGS,
    NARRATOR_PRONOUNS,
    PREPOSITIONS,
)
from tutor_cli.text.tokenization import SURFACE_WORD, get_content_tokens, tokenize

_MAX_SPAN_TOKENS = 14
_MIN_CLOZE_NOUN_CHARACTERS = 4
_NOUN_PHRASE_OPENERS = DETERMINERS | (PREPOSITIONS - {"to"})


class PhraseType(StrEnum):
    """The coarse semantic class of a phrase."""

    CAUSE = "because"
    RESULT = "so"
    PURPOSE = "to"
    MEANS = "by"
    NUMBER = "number"
    PREPOSITIONAL = "prepositional"
    NAME = "name"
    NOUN = "noun"
    OTHER = "other"


class _ClozePriority(IntEnum):
    """The sort order of cloze words, best first."""

    NUMBER = 0
    NAME = 1
    NOUN = 2
    POSSIBLE_NOUN = 3


def select_answer_spans(sentence: str, backends: Backends) -> list[tuple[float, str]]:
    """Return the log probability and text of each valid answer span that the generator selects in `sentence`."""
    straightened = straighten_quotes(sentence)
    spans = []
    for hypothesis in backends.generation.generate_hypotheses(build_span_prompt(sentence)):
        matches = list(re.finditer(rf"(?<![\w'-]){re.escape(hypothesis.text)}(?![\w'-])", straightened))
        if len(matches) == 1 and _is_valid_span(hypothesis.text):
            spans.append((hypothesis.score, sentence[matches[0].start() : matches[0].end()]))
    return spans


def _is_valid_span(text: str) -> bool:
    """Return whether `text` is a short, complete phrase with at least one content token."""
    tokens = tokenize(text)
    return (
        bool(get_content_tokens(text))
        and len(tokens) <= _MAX_SPAN_TOKENS
        and tokens[-1] not in INVALID_SPAN_ENDINGS
        and NARRATOR_PRONOUNS.isdisjoint(tokens)
        and text.count("(") == text.count(")")
        and '"' not in text
    )


def rank_cloze_words(sentence: str) -> list[str]:
    """Return the words of `sentence` that can become a gap: numbers first, then names, then nouns."""
    words = SURFACE_WORD.findall(sentence)
    ranked = []
    for index, word in enumerate(words[1:], 1):
        previous_word = words[index - 1]
        next_word = words[index + 1] if index + 1 < len(words) else ""
        has_apostrophe = "'" in word or "’" in word
        is_repeated = sentence.lower().count(word.lower()) > 1
        if word.lower() in FUNCTION_WORDS or has_apostrophe or is_repeated:
            continue
        phrase_type = classify_phrase(word)
        has_capitalized_neighbor = previous_word[0].isupper() or next_word[:1].isupper()
        if phrase_type == PhraseType.NUMBER:
            ranked.append((_ClozePriority.NUMBER, -index, word))
        elif phrase_type == PhraseType.NAME and not has_capitalized_neighbor:
            ranked.append((_ClozePriority.NAME, -index, word))
        elif _is_head_noun(word, next_word, sentence):
            is_certain = (
                get_parts_of_speech(word) == {"noun"} or previous_word.lower() in _NOUN_PHRASE_OPENERS
            )
            priority = _ClozePriority.NOUN if is_certain else _ClozePriority.POSSIBLE_NOUN
            ranked.append((priority, -len(word), word))
    return [word for *_, word in sorted(ranked)]


def _is_head_noun(word: str, next_word: str, sentence: str) -> bool:
    """Return whether `word` can be a common noun that ends a phrase of `sentence`."""
    ends_phrase = (
        not next_word or next_word.lower() in FUNCTION_WORDS or f"{word} {next_word}" not in sentence
    )
    return (
        "noun" in get_parts_of_speech(word)
        and word.islower()
        and len(word) >= _MIN_CLOZE_NOUN_CHARACTERS
        and ends_phrase
    )


def classify_phrase(phrase: str) -> PhraseType:
    """Return the type of `phrase`, which must have at least one token."""
    tokens = tokenize(phrase)
    if tokens[0] in ADVERBIAL_CLAUSE_OPENERS:
        return PhraseType(tokens[0])
    if any(token[0].isdigit() for token in tokens):
        return PhraseType.NUMBER
    if tokens[0] in PREPOSITIONS:
        return PhraseType.PREPOSITIONAL
    if all(word[0].isupper() for word in SURFACE_WORD.findall(phrase)):
        return PhraseType.NAME
    if "noun" in get_parts_of_speech(tokens[-1]) and get_parts_of_speech(tokens[0]) != {"verb"}:
        return PhraseType.NOUN
    return PhraseType.OTHER
