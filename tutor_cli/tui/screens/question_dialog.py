"""The dialog that edits a question's text, options and key."""

import re
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Select, Static, TextArea

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.lesson_factory import build_question
from tutor_cli.domain.suggestion import discard_suggestion
from tutor_cli.errors import LessonParseError
from tutor_cli.tui.widgets.line_input import LineInput

_LETTER_LIST_PATTERN = re.compile(r"[a-z](?:(?:[ ,&]|\band\b)+[a-z])+", re.IGNORECASE)
_MODE_CHOICES = (
    ("One answer is enough", AnswerMode.ANY),
    ("Several options are needed", AnswerMode.ALL),
    ("The options are put in order", AnswerMode.ORDER),
)


def format_key(question: Question, answers: tuple[str, ...]) -> str:
    """Return `answers` as a teacher types them: by letter if `question` has options."""
    if not question.options:
        return " / ".join(answers)
    separator = " or " if question.answer_mode == AnswerMode.ANY else ", "
    return separator.join(get_option_letter(question.options.index(answer)) for answer in answers)


def revise_question(
    question: Question, text: str, options: list[str], key: str, mode: AnswerMode
) -> Question:
    """Return `question` with these fields, as typed. Raise LessonParseError if they are invalid."""
    if (
        options
        and mode == AnswerMode.ANY
        and key not in options
        and _LETTER_LIST_PATTERN.fullmatch(key.strip())
    ):
        raise LessonParseError("has several letters: choose below how they count, or write “A or B”")
    has_same_key = not options and not question.options and key == format_key(question, question.answers)
    built = build_question(text, question.answers if has_same_key else [key], options, answer_mode=mode)
    revised = replace(
        question,
        text=built.text,
        options=built.options,
        answers=built.answers,
        answer_mode=built.answer_mode,
        skill=built.skill or ("" if built.answers and question.skill == "opinion" else question.skill),
    )
    return question if revised == question else replace(discard_suggestion(revised), draft=False)


class QuestionDialog(ModalScreen[Question | None]):
    """Returns the edited `question`, or None on Escape."""

    AUTO_FOCUS = "#answer"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)", "Cancel", priority=True),
        Binding("ctrl+s", "submit_question", "Done", priority=True),
    ]
    DEFAULT_CSS = """
    QuestionDialog > VerticalScroll {
        width: 78; max-width: 100%; height: auto; max-height: 100%;
        padding: 0 1; border: round $primary; background: $surface;
    }
    QuestionDialog TextArea { height: 3; background: $panel; }
    QuestionDialog #options { height: 5; }
    QuestionDialog #error { color: $error; }
    """

    def __init__(self, question: Question) -> None:
        super().__init__()
        self._question = question
        self._text_area = TextArea(question.text, compact=True)
        self._options_area = TextArea("\n".join(question.options), compact=True, id="options")
        self._key_input = LineInput(format_key(question, question.answers), id="answer")
        self._mode_select = Select(_MODE_CHOICES, value=question.answer_mode, allow_blank=False, compact=True)

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            yield Static("Question")
            yield self._text_area
            yield Static("Options, one on each line: the first is A")
            yield self._options_area
            yield Static("Answer: words, a letter, or letters such as “B, A”. May be empty")
            yield self._key_input
            yield self._mode_select
            yield Static(id="error")
            yield Static("Tab next field  Ctrl+S done (or Enter in the answer)  Esc cancel", classes="keys")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.action_submit_question()

    def action_submit_question(self) -> None:
        """Dismiss the dialog with the edited question, or display why it is invalid."""
        options = [line for line in self._options_area.text.splitlines() if line.strip()]
        mode = AnswerMode(str(self._mode_select.value))
        try:
            question = revise_question(
                self._question, self._text_area.text, options, self._key_input.value, mode
            )
        except LessonParseError as error:
            self.query_one("#error", Static).update(Content(f"This question {error}."))
            return
        self.dismiss(question)
