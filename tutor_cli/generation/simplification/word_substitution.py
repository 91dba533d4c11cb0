"""Replacement of formal words and phrases by plain ones that have the same meaning and grammar."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from tutor_cli.generation.simplification.syntax import capitalize_first

# Each line is an inflected word or phrase with one common sense, a tab, and its replacement.
PLAIN_WORDS_PATH = Path(__file__).with_name("plain_words.tsv")
_DEGREE_ADVERBS = (
    "very",
    "so",
    "too",
    "more",
    "most",
    "less",
    "as",
    "how",
    "quite",
    "rather",
    "really",
    "much",
)


@cache
def load_plain_words() -> dict[str, str]:
    """Return a mapping from each formal word or phrase to its replacement."""
    rows = (line.split("\t") for line in PLAIN_WORDS_PATH.read_text(encoding="utf-8").splitlines())
    return {row[0]: row[1] for row in rows}


@cache
def _compile_pattern() -> re.Pattern[str]:
    phrases = "|".join(map(re.escape, sorted(load_plain_words(), key=len, reverse=True)))
    previous_words = "|".join(["an?", *_DEGREE_ADVERBS, r"\w+ly"])
    return re.compile(rf"(?<![\w-])(?:({previous_words}) )??({phrases})(?![\w'’-])", re.IGNORECASE)


def substitute_words(text: str, is_protected: Callable[[str], bool]) -> str:
    """Return `text` with plain words, except in names and where `is_protected` accepts the original."""

    def replace_match(match: re.Match[str]) -> str:
        previous_word, formal = match[1] or "", match[2]
        plain = load_plain_words().get(formal.lower(), formal)
        is_capitalized = formal[0].isupper()
        is_name = (
            is_capitalized and match.start(2) > 0 and not text[: match.start(2)].endswith((". ", '"', "“"))
        )
        is_article = previous_word.lower() in ("a", "an")
        has_double_degree = previous_word and not is_article and plain.startswith(("very ", "not "))
        if is_name or has_double_degree or is_protected(formal):
            return match[0]
        if is_article:
            previous_word = previous_word[0] + ("n" if plain[0] in "aeiou" else "")
        return f"{previous_word} {capitalize_first(plain) if is_capitalized else plain}".lstrip()

    return _compile_pattern().sub(replace_match, text)
