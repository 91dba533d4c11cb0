"""Segmentation, labelling and assembly of worksheets that are not in the lesson syntax."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.block_reader import read_text_blocks
from tutor_cli.lesson_io.blocks import Block
from tutor_cli.lesson_io.layout.assembly import assemble_lessons
from tutor_cli.lesson_io.layout.labeller import Label, label_segments
from tutor_cli.lesson_io.layout.segments import segment_blocks
from tutor_cli.lesson_io.loader import import_file
from tutor_cli.lesson_io.markdown_writer import format_markdown
from tutor_cli.lesson_io.worksheet.syntax_detection import is_lesson_syntax

GOAT_PASSAGE = (
    "Nadia left the gate open on Tuesday. Her goat wandered into the bakery and ate three buns. The baker "
    "chased the goat with a broom, but it hid behind the flour sacks until Nadia arrived with a rope."
)
TIDE_PASSAGE = (
    "Tides rise twice each day because the moon pulls on the oceans. Fishing crews study printed tables "
    "before they sail, since a harbour that is deep at noon may be nothing but mud by six in the evening."
)
GOAT = (Label.PASSAGE, GOAT_PASSAGE)
KEY_HEADING = (Label.INSTRUCTION, "Answers")
CHOICE = [(Label.QUESTION, "1. What did the goat eat?"), (Label.OPTION, "a) cakes   b) buns   c) flour")]


def assemble_rows(*rows):
    """Return the results for `rows`, each a label and the text of one line."""
    segments = segment_blocks([Block(text, f"line {number}") for number, (_, text) in enumerate(rows, 1)])
    return assemble_lessons(segments, [rows[segment.block_index][0] for segment in segments], "sheet")


def get_answers(result):
    return [question.answers for question in result.lesson.questions]


def test_labeller_reads_an_exam_with_two_passages_a_drill_and_a_key():
    text = f"""HILLTOP JUNIOR SCHOOL
Name: ..............   Class: ......

Read the passage and answer the questions.

A Goat in Town

{GOAT_PASSAGE}

1. Who left the gate open? (1 mark)
2. What did the goat eat?
   (a) cakes   (b) buns   (c) flour

Give the plural of these nouns.
3. child ________
4. mouse ________

Read the text below.

The Tides

{TIDE_PASSAGE}

5. Why do tides rise?

Marking guide
1. Nadia
2. b
3. children
4. mice
5. The moon pulls on the oceans.
"""
    first, second = import_file(Path("exam.txt"), data=text.encode())
    assert (first.lesson.title, first.lesson.paragraphs) == ("A Goat in Town", (GOAT_PASSAGE,))
    assert (second.lesson.title, second.lesson.paragraphs) == ("The Tides", (TIDE_PASSAGE,))
    assert get_answers(first) == [("Nadia",), ("buns",)]
    assert get_answers(second) == [("The moon pulls on the oceans.",)]
    assert "line 15: 3. child ________" in first.left_out


def test_changed_label_changes_the_lesson():
    segments = segment_blocks(read_text_blocks(f"{GOAT_PASSAGE}\n\n1. Who left the gate open?\n2. What ate?"))
    labels = label_segments(segments)
    assert len(assemble_lessons(segments, labels)[0].lesson.questions) == 2
    (result,) = assemble_lessons(segments, [*labels[:-1], Label.DRILL])
    assert (len(result.lesson.questions), result.left_out) == (1, ("line 4: 2. What ate?",))


@pytest.mark.parametrize("entry", ["1. d", "1. a) buns", "1. True", "1. a broom", "2. b"])
def test_key_that_does_not_fit_is_left_off_with_a_warning(entry):
    (result,) = assemble_rows(GOAT, *CHOICE, KEY_HEADING, (Label.KEY, entry))
    assert get_answers(result) == [()]
    assert "line 5" in result.notes[0]


@pytest.mark.parametrize(
    ("entry", "is_attached"),
    [("1. Yes, they did.", False), ("1. ate", True), ("1. The goat ate the buns.", True)],
)
def test_gap_takes_a_filler_or_its_completed_sentence_as_the_key(entry, is_attached):
    question = (Label.QUESTION, "1. The goat ____ the buns.")
    (result,) = assemble_rows(GOAT, question, KEY_HEADING, (Label.KEY, entry))
    assert bool(get_answers(result)[0]) == is_attached


def test_key_that_contradicts_the_inline_answer_removes_both():
    (result,) = assemble_rows(GOAT, *CHOICE, (Label.ANSWER, "Answer: a"), KEY_HEADING, (Label.KEY, "1. b"))
    assert get_answers(result) == [()] and result.notes


def test_key_that_fits_two_lists_equally_is_left_off():
    (result,) = assemble_rows(GOAT, *CHOICE, *CHOICE, KEY_HEADING, (Label.KEY, "1. b"))
    assert get_answers(result) == [(), ()] and result.notes


def test_list_without_a_key_heading_does_not_answer_open_questions():
    (result,) = assemble_rows(GOAT, (Label.QUESTION, "1. Who hid?"), (Label.KEY, "1. The baker sells bread."))
    assert get_answers(result) == [()]


def test_key_for_subparts_is_attached_to_each_part():
    (result,) = assemble_rows(
        GOAT,
        (Label.QUESTION, "1. (a) Who left the gate open?"),
        (Label.QUESTION, "(b) What did the goat eat?"),
        (Label.QUESTION, "2. Who chased it?"),
        KEY_HEADING,
        *((Label.KEY, text) for text in ("1(a) Nadia", "1(b) three buns", "2. the baker")),
    )
    assert get_answers(result) == [("Nadia",), ("three buns",), ("the baker",)]


def test_answers_after_the_question_marks_are_moved_to_the_key():
    (result,) = assemble_rows(
        GOAT,
        (Label.QUESTION, "1. Who left the gate open? Nadia"),
        (Label.QUESTION, "2. What did the goat eat? (three buns)"),
        (Label.QUESTION, "3. Was the baker fair? Explain your answer."),
    )
    assert result.lesson.questions[0].text == "Who left the gate open?"
    assert get_answers(result) == [("Nadia",), ("three buns",), ()]


def test_numbered_gap_in_the_passage_is_a_question():
    passage = (Label.PASSAGE, f"{GOAT_PASSAGE} Then she shut the (1) ______ firmly.")
    (result,) = assemble_rows(passage, KEY_HEADING, (Label.KEY, "1. gate"))
    (question,) = result.lesson.questions
    assert (question.text, question.answers) == ("Then she shut the ___ firmly.", ("gate",))


def test_matching_task_gives_one_question_for_each_prompt():
    (result,) = assemble_rows(
        GOAT,
        (Label.QUESTION, "1. broom\ta) a large bag"),
        (Label.QUESTION, "2. sack\tb) a brush"),
        KEY_HEADING,
        (Label.KEY, "1. b   2. a"),
    )
    assert {question.options for question in result.lesson.questions} == {("a large bag", "a brush")}
    assert get_answers(result) == [("a brush",), ("a large bag",)]


def test_statement_under_a_not_given_instruction_has_three_options():
    (result,) = assemble_rows(
        GOAT,
        (Label.INSTRUCTION, "Write true, false or not given."),
        (Label.QUESTION, "1. The goat was white."),
        KEY_HEADING,
        (Label.KEY, "1. NG"),
    )
    (question,) = result.lesson.questions
    assert (question.options, question.answers) == (("True", "False", "Not given"), ("Not given",))


@pytest.mark.parametrize(
    ("stem", "entry", "expected_mode", "expected_answers"),
    [
        ("Put the events in order.", "b, c, a", "order", ("buns", "broom", "rope")),
        ("Tick two things that people held.", "a and c", "all", ("rope", "broom")),
    ],
)
def test_key_with_several_letters_sets_the_answer_mode(stem, entry, expected_mode, expected_answers):
    options = (Label.OPTION, "a) rope   b) buns   c) broom")
    (result,) = assemble_rows(
        GOAT, (Label.QUESTION, f"1. {stem}"), options, KEY_HEADING, (Label.KEY, f"1. {entry}")
    )
    (question,) = result.lesson.questions
    assert (question.answer_mode, question.answers) == (expected_mode, expected_answers)


def test_verse_keeps_its_lines_through_a_saved_lesson():
    stanzas = (
        "The kettle sings at break of day\nAnd wakes the sleepy cat,",
        "Who stretches in a lordly way\nUpon the mat.",
    )
    segments = segment_blocks(read_text_blocks("\n\n".join(stanzas)))
    lesson = assemble_lessons(segments, [Label.PASSAGE] * len(segments), "Morning")[0].lesson
    assert lesson.paragraphs == stanzas
    assert import_file(Path("a.md"), data=format_markdown(lesson).encode())[0].lesson == lesson


def test_bundled_lessons_are_in_the_lesson_syntax():
    paths = list((Path(__file__).parents[1] / "assets" / "passages").glob("*.md"))
    assert paths and all(is_lesson_syntax(path.read_text("utf-8")) for path in paths)


SECTIONS = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=5), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None)
@given(SECTIONS, st.sampled_from(["{}.", "({})", "Q{}:"]), st.booleans(), st.booleans(), st.data())
def test_key_is_attached_in_full_and_never_to_another_question(
    sections, style, is_continuous, is_quoted, data
):
    rows, key_rows, expected = [GOAT], [], []
    for section in sections:
        start = len(expected) + 1 if is_continuous else 1
        for number, answer_index in enumerate(section, start):
            options = [f"{noun} {len(expected)}{len(expected)}" for noun in ("gate", "bakery", "broom")]
            rows.append((Label.QUESTION, f"{style.format(number)} Which is number {len(expected)}?"))
            rows += [
                (Label.OPTION, f"{letter}) {option}") for letter, option in zip("abc", options, strict=True)
            ]
            annotation = f" - {options[answer_index]}" * is_quoted
            key_rows.append((Label.KEY, f"{number}. {'ABC'[answer_index]}{annotation}"))
            expected.append((options[answer_index],))
    assert get_answers(assemble_rows(*rows, KEY_HEADING, *key_rows)[0]) == expected
    del key_rows[data.draw(st.integers(0, len(key_rows) - 1))]
    actual = get_answers(assemble_rows(*rows, KEY_HEADING, *key_rows)[0])
    assert all(
        answers in ((), expected_answers) for answers, expected_answers in zip(actual, expected, strict=True)
    )


TOKENS = st.sampled_from([
    "1.", "2.", "3(b)", "1-3 ABC", "a)", "B.", "(ii)", "Answer:", "Answers", "___", "(1) ___", "-", "[x]", "*", "\t",
    "\n", "True", "match", "Put in order", "Who?", "goat", "Level: 9", "Hint:", "A, B", "(2 marks)", ":", "é", "\\",
])  # fmt: skip
ROWS = st.lists(
    st.tuples(st.sampled_from(Label), st.lists(TOKENS, min_size=1, max_size=5).map(" ".join)), max_size=14
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(ROWS, st.integers(0, 14))
def test_any_labels_give_lessons_that_keep_the_passage_and_round_trip(rows, passage_index):
    rows.insert(passage_index, (Label.PASSAGE, f"{GOAT_PASSAGE} {TIDE_PASSAGE} {TIDE_PASSAGE}"))
    results = assemble_rows(*rows)
    assert any(GOAT_PASSAGE in result.lesson.passage for result in results)
    for result in results:
        assert (
            import_file(Path("a.md"), data=format_markdown(result.lesson).encode())[0].lesson == result.lesson
        )


def test_questions_without_any_other_text_ask_for_a_passage_file():
    with pytest.raises(LessonParseError, match="--passage"):
        assemble_rows(*CHOICE)
