"""An author's simpler wordings are parsed, serialized and validated, and the bundled lessons have them."""

import json
from pathlib import Path

import pytest

from tests.helpers import LEXICAL_BACKENDS
from tutor_cli.errors import TutorError
from tutor_cli.lesson_io.importers.json_lesson import parse_json_lesson, serialize_lesson
from tutor_cli.lesson_io.library import load_library
from tutor_cli.lesson_io.loader import import_file
from tutor_cli.nlu.authored_wordings import find_sentence_wording
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.services.lesson_validation import validate_lesson
from tutor_cli.services.wording_validation import iter_wording_warnings
from tutor_cli.text.lexical_overlap import contains_lemma
from tutor_cli.text.tokenization import SURFACE_WORD, is_number, tokenize
from tutor_cli.text.word_levels import get_word_level

MARKDOWN = """# The goat

Nadia left the gate open. The goat wandered into the bakery. The goat devoured three buns.

## Questions
1. What prompted the goat to enter the bakery?
   Simpler wording: Why did the goat go
   into the bakery?
   Answer: It was hungry.
2. What does "wandered" mean?
   A. walked slowly   B. fell
   Answer: A

## Simpler sentences
- Sentence: devoured three buns
  Simpler wording: The goat ate three buns
  very fast.

## Glossary
- buns: small cakes
"""
# Concrete words that the word list places above A2, and one term of the classroom.
PERMITTED_WORDS = {"finger", "foot", "pipe", "prison", "proud", "storyteller"}


def import_markdown(markdown):
    return import_file(Path("lesson.md"), data=markdown.encode())[0]


def get_warnings(markdown):
    warnings = validate_lesson(import_markdown(markdown), LEXICAL_BACKENDS)["warnings"]
    return [warning for warning in warnings if "simpler wording" in warning]


def test_markdown_has_wordings_for_questions_and_sentences():
    result = import_markdown(MARKDOWN)
    lesson = result.lesson
    assert [question.simpler_wording for question in lesson.questions] == [
        "Why did the goat go into the bakery?",
        "",
    ]
    assert lesson.simpler_sentences == (("devoured three buns", "The goat ate three buns very fast."),)
    assert lesson.glossary == (("buns", "small cakes"),)
    assert not result.left_out
    assert not get_warnings(MARKDOWN)


def test_wordings_round_trip_through_json():
    lesson = import_markdown(MARKDOWN).lesson
    assert parse_json_lesson(json.loads(json.dumps(serialize_lesson(lesson))), "") == lesson


@pytest.mark.parametrize(
    "value", ["text", [{"sentence": "A goat."}], [{"sentence": "", "simpler_wording": "x"}]]
)
def test_invalid_json_sentences_are_refused(value):
    with pytest.raises(TutorError, match=r"simpler.sentence"):
        parse_json_lesson({"paragraphs": ["A goat."], "simpler_sentences": value}, "")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("- Sentence: devoured three buns\n", "", "starts with 'Sentence:'"),
        ("- Sentence: dev", "- Sentence: gate\n- Sentence: dev", "starts with 'Simpler wording:'"),
        ("very fast.\n", "very fast.\n- Sentence: gate\n", "no 'Simpler wording:' line"),
    ],
)
def test_incomplete_markdown_entry_is_refused(old, new, expected):
    with pytest.raises(TutorError, match=expected):
        import_markdown(MARKDOWN.replace(old, new))


def test_passage_with_the_same_heading_or_label_stays_passage():
    text = "# Style\n\nWrite well.\n\n## Simpler sentences\n\nSentence: a group of words that has a verb.\n"
    lesson = import_markdown(text).lesson
    assert "Sentence: a group of words that has a verb." in lesson.paragraphs
    assert not lesson.simpler_sentences
    assert (
        "Simpler wording: it helps."
        in import_markdown("# Style\n\nSimpler wording: it helps.\n").lesson.passage
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Why did the goat go", "Why did the hungry goat go", "Question 1 has a simpler wording that gives"),
        ("Sentence: devoured three buns", "Sentence: four cakes", "names no sentence of the passage"),
        ("Sentence: devoured three buns", "Sentence: The goat", "matches 2 sentences"),
        ("Sentence: devoured three buns", "Sentence: wandered", "gives away the answer to question 2"),
        ("very fast.", "as it was hungry.", "gives away the answer to question 1"),
        ("very fast.", "fast.\n- Sentence: three buns\n  Simpler wording: It ate.", "is the second"),
    ],
)
def test_check_warns_of_an_unusable_wording(old, new, expected):
    (warning,) = get_warnings(MARKDOWN.replace(old, new))
    assert expected in warning


def is_hard_sentence(sentence):
    words = SURFACE_WORD.findall(sentence)
    hard_count = sum((get_word_level(word) or 6) >= 4 for word in words if word.isalpha() and word.islower())
    return len(words) >= 22 or hard_count >= 3 or (hard_count == 2 and len(words) >= 14)


def test_bundled_questions_and_hard_sentences_have_valid_a2_wordings():
    for name, lesson in load_library(pytest.fail).items():
        passage = PassageIndex(lesson.paragraphs)
        assert not list(iter_wording_warnings(lesson, passage)), name
        for index in range(len(passage)):
            assert not is_hard_sentence(passage[index]) or find_sentence_wording(lesson, passage, index), name
        wordings = [question.simpler_wording for question in lesson.questions]
        assert all(wordings), name
        wordings += [wording for _, wording in lesson.simpler_sentences]
        known_words = passage.vocabulary | PERMITTED_WORDS
        hard_words = {
            token
            for token in tokenize(" ".join(wordings))
            if (get_word_level(token) or 6) > 2
            and not is_number(token)
            and not contains_lemma(known_words, token)
        }
        assert not hard_words, name
