"""Shallow syntactic analysis of a clause: the boundary between its subject and its predicate."""

import re
from dataclasses import dataclass

from tutor_cli.nlu.part_of_speech_tagger import tag_part_of_speech
from tutor_cli.text.dictionary import PartOfSpeech
from tutor_cli.text.lemmatization import get_parts_of_speech, load_lemma_table
from tutor_cli.text.lexicon import (
    AUXILIARIES,
    CONJUNCTIONS,
    DETERMINERS,
    PERSONAL_TITLES,
    PREPOSITIONS,
    QUESTION_WORDS,
)
from tutor_cli.text.tokenization import SURFACE_WORD, fold_word
from tutor_cli.text.word_levels import get_word_level
from tutor_cli.text.word_occurrence import Occurrence

SUBJECT_PRONOUNS = frozenset({"i", "you", "he", "she", "it", "we", "they", "there"})
FINITE_AUXILIARIES = AUXILIARIES - {"be", "been", "being"}
_NOUN_SPECIFIERS = (
    (DETERMINERS - {"this", "that"}) | PREPOSITIONS | {"my", "your", "his", "her", "its", "our", "their"}
)
_CLAUSE_MARKERS = (CONJUNCTIONS - {"and", "or"}) | QUESTION_WORDS | {"that", "as"}
_OBJECT_OPENERS = DETERMINERS | {"to", "him", "her", "them", "me", "us", "it", "his", "their"}
_REDUCED_RELATIVE_VERBS = ("called", "named", "known")
_PREVERBAL_ADVERBS = frozenset(
    {
        "also",
        "always",
        "even",
        "ever",
        "just",
        "never",
        "not",
        "now",
        "often",
        "soon",
        "still",
        "then",
        "first",
    }
)
_CONTRACTION_PATTERN = re.compile(r"\w+n't|cannot|\w+'(?:re|ve|ll|d|m)|(?:it|he|she|that|there)'s")
_CONTRACTED_SUBJECT_PATTERN = re.compile(
    r"(i|you|he|she|it|we|they|there|that)['’](?:s|re|m|ve|ll|d)\b", re.IGNORECASE
)
_MAX_SUBJECT_WORDS = 10


@dataclass(frozen=True)
class Clause:
    """A clause that is split before its verb, or before the adverbs that precede the verb."""

    subject: str
    predicate: str
    verb: str  # folded

    @property
    def is_past(self) -> bool:
        return self.verb in ("was", "were", "had", "did") or (
            self.verb not in AUXILIARIES and is_past_form(self.verb)
        )


def get_verb_lemmas(word: str) -> tuple[str, ...]:
    """Return the lemmas of the folded `word` as a verb."""
    return load_lemma_table().get(word, {}).get("VERB", ())


def is_past_form(word: str) -> bool:
    """Return whether the folded `word` is a past tense or past participle that differs from its lemma."""
    lemmas = get_verb_lemmas(word)
    return any(lemma != word for lemma in lemmas) and not word.endswith(("ing", "s"))


def is_adverb(word: str) -> bool:
    """Return whether the folded `word` is an adverb that can stand between a subject and its verb."""
    return word in _PREVERBAL_ADVERBS or (word.endswith("ly") and get_parts_of_speech(word) == {"adv"})


def _is_tagged_verb(words: list[str], index: int) -> bool:
    probabilities = tag_part_of_speech(Occurrence(tuple(words), index))
    return max(probabilities, key=probabilities.__getitem__) == PartOfSpeech.VERB


def _can_follow_subject(words: list[str], index: int) -> bool:
    """Return whether the words before `index` can be a complete noun phrase."""
    previous_word = fold_word(words[index - 1])
    if previous_word in _NOUN_SPECIFIERS or previous_word in ("and", "or") or previous_word.endswith("'s"):
        return False
    return words[index].islower() and (
        words[index - 1][0].isupper() or get_parts_of_speech(previous_word) != {"adj"}
    )


def _is_finite_verb(words: list[str], index: int) -> bool:
    word = fold_word(words[index])
    previous_word = fold_word(words[index - 1])
    if not _can_follow_subject(words, index):
        return False
    if word in FINITE_AUXILIARIES or _CONTRACTION_PATTERN.fullmatch(word):
        return True
    if not get_verb_lemmas(word) or word.endswith("ing") or word in PREPOSITIONS:
        return False
    if previous_word in SUBJECT_PRONOUNS:
        return True
    next_word = fold_word(words[index + 1]) if index + 1 < len(words) else ""
    is_reduced_relative = next_word == "by" or word in _REDUCED_RELATIVE_VERBS
    return not is_reduced_relative and _is_tagged_verb(words, index)


def _is_bare_infinitive(words: list[str], index: int) -> bool:
    word = fold_word(words[index])
    if word not in get_verb_lemmas(word) or word in PREPOSITIONS or not _can_follow_subject(words, index):
        return False
    if "noun" not in get_parts_of_speech(word) or fold_word(words[index - 1]) in SUBJECT_PRONOUNS:
        return True
    next_word = fold_word(words[index + 1]) if index + 1 < len(words) else ""
    is_compound_part = next_word in get_verb_lemmas(next_word) and next_word not in PREPOSITIONS
    if is_compound_part or is_adverb(next_word) or next_word == "of":
        return False
    return next_word in _OBJECT_OPENERS or "adj" not in get_parts_of_speech(words[index - 1])


def _is_complement_start(words: list[str], index: int) -> bool:
    """Return whether the complement of an inverted "be", as in "was the king | angry", starts at `index`."""
    word = fold_word(words[index])
    if not _can_follow_subject(words, index):
        return False
    if fold_word(words[index - 1]) in SUBJECT_PRONOUNS or word in ("so", "not", "too", "a", "an"):
        return True
    parts_of_speech = get_parts_of_speech(word)
    follows_noun = words[index - 1][0].isupper() or get_parts_of_speech(words[index - 1]) <= {"noun", "verb"}
    is_participle = "verb" in parts_of_speech and (word.endswith("ing") or is_past_form(word))
    if word in _REDUCED_RELATIVE_VERBS:
        return False
    return follows_noun and (is_participle or ("adj" in parts_of_speech and "noun" not in parts_of_speech))


def parse_clause(text: str, auxiliary: str = "") -> Clause | None:
    """Return the subject and predicate of `text`, or None unless it starts with a simple subject.

    If `auxiliary` is given, `text` is the remainder of a question after that inverted auxiliary.
    """
    matches = list(SURFACE_WORD.finditer(text))
    words = [match[0] for match in matches]
    if not words or matches[0].start() > 0:
        return None
    first_word = fold_word(words[0])
    is_verb_form = first_word not in ("his", "its") and (
        first_word.endswith("ing") or is_past_form(first_word)
    )
    if first_word in PREPOSITIONS | AUXILIARIES | (_CLAUSE_MARKERS - {"that"}) or (
        is_verb_form and words[0].islower()
    ):
        return None
    if not auxiliary and (contraction := _CONTRACTED_SUBJECT_PATTERN.match(text)):
        return Clause(contraction[1], text[contraction.end(1) :], "is")
    is_predicate_start = _is_finite_verb
    if auxiliary:
        is_predicate_start = (
            _is_complement_start if auxiliary in ("is", "are", "was", "were") else _is_bare_infinitive
        )
    subject_length = 0
    for index in range(1, min(len(words), _MAX_SUBJECT_WORDS + 1)):
        word = fold_word(words[index])
        separator = text[matches[index - 1].end() : matches[index].start()].strip()
        if separator not in ("", "%", "'", "’") and words[index - 1].lower() not in PERSONAL_TITLES:
            return None
        subject_length = subject_length or (index if is_adverb(word) else 0)
        if is_predicate_start(words, index):
            offset = matches[subject_length or index].start()
            return Clause(text[:offset].rstrip(), text[offset:], word)
        if word in _CLAUSE_MARKERS | SUBJECT_PRONOUNS or (subject_length and not is_adverb(word)):
            return None
    return None


def has_finite_verb(text: str) -> bool:
    """Return whether any word of `text` after the first is a finite verb."""
    words = SURFACE_WORD.findall(text)
    return any(_is_finite_verb(words, index) for index in range(1, len(words)))


def capitalize_first(text: str) -> str:
    """Return `text` with its first character in upper case, and the others unchanged."""
    return text[:1].upper() + text[1:]


def lowercase_first(text: str) -> str:
    """Return `text` with its first word in lower case, unless that word may be a name or is "I"."""
    first_word, second_word, *_ = (*SURFACE_WORD.findall(text), "", "")
    is_name_part = second_word[:1].isupper() and first_word.lower() not in _NOUN_SPECIFIERS | CONJUNCTIONS
    if not first_word.istitle() or first_word == "I" or is_name_part or get_word_level(first_word) is None:
        return text
    return text[:1].lower() + text[1:]
