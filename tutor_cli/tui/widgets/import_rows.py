"""The rows of the two lists of the import screen."""

import textwrap

from textual.content import Content

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.lesson_io.loader import summarize_lesson
from tutor_cli.lesson_io.worksheet.parser import ImportResult
from tutor_cli.services.import_editor import QuestionRow
from tutor_cli.text.sanitization import sanitize_line
from tutor_cli.tui.screens.question_dialog import format_key

_MAX_SOURCE_CHARACTERS = 300
_OMITTED_LABELS = frozenset({Label.INSTRUCTION, Label.EXPLANATION, Label.DRILL, Label.BOILERPLATE})
_KEY_NAMES = {AnswerMode.ANY: "Answer", AnswerMode.ALL: "Answer, all needed", AnswerMode.ORDER: "Order"}


def format_source_row(label: Label, text: str) -> Content:
    """Return `text`, shortened, after the name of its `label`."""
    text = textwrap.shorten(sanitize_line(text), _MAX_SOURCE_CHARACTERS, placeholder=" …")
    if label in _OMITTED_LABELS:
        return Content.styled(f"[left out] {text}", "dim")
    return Content.assemble((f"[{label}] ", "bold $secondary"), text)


def format_lesson_row(result: ImportResult) -> Content:
    """Return the title, the counts and the warnings of `result`."""
    lines = [Content.styled(result.lesson.title, "bold"), Content(f"A {summarize_lesson(result.lesson)}.")]
    lines += (Content.styled(f"! {sanitize_line(note)}", "$warning") for note in result.notes)
    return Content("\n").join(lines)


def format_question_row(number: int, row: QuestionRow) -> Content:
    """Return the question of `row` with its options, and its key or suggestion."""
    question = row.question
    if row.is_dropped:
        return Content.styled(f"(dropped) {question.text}", "dim")
    lines = [Content.assemble((f"{number}. ", "bold"), "(draft) " if question.draft else "", question.text)]
    lines += (
        Content(f" {get_option_letter(index)}. {option}") for index, option in enumerate(question.options)
    )
    return Content("\n").join([*lines, *_format_key_lines(question)])


def _format_key_lines(question: Question) -> list[Content]:
    if question.answers:
        text = f" {_KEY_NAMES[question.answer_mode]}: {format_key(question, question.answers)}"
        return [Content.styled(text, "$success")]
    if not question.suggested_answers:
        return [Content.styled(" No answer: not marked", "$warning")]
    confidence = "" if question.suggestion_confidence is None else f" ({question.suggestion_confidence:.0%})"
    return [
        Content.styled(
            f" Suggested{confidence}: {format_key(question, question.suggested_answers)}", "$warning"
        ),
        *(Content.styled(f" “{sentence}”", "italic") for sentence in question.suggestion_evidence),
    ]
