"""The lesson picker screen."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import DataTable, Footer, Static
from textual.worker import get_current_worker

from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.lesson_io.library import list_lesson_paths, load_lesson, load_library
from tutor_cli.nlu.readability import VocabularyDifficulty, estimate_vocabulary_difficulty
from tutor_cli.presentation.report_text import format_progress
from tutor_cli.services.lesson_files import resolve_lesson_path
from tutor_cli.services.mastery import get_student_progress, recommend_lesson
from tutor_cli.services.spaced_repetition import get_due_cards
from tutor_cli.storage.attempts import get_completion_by_name
from tutor_cli.storage.students import Student
from tutor_cli.tui.screens.dialogs import InputDialog, notify_on_error
from tutor_cli.tui.screens.text_screen import TextScreen
from tutor_cli.tui.widgets.status_bar import StatusBar

# Keyed by whether the student has finished the lesson; None if there is no attempt.
_PROGRESS_LABELS = {None: "new", False: "started", True: "done"}
_FILTER_NAMES = ("level", "topic", "progress")
# With these widths, the table and its scrollbar fit 80 columns.
_MAX_TITLE_CHARACTERS = 32
_MAX_TOPIC_CHARACTERS = 10
_DIFFICULTY_COLUMN = "Words"
_DIFFICULTY_WIDTH = max(map(len, VocabularyDifficulty))
_MAX_PREVIEW_CHARACTERS = 400
_SHELL_ESCAPE = re.compile(
    r"""
    \\                # a backslash
    (?=[ ()&'\[\]])   # before a character that terminals escape in a dropped file's path
    """,
    re.VERBOSE,
)


class LessonPicker(Screen[None]):
    """Lists the library with the progress of `student`, and posts `LessonSelected`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        ("l", "cycle_filter('level')", "Level"),
        ("t", "cycle_filter('topic')", "Topic"),
        ("p", "cycle_filter('progress')", "Progress"),
        ("o", "open_file", "Open"),
        ("m", "show_progress", "Me"),
        ("r", "start_practice", "Review"),
        ("g", "app.open_report", "Teacher"),
        Binding("f3", "app.switch_theme", show=False),
        ("escape,q", "app.quit", "Quit"),
    ]

    @dataclass
    class LessonSelected(Message):
        """A request to study `lesson`, or only the `practice` questions if there are any."""

        lesson: Lesson
        practice: tuple[Question, ...] = ()
        path: Path | None = None

    @dataclass
    class DifficultyEstimated(Message):
        """The vocabulary difficulty of the lesson `lesson_name`."""

        lesson_name: str
        difficulty: VocabularyDifficulty

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student
        self._lessons: dict[str, Lesson] = {}
        self._attributes_by_lesson: dict[str, dict[str, str]] = {}  # inner keys are filter names
        self._difficulty_by_lesson: dict[str, VocabularyDifficulty] = {}
        self._filter_values = dict.fromkeys(_FILTER_NAMES, "")  # an empty value matches every lesson
        self._table = DataTable[Text](cursor_type="row")

    def compose(self) -> ComposeResult:
        with Horizontal(classes="bar"):
            yield Static("What would you like to read?", classes="title")
            yield Static(id="filters")
            yield Static(Content(self.student.name), id="student")
        yield Static(id="recommendation")
        yield self._table
        yield Static(id="preview")
        yield StatusBar()
        yield Footer()

    def on_mount(self) -> None:
        self._lessons = load_library(self._show_warning)
        self._table.add_columns("Lesson", "Level", "Topic", "Length")
        self._table.add_column(_DIFFICULTY_COLUMN, width=_DIFFICULTY_WIDTH, key=_DIFFICULTY_COLUMN)
        self._table.add_column("Progress")
        self._reload_progress()
        self.call_after_refresh(self._estimate_difficulties)

    @work(thread=True)
    def _estimate_difficulties(self) -> None:
        """Post `DifficultyEstimated` for each lesson. Loading the word tables must not block the picker."""
        for name, lesson in self._lessons.items():
            if get_current_worker().is_cancelled:
                return
            self.post_message(
                self.DifficultyEstimated(name, estimate_vocabulary_difficulty(lesson.paragraphs))
            )

    def on_lesson_picker_difficulty_estimated(self, message: DifficultyEstimated) -> None:
        self._difficulty_by_lesson[message.lesson_name] = message.difficulty
        if message.lesson_name in self._table.rows:
            self._table.update_cell(message.lesson_name, _DIFFICULTY_COLUMN, Text(message.difficulty))

    def on_screen_resume(self) -> None:
        self._reload_progress()

    def _show_warning(self, message: str) -> None:
        self.notify(message, severity="warning", markup=False)

    def _reload_progress(self) -> None:
        """Update the table and the recommendation from the records, and highlight the recommended lesson."""
        with notify_on_error(self.app):
            completion = get_completion_by_name(self.student.id, self._lessons)
            self._attributes_by_lesson = {
                name: {
                    "level": str(lesson.level or ""),
                    "topic": lesson.topic,
                    "progress": _PROGRESS_LABELS[completion.get(name)],
                }
                for name, lesson in self._lessons.items()
            }
            progress = get_student_progress(self.student.id)
            recommended_name, reason = recommend_lesson(progress, self._lessons, completion) or (None, "")
            lines = []
            if recommended_name:
                lines.append(f"Next for you: {self._lessons[recommended_name].title} ({reason}).")
            if get_due_cards(self.student.id, datetime.now(UTC)):
                lines.append("You have a short review waiting: press R.")
            self.query_one("#recommendation", Static).update(Content("\n".join(lines)))
            self._populate_table()
            if recommended_name and recommended_name in self._table.rows:
                self._table.move_cursor(row=self._table.get_row_index(recommended_name))

    def _populate_table(self) -> None:
        """List the lessons that match every active filter."""
        active_filters = {name: value for name, value in self._filter_values.items() if value}
        self._table.clear()
        for lesson_name, attributes in self._attributes_by_lesson.items():
            if all(attributes[name] == value for name, value in active_filters.items()):
                lesson = self._lessons[lesson_name]
                cells = (
                    lesson.title[:_MAX_TITLE_CHARACTERS],
                    attributes["level"],
                    attributes["topic"][:_MAX_TOPIC_CHARACTERS],
                    str(len(lesson.passage.split())),
                    self._difficulty_by_lesson.get(lesson_name, ""),
                    attributes["progress"],
                )
                self._table.add_row(*map(Text, cells), key=lesson_name)
        filter_labels = [f"{name}: {value}" for name, value in active_filters.items()]
        self.query_one("#filters", Static).update(Content(" · ".join(filter_labels)))
        if not self._table.row_count:
            self.query_one("#preview", Static).update(
                "No lesson fits. Press L, T or P to change what is shown."
            )

    def action_cycle_filter(self, filter_name: str) -> None:
        """Set the filter `filter_name` to its next value in sorted order, or clear it after the last."""
        current_value = self._filter_values[filter_name]
        values = (attributes[filter_name] for attributes in self._attributes_by_lesson.values())
        self._filter_values[filter_name] = min(
            (value for value in values if value > current_value), default=""
        )
        self._populate_table()

    def action_show_progress(self) -> None:
        with notify_on_error(self.app):
            lines = format_progress(get_student_progress(self.student.id))
            self.app.push_screen(TextScreen(f"Progress: {self.student.name}", lines))

    def action_start_practice(self) -> None:
        with notify_on_error(self.app):
            if due_cards := get_due_cards(self.student.id, datetime.now(UTC)):
                self.post_message(self.LessonSelected(due_cards.lesson, due_cards.questions))
            else:
                self.notify("Nothing is due today. Missed questions and new words come back after a day.")

    def action_open_file(self) -> None:
        dialog = InputDialog("Open a file", "Type the path of a text or a worksheet, or drag it here.")
        self.app.push_screen(dialog, self._load_lesson_file)

    def _load_lesson_file(self, raw_path: str | None) -> None:
        """Load and select the lesson at `raw_path`, which a terminal may have quoted or escaped."""
        if not raw_path:
            return
        name = _SHELL_ESCAPE.sub("", raw_path.strip("'\""))
        with notify_on_error(self.app):
            lesson = load_lesson(name, self._show_warning)
            self.post_message(self.LessonSelected(lesson, path=resolve_lesson_path(name)))

    def on_data_table_row_highlighted(self, event: DataTable.RowHighlighted) -> None:
        """Preview the first paragraph of the highlighted lesson."""
        name = event.row_key.value if event.row_key else None
        if lesson := self._lessons.get(name or ""):
            self.query_one("#preview", Static).update(Content(lesson.paragraphs[0][:_MAX_PREVIEW_CHARACTERS]))

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        name = event.row_key.value or ""
        self.post_message(self.LessonSelected(self._lessons[name], path=list_lesson_paths().get(name)))
