"""Rule-based recognition of requests for a definition or a clarification, in misspelt or learner English."""

import re

from tutor_cli.text.lexicon import DEFINITION_REQUEST_WORDS, FUNCTION_WORDS, parse_word_set
from tutor_cli.text.tokenization import SURFACE_WORD, fold_word, tokenize
from tutor_cli.text.word_levels import get_word_level

_MAX_TERM_WORDS = 6
_MIN_HARD_WORD_LEVEL = 3  # B1
# "What does the writer mean" asks for an interpretation, and not for a definition of "writer".
_NON_TERM_WORDS = (
    FUNCTION_WORDS | DEFINITION_REQUEST_WORDS | parse_word_set("author writer hint clue line part bit answer")
)

# The patterns match the output of `_fold_text`.
_WHAT = r"(?:wh?[aou]t|waht)"
_WHAT_IS = rf"(?:{_WHAT}(?:'?s|[ ]is|[ ]iz|[ ]are))"
_DOES = r"(?:does|do|dose|dos|duz|dus|did|is)"
_MEAN = r"(?:m(?:ea|ee|ae)n(?:s|z|ing)?|menes?|meens?|mins|mening)"
_NOT_KNOW = (
    r"(?:(?:i[ ])?(?:still[ ]|really[ ])?(?:don'?t|dnt|do[ ]not|not|no|can'?t)[ ](?:really[ ])?"
    r"(?:get|know|no|und[ae]r?st[ae]nd)|idk|(?:i[ ])?dunno)"
)
_PREFIX = r"(?:(?:but|so|and|wait|ok|um|sorry|please|pls|miss|sir|teacher)[ ])*"
_SUFFIX = r"(?:[ ](?:here|please|pls|plz|again|tho|though|lol|in[ ](?:the|this)[ ](?:text|story|question)))*"
_TERM = r"(?:(?:the[ ])?(?:words?|phrase)[ ])?(?P<term>.+?)"
_EXPLICIT_REQUEST_PATTERNS = tuple(
    re.compile(f"{_PREFIX}{body}{_SUFFIX}")
    for body in (
        rf"(?:{_WHAT_IS}[ ]|{_WHAT}[ ])?(?:the[ ])?me[ae]?ning[ ]of[ ]{_TERM}",
        rf"(?:{_WHAT_IS}|{_WHAT}(?:[ ]{_DOES})?)(?:[ ](?:it|the))?[ ]{_MEAN}(?:[ ](?:of|by))?[ ]{_TERM}",
        rf"(?:{_WHAT}[ ]{_DOES}|{_WHAT_IS})[ ]{_TERM}[ ]{_MEAN}",
        rf"(?:{_NOT_KNOW}[ ])?{_WHAT}(?:[ ]{_DOES})?[ ]{_TERM}(?<![ ]is)(?<![ ]was)(?<![ ]so)[ ]{_MEAN}",
        rf"{_TERM}[ ]{_MEAN}[ ]{_WHAT}",
    )
)
_BARE_REQUEST_PATTERN = re.compile(
    rf"{_PREFIX}(?:{_WHAT_IS}|{_NOT_KNOW}(?<!no)(?<!idk)(?<!dunno))[ ](?:an?[ ])?{_TERM}{_SUFFIX}"
)
_CLARIFICATION_PATTERN = re.compile(
    rf"(?:^|[ ])i[ ](?:{_NOT_KNOW}(?<!know)(?<!no)(?<!idk)|am[ ]confused)(?:[ ](?:it|this|that|you))?{_SUFFIX}$"
)
_TERM_SEPARATOR_PATTERN = re.compile(r" (?:and|or) ")


def _fold_text(text: str) -> str:
    """Return the case-folded words of `text`, without punctuation and separated by single spaces."""
    return " ".join(fold_word(word) for word in SURFACE_WORD.findall(text))


def split_terms(phrase: str) -> list[str]:
    """Return the terms that `phrase` joins with "and" or "or"."""
    return _TERM_SEPARATOR_PATTERN.split(phrase)


def _is_term(phrase: str) -> bool:
    return len(phrase.split()) <= _MAX_TERM_WORDS and not _NON_TERM_WORDS.issuperset(tokenize(phrase))


def _find_explicit_term(text: str) -> str | None:
    """Return the term of the folded `text` if it is a request that has a form of "mean", or None."""
    for pattern in _EXPLICIT_REQUEST_PATTERNS:
        if (match := pattern.fullmatch(text)) and _is_term(match["term"]):
            return match["term"]
    return None


def _find_bare_term(text: str) -> str | None:
    """Return the term of the folded `text` if it has the form "what is TERM", or None."""
    match = _BARE_REQUEST_PATTERN.fullmatch(text)
    if not match or not _is_term(match["term"]):
        return None
    return None if match["term"].split()[0] in FUNCTION_WORDS else match["term"]


def find_requested_term(utterance: str) -> str | None:
    """Return the word or phrase of `utterance` if all of it has the form of a definition request, or None."""
    text = _fold_text(utterance)
    return _find_explicit_term(text) or _find_bare_term(text)


def is_definition_request(utterance: str, lesson_text: str) -> bool:
    """Return whether `utterance` asks for a definition.

    "What is TERM" can also ask about the content, so its term must be a lower-case span of `lesson_text`
    with a hard word.
    """
    text = _fold_text(utterance)
    if _find_explicit_term(text):
        return True
    phrase = _find_bare_term(text)
    if phrase is None:
        return False
    is_lesson_span = all(re.search(rf"\b{re.escape(term)}\b", lesson_text) for term in split_terms(phrase))
    return is_lesson_span and any(
        (get_word_level(word) or _MIN_HARD_WORD_LEVEL) >= _MIN_HARD_WORD_LEVEL
        for word in phrase.split()
        if word not in FUNCTION_WORDS
    )


def is_clarification_request(utterance: str) -> bool:
    """Return whether `utterance` ends with a statement of incomprehension, such as "i dont understand"."""
    return bool(_CLARIFICATION_PATTERN.search(_fold_text(utterance)))
