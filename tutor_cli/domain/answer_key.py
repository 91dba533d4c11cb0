"""Parsing of a question's answers into accepted answers, rejected answers and required parts."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.key_syntax import ANY_OF, REJECTED_ANSWER, parse_literal, split_alternatives
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.selection import format_option_list, has_truth_options
from tutor_cli.text.lexical_overlap import get_novel_tokens
from tutor_cli.text.lexicon import (
    AFFIRMATIVES,
    AUXILIARIES,
    DETERMINERS,
    DISJUNCTION_SCOPE_WORDS,
    EXPLANATION_REQUEST_WORDS,
    NEGATIVES,
    PREPOSITIONS,
    QUANTITY_ADJECTIVES,
)
from tutor_cli.text.tokenization import tokenize

_MAX_LIST_ITEM_WORDS = 4
_BRACKETED_TEXT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")
_BRACKET = re.compile(r"[()\[\]]")
_SLASH_SEPARATOR = re.compile(
    r"""
      \s+ / \s* | / \s+                    # with whitespace
    | (?<=[^\W\d]{2}) / (?= \w\w | \d )    # after a word, but not in "km/h"
    | (?<=\d) / (?=[^\W\d]{2})             # between a number and a word, but not in "1/2"
    """,
    re.VERBOSE,
)
_LIST_SEPARATOR = re.compile(r"\s* (?: ; | ,(?!\d{3}) | \s&\s | \band\b ) (?: \s* and\b )? \s*", re.VERBOSE)
_OR_SEPARATOR = re.compile(r",?\s+or\s+")
_OR_SEPARATOR_ANY_CASE = re.compile(_OR_SEPARATOR.pattern, re.IGNORECASE)
_DISJUNCT_SEPARATOR = re.compile(rf"{_OR_SEPARATOR.pattern}|,\s+")
_IDIOMATIC_OR = re.compile(r"\bor (?:more|less|fewer|so|later|other|two)\W*$")
_CLAUSE_SEPARATOR = re.compile(r"[,.;:!(–-]")
# These two patterns apply to the tokens of a question, joined by spaces.
_SINGLE_ANSWER_QUESTION = re.compile(
    rf"""
    (?: where
      | when
      | how [ ] (?: {"|".join(sorted(QUANTITY_ADJECTIVES - {"far"}))} )
      | (?: in[ ] | on[ ] | at[ ] )? which [ ] \w* [^s\W]  # a singular noun
    ) \b
    """,
    re.VERBOSE,
)
_REQUESTED_COUNT = re.compile(
    r"""
    (?: ^ | \b (?: what | which | name | give | list | state | find ) (?: [ ]are | [ ]were )? (?: [ ]the )? )
    [ ] ([2-5]) [ ]
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class AnswerKey:
    """The parsed answers of a question."""

    accepted: tuple[str, ...] = ()  # complete correct answers; empty for an opinion question
    rejected: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()  # items of the first accepted answer, if it is a list
    required_count: int = 0  # number of `parts` that a correct answer needs; 0 if unspecified
    truth: bool | None = None  # the answer to a true-or-false or yes-or-no question
    display_text: str = ""  # the answer that is revealed to the student


@lru_cache(maxsize=1024)
def parse_answer_key(question: Question) -> AnswerKey:
    """Return the answer key that `question.answers` denotes."""
    answers = question.answers
    if not answers:
        return AnswerKey()
    if question.answer_mode != AnswerMode.ANY:
        display_text = format_option_list(question, answers)
        return AnswerKey(("; ".join(answers),), (), answers, len(answers), display_text=display_text)
    if has_truth_options(question):  # it has three values, so `truth` does not apply
        return AnswerKey(tuple(answers), display_text=answers[0])
    if question.options:
        truth = _parse_truth_value(answers[0], question.text)
        return AnswerKey(tuple(answers), truth=truth, display_text=answers[0])
    literals = [text for text in map(parse_literal, answers) if text is not None]
    non_literals = [answer for answer in answers if parse_literal(answer) is None]
    key = _parse_key_syntax(non_literals, question.text) if non_literals else AnswerKey()
    if not literals:
        return key
    if parse_literal(answers[0]) is None:
        return replace(key, accepted=tuple(dict.fromkeys([*key.accepted, *literals])))
    return _prepend_literals(literals, key, question.text)


def _prepend_literals(literals: list[str], key: AnswerKey, question_text: str) -> AnswerKey:
    """Return a key that displays the first of `literals`, and accepts them before the answers of `key`."""
    display_text = literals[0]
    truth = _parse_truth_value(display_text, question_text) if len(tokenize(display_text)) == 1 else None
    accepted = tuple(dict.fromkeys([*literals, *key.accepted]))
    # "never" entails "now or never", so the cross-encoder accepts it unless both sides are required parts.
    parts = tuple(part for part in _OR_SEPARATOR_ANY_CASE.split(display_text) if tokenize(part))
    if len(parts) < 2:
        parts = ()
    return AnswerKey(accepted, key.rejected, parts, len(parts), truth, display_text)


def _parse_key_syntax(answers: list[str], question_text: str) -> AnswerKey:
    """Return the key that `answers` denote. None of them is a literal."""
    rejected = tuple(
        variant
        for answer in answers
        for clause in REJECTED_ANSWER.findall(answer)
        for variant in _expand_variants(clause)
    )
    answers = [REJECTED_ANSWER.sub("", answer) or answer for answer in answers]
    key = _parse_any_of(answers[0]) or _parse_accepted_answers(answers, question_text)
    return replace(key, rejected=rejected)


def _parse_any_of(answer: str) -> AnswerKey | None:
    """Return the key for an `answer` such as "any two of: a, b, c", or None if it has another form."""
    match = ANY_OF.fullmatch(answer)
    if match is None:
        return None
    count_token = tokenize(match["count_after_any"] or match["count"])[0]
    if not count_token.isdigit():
        return None
    items = tuple(
        variant for item in _LIST_SEPARATOR.split(match["items"]) for variant in _expand_list_item(item)
    )
    required_count = int(count_token)
    if required_count > 1:
        return AnswerKey((", ".join(items),), parts=items, required_count=required_count, display_text=answer)
    return AnswerKey(items, display_text=answer)


def _parse_accepted_answers(answers: list[str], question_text: str) -> AnswerKey:
    """Return the key that accepts the variants of `answers`, with its truth value or parts if it has any."""
    normalized_question = " ".join(tokenize(question_text))
    count_match = _REQUESTED_COUNT.search(normalized_question)
    requested_count = int(count_match[1]) if count_match else 0
    if _SINGLE_ANSWER_QUESTION.match(normalized_question) and not requested_count:
        # The answer cannot be a list, so a semicolon separates alternatives.
        answers = [alternative for answer in answers for alternative in answer.split(";")]
    variants = dict.fromkeys(variant for answer in answers for variant in _expand_variants(answer))
    accepted = tuple(variants or answers)
    display_text = accepted[0]

    truth = _parse_truth_value(display_text, question_text)
    if truth is not None:
        return AnswerKey(accepted, truth=truth, display_text=display_text[0].upper() + display_text[1:])

    items = _LIST_SEPARATOR.split(display_text.rstrip("."))
    parts = tuple(item for item in items if get_novel_tokens(item, question_text))
    if len(parts) >= 2:
        required_count = min(requested_count, len(parts))
        return AnswerKey(accepted, parts=parts, required_count=required_count, display_text=display_text)
    if 2 <= requested_count <= len(accepted) and not any(map(_LIST_SEPARATOR.search, accepted)):
        # "Name two animals", with each animal as a separate answer.
        joined = ", ".join(accepted)
        return AnswerKey((joined,), parts=accepted, required_count=requested_count, display_text=joined)
    return AnswerKey(accepted, display_text=display_text)


def _expand_list_item(item: str) -> list[str]:
    """Return all variants of `item` if it has explicit alternatives, and otherwise only the first."""
    variants = _expand_variants(item)
    return variants if _SLASH_SEPARATOR.search(item) or " or " in item else variants[:1]


def _parse_truth_value(answer: str, question_text: str) -> bool | None:
    """Return the boolean that `answer` states, or None if it states none or includes a required reason."""
    first_clause = tokenize(_CLAUSE_SEPARATOR.split(answer)[0])
    if len(first_clause) != 1 or first_clause[0] not in AFFIRMATIVES | NEGATIVES:
        return None
    [token] = first_clause
    question_tokens = tokenize(question_text)
    if len(token) == 1 and {"true", "t"}.isdisjoint(question_tokens):
        return None
    if len(tokenize(answer)) > 1 and not EXPLANATION_REQUEST_WORDS.isdisjoint(question_tokens):
        return None
    return token in AFFIRMATIVES


def _expand_variants(answer: str) -> list[str]:
    """Return the distinct answers that the optional brackets, slashes and "or" in `answer` denote."""
    variants = []
    for alternative in split_alternatives(answer):
        for unbracketed in (_BRACKETED_TEXT.sub("", alternative), _BRACKET.sub("", alternative)):
            for variant in _expand_slashes(unbracketed.replace("and/or", "or")):
                variants += _expand_disjunction(variant)
    return list(dict.fromkeys(variant.strip(" ,;:") for variant in variants if tokenize(variant)))


def _expand_slashes(answer: str) -> list[str]:
    """Return the variants of `answer`: whole answers in "sad / very unhappy", one word in "a big/large dog"."""
    segments = _SLASH_SEPARATOR.split(answer)
    if len(segments) == 1 or re.search(r"\s/|/\s", answer):
        return segments
    first_words = segments[0].split()
    middle_segments = segments[1:-1]
    last_words = segments[-1].split()
    if len(first_words) < 2 or not last_words:
        return segments
    starts_new_phrase = last_words[0].lower() in {first_words[0].lower(), *DETERMINERS, *PREPOSITIONS}
    if starts_new_phrase or any(" " in segment for segment in middle_segments):
        return segments
    varying_words = (first_words[-1], *middle_segments, last_words[0])
    return [" ".join([*first_words[:-1], word, *last_words[1:]]) for word in varying_words]


def _expand_disjunction(answer: str) -> list[str]:
    """Return `answer` and its disjuncts: "frogs or ducks" has two, "he did not eat or sleep" has none."""
    tokens = tokenize(answer)
    if "or" not in tokens or _IDIOMATIC_OR.search(answer) or not DISJUNCTION_SCOPE_WORDS.isdisjoint(tokens):
        return [answer]
    disjuncts = _DISJUNCT_SEPARATOR.split(answer)
    has_long_phrase = any(
        len(disjunct.split()) > _MAX_LIST_ITEM_WORDS and AUXILIARIES.isdisjoint(tokenize(disjunct))
        for disjunct in disjuncts[1:]
    )
    if has_long_phrase:
        disjuncts = _OR_SEPARATOR.split(answer)
    return [answer, *disjuncts]
