"""Detection of questions and tasks from their surface form."""

import re
from collections.abc import Iterable, Sequence

from tutor_cli.text.lexicon import (
    AUXILIARIES,
    COMMON_QUESTION_WORDS,
    DISCOURSE_OPENERS,
    QUANTITY_ADJECTIVES,
    QUESTION_WORDS,
    SELECTION_TASK_OPENERS,
    TASK_VERBS,
    UNAMBIGUOUS_QUESTION_WORDS,
    YES_NO_QUESTION_OPENERS,
)
from tutor_cli.text.tokenization import tokenize


def _build_alternation(words: Iterable[str]) -> str:
    """Return a non-capturing regular expression group that matches any of `words`."""
    return f"(?:{'|'.join(sorted(words))})"


_QUESTION_WORD_PATTERN = re.compile(
    rf"""
      .* \b {_build_alternation(COMMON_QUESTION_WORDS)} \b
    | \W* {_build_alternation(YES_NO_QUESTION_OPENERS)} \b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TASK_OPENER_PATTERN = re.compile(
    rf"""
    \W*
    (?: true[ ]or[ ]false | true/false | t/f | {_build_alternation(TASK_VERBS | COMMON_QUESTION_WORDS)} )
    \b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ENQUIRY_PATTERN = re.compile(
    rf"""
    # A clause that starts with a question word and an auxiliary verb.
      (?: ^ | [,.!][ ] | ^{_build_alternation(DISCOURSE_OPENERS)}[ ] )
      {_build_alternation(QUESTION_WORDS)} [ ] {_build_alternation(AUXILIARIES)} \b
    # A question mark, except after a hedged answer or "and you".
    | ^ (?! maybe | i[ ]think | because | yes | no\b | is[ ]it ) .* (?<!you) \?
    # A request about vocabulary.
    | \b how[ ]to[ ]say \b
    | \b the[ ]word \b
    # An acknowledgement of the tutor's reply.
    | ^ (?: oh | ah | thanks? ) \b .* \b (?: i[ ]see | remember | you ) \b
    """,
    re.VERBOSE,
)


def contains_question_word(text: str) -> bool:
    """Return whether `text` contains a question word or starts like a yes-or-no question."""
    return bool(_QUESTION_WORD_PATTERN.match(text))


def starts_like_question(text: str) -> bool:
    """Return whether `text` starts like a question or a selection task, as opposed to a statement."""
    first_token, second_token, *_ = (*tokenize(text), "", "")
    if first_token in QUESTION_WORDS:
        return first_token in UNAMBIGUOUS_QUESTION_WORDS or second_token in AUXILIARIES
    return first_token in AUXILIARIES or first_token in SELECTION_TASK_OPENERS


def starts_like_task(text: str) -> bool:
    """Return whether `text` starts with a task verb, a question word or "true or false"."""
    return bool(_TASK_OPENER_PATTERN.match(text))


def is_enquiry(utterance: str) -> bool:
    """Return whether the lower-case `utterance` addresses the tutor instead of answering a question."""
    return bool(_ENQUIRY_PATTERN.search(utterance))


def asks_for_quantity(tokens: Sequence[str]) -> bool:
    """Return whether `tokens` start with "how" and one of `QUANTITY_ADJECTIVES`."""
    return len(tokens) >= 2 and tokens[0] == "how" and tokens[1] in QUANTITY_ADJECTIVES
