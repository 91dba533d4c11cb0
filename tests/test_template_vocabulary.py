"""The tutor's own wording is CEFR A2 English."""

import re
import tomllib

from tests.test_templates import flatten_templates
from tutor_cli.dialogue.templates import TEMPLATES_PATH
from tutor_cli.text.lexical_overlap import contains_lemma
from tutor_cli.text.tokenization import is_number, tokenize
from tutor_cli.text.word_levels import LEVEL_NAMES, get_word_level

MAX_LEVEL = LEVEL_NAMES.index("A2") + 1
# Terms of the classroom and of the app, and two words that the word list lacks: a name and "goodbye".
CLASSROOM_TERMS = {
    *["checkup", "elaboration", "gap", "highlight", "hint", "paraphrase", "press", "score", "skip"],
    *["goodbye", "sam"],
}
PLACEHOLDER_OR_COMMAND_PATTERN = re.compile(r"\{\w+\}|/\w+")


def list_hard_words(text):
    tokens = tokenize(PLACEHOLDER_OR_COMMAND_PATTERN.sub(" ", text))
    return [
        token
        for token in tokens
        if not is_number(token) and get_word_level(token) not in range(MAX_LEVEL + 1)
    ]


def test_templates_use_only_a2_words_and_classroom_terms():
    templates = flatten_templates(tomllib.loads(TEMPLATES_PATH.read_text(encoding="utf-8")))
    keys_by_word = {
        word: key for key, variants in templates.items() for word in list_hard_words(" ".join(variants))
    }
    assert {
        word: key for word, key in keys_by_word.items() if not contains_lemma(CLASSROOM_TERMS, word)
    } == {}
    assert [term for term in CLASSROOM_TERMS if not contains_lemma(keys_by_word, term)] == []


def test_list_hard_words_finds_advanced_and_unlisted_words():
    assert list_hard_words("Type /skip to {verb} 2 ambiguous zorks.") == ["ambiguous", "zorks"]
