"""Detection of the people in a passage, and of the sentences in which they act."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from tutor_cli.text.lemmatization import get_lemmas, get_parts_of_speech, is_known_word
from tutor_cli.text.lexicon import (
    ACTION_VERBS,
    DAYS,
    FAMILY_WORDS,
    FUNCTION_WORDS,
    GENDERED_PRONOUNS,
    MONTHS,
    NEGATIONS,
    PERSON_VERBS,
    PERSONAL_TITLES,
)
from tutor_cli.text.tokenization import tokenize

_MIN_MENTIONS = 2
_MAX_CANDIDATE_NAMES = 20
_TITLE = "|".join(sorted(title.capitalize() for title in PERSONAL_TITLES))
# These words are capitalized before a name, as in "On Friday Nadia bought a lock".
_NON_NAME = "|".join(sorted(word.capitalize() for word in FUNCTION_WORDS | DAYS | MONTHS))
_WORD = rf"(?!(?:{_NON_NAME})\b)[A-Z][^\W\d_A-Z][^\W\d_]*(?:-[^\W\d_]+)*"
_NAME_PATTERN = re.compile(
    rf"""
    (?<![\w'’-])
    (?P<name> (?: (?:{_TITLE}) \.? [ ] )? {_WORD} (?: [ ] {_WORD} )* )
    (?= [ ] (?P<verb> [a-z]+ ) \b )?
    """,
    re.VERBOSE,
)
# A longer name or title of which `_NAME_PATTERN` matches only a part.
_COMPOUND_NAME_PATTERN = re.compile(
    rf"""
      (?<=[a-z,][ ]) (?:{"|".join(sorted(word.capitalize() for word in FUNCTION_WORDS - {"i"}))})
      (?: [ ] {_WORD} )+                                        # "of One Piece"
    | \b {_WORD} (?: [ ] of (?:[ ]the)? [ ] {_WORD} )+          # "Lord of the Rings"
    | \b {_WORD} [ ] [A-Z]+ \b (?!['’])                         # "Hou I"
    """,
    re.VERBOSE,
)


def find_character_names(sentences: Sequence[str]) -> list[str]:
    """Return the names of the people in `sentences`, most frequently mentioned first.

    Relatives, such as "Mum", and names that occur as a location, such as "in China", are omitted.
    """
    sentences = _mask_compound_names(sentences)
    mention_counts = Counter(
        match["name"]
        for sentence, next_sentence in zip_longest(sentences, sentences[1:], fillvalue="")
        for match in _NAME_PATTERN.finditer(sentence)
        if _is_personal_mention(match, next_sentence)
    )
    passage = " ".join(sentences)
    return [
        name
        for name, mention_count in mention_counts.most_common(_MAX_CANDIDATE_NAMES)
        if mention_count >= _MIN_MENTIONS and _is_personal_name(name, passage)
    ]


def _mask_compound_names(sentences: Sequence[str]) -> list[str]:
    """Return `sentences` without any occurrence of the names that `_COMPOUND_NAME_PATTERN` finds in them."""
    names = {match[0] for sentence in sentences for match in _COMPOUND_NAME_PATTERN.finditer(sentence)}
    if not names:
        return list(sentences)
    alternation = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"\b(?:{alternation})\b")
    return [pattern.sub("_", sentence) for sentence in sentences]


def _is_personal_mention(match: re.Match[str], next_sentence: str) -> bool:
    """Return whether the name in `match` speaks, has a person's verb, or is a subject before "he" or "she"."""
    verb = match["verb"] or ""
    if verb in PERSON_VERBS or match.string.endswith(('" said ', "” said "), 0, match.start()):
        return True
    following_tokens = tokenize(f"{match.string[match.end() :]} {next_sentence}")
    return "verb" in get_parts_of_speech(verb) and not GENDERED_PRONOUNS.isdisjoint(following_tokens)


def _is_personal_name(name: str, passage: str) -> bool:
    """Return whether the capitalized `name` is neither a common word, a relative nor a location."""
    words = name.lower().replace(".", "").split()
    if not FAMILY_WORDS.isdisjoint(words):
        return False
    if re.search(rf"\b(?i:in|the|outside|across|throughout) {re.escape(name)}\b(?!['’])", passage):
        return False
    if words[0] in PERSONAL_TITLES:
        return len(words) > 1
    # The first word of a sentence is capitalized even if it is not a name.
    return not is_known_word(words[0]) or bool(re.search(rf"\b[a-z]+ {re.escape(name)}\b", passage))


def find_agent(sentence: str, names: Sequence[str]) -> str | None:
    """Return the item of `names` that is the subject of one of `ACTION_VERBS` in `sentence`, or None."""
    if not NEGATIONS.isdisjoint(tokenize(sentence)):
        return None
    for match in _NAME_PATTERN.finditer(sentence):
        verb = match["verb"] or ""
        if match["name"] in names and not ACTION_VERBS.isdisjoint(get_lemmas(verb)):
            return match["name"]
    return None
