"""Shallow syntactic predicates on the sentences that questions are generated from."""

import re

from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_parts_of_speech, is_known_word, load_lemma_table
from tutor_cli.text.lexicon import (
    ANAPHORIC_SENTENCE_OPENERS,
    AUXILIARIES,
    CONNECTIVE_OPENERS,
    FAMILY_WORDS,
    FUNCTION_WORDS,
    GENDERED_PRONOUNS,
    PERSONAL_TITLES,
)
from tutor_cli.text.tokenization import SURFACE_WORD, tokenize

_MIN_OPTION_WORDS = 5
_MAX_OPTION_WORDS = 26
_QUOTATION_MARK = re.compile(r"""["“”‘] | (?<!\w)' | (?<=[.,!?])['’]""", re.VERBOSE)
_TITLE = "|".join(sorted(title.capitalize() for title in PERSONAL_TITLES))
NAME_PATTERN = rf"(?:(?:{_TITLE})\.?[ ])?[A-Z][a-z]+(?:[ ][A-Z][a-z]+)?"
_RELATIVE = "|".join(sorted(FAMILY_WORDS - {"home"} | {"friend"}))
PERSON_PATTERN = rf"{NAME_PATTERN}(?:['’]s[ ](?:{_RELATIVE})\b)?"  # also matches "Tom's father"


def is_narration(sentence_index: int, passage: PassageIndex) -> bool:
    """Return whether the sentence at `sentence_index` neither contains a quotation nor is inside one."""
    sentence = passage.sentences[sentence_index]
    prefix = passage.paragraphs[sentence.paragraph][: sentence.start]
    return not _QUOTATION_MARK.search(sentence.text) and len(_QUOTATION_MARK.findall(prefix)) % 2 == 0


def is_quotable_statement(sentence_index: int, passage: PassageIndex) -> bool:
    """Return whether the sentence at `sentence_index` is a narrated statement that can be an option."""
    sentence = passage[sentence_index]
    return _MIN_OPTION_WORDS <= len(sentence.split()) <= _MAX_OPTION_WORDS and is_complete_statement(
        sentence_index, passage
    )


def is_complete_statement(sentence_index: int, passage: PassageIndex) -> bool:
    """Return whether a sentence is narration, and neither a question nor a fragment such as a line of verse."""
    sentence = passage[sentence_index]
    previous_sentence = passage.get_previous_sentence(sentence_index)
    return (
        sentence[0].isupper()
        and sentence.endswith((".", "!"))
        and not previous_sentence.endswith((",", ";"))
        and is_narration(sentence_index, passage)
    )


def is_self_contained(sentence: str) -> bool:
    """Return whether the first word of `sentence` does not refer to an earlier sentence."""
    tokens = tokenize(sentence)
    is_example = tokens[:2] in (("for", "example"), ("for", "instance"))
    return tokens[0] not in ANAPHORIC_SENTENCE_OPENERS | CONNECTIVE_OPENERS and not is_example


def is_past_verb(word: str) -> bool:
    """Return whether `word` can be the past form of a verb other than an auxiliary."""
    lemmas = load_lemma_table().get(word, {}).get("VERB", ())
    is_inflected = any(lemma != word for lemma in lemmas)
    return is_inflected and word not in AUXILIARIES and not word.endswith(("s", "ing"))


def is_name(phrase: str, passage: PassageIndex) -> bool:
    """Return whether the capitalized `phrase` is a proper name, and not a common word that starts a sentence."""
    first_word = re.split("['’]", SURFACE_WORD.findall(phrase)[0])[0]
    lowercase_word = first_word.lower()
    if lowercase_word in FUNCTION_WORDS:
        return False
    if lowercase_word in PERSONAL_TITLES:
        return True
    if not is_known_word(lowercase_word):
        return not _contains_pattern(passage, rf"\b{re.escape(lowercase_word)}\b")
    return _contains_pattern(passage, rf"[a-z],? {re.escape(first_word)}\b")


def preserves_names(text: str, passage: PassageIndex) -> bool:
    """Return whether `text` has no lower-case word that `passage` uses only as a name."""
    return not any(
        word in passage.vocabulary
        and not _contains_pattern(passage, rf"\b{re.escape(word)}\b")
        and is_name(word.capitalize(), passage)
        for word in re.findall(r"\b[a-z]+\b", text)
    )


def has_unresolved_pronoun(question: str) -> bool:
    """Return whether `question` has "he", "she" or one of their forms before any name or definite noun phrase."""
    for word in SURFACE_WORD.findall(question)[1:]:
        if word in GENDERED_PRONOUNS:
            return True
        if word[0].isupper() or word == "the":
            return False
    return False


def _contains_pattern(passage: PassageIndex, pattern: str) -> bool:
    return any(map(re.compile(pattern).search, passage.paragraphs))


def can_be_noun(word: str) -> bool:
    """Return whether `word` is a noun in the dictionary or is not in the dictionary."""
    return word.lower() not in FUNCTION_WORDS and "noun" in (get_parts_of_speech(word) or {"noun"})


def capitalize_first(text: str) -> str:
    """Return `text` with its first character in upper case, and the others unchanged."""
    return text[:1].upper() + text[1:]


def lowercase_first(text: str, passage: PassageIndex) -> str:
    """Return `text` with its first character in lower case, unless it starts with a name, an acronym or "I"."""
    first_word = SURFACE_WORD.findall(text)[0]
    if first_word != "A" and (first_word.isupper() or is_name(text, passage)):
        return text
    return text[:1].lower() + text[1:]
