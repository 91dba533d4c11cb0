"""The report screen: a grid of students by questions, with one page for each lesson."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import DataTable, Footer, Static

from tutor_cli.presentation.report_text import (
    format_answers,
    format_concern_summary,
    format_concerns,
)
from tutor_cli.presentation.symbols import STATUS_LEGEND, STATUS_SYMBOLS
from tutor_cli.services.lesson_files import refresh_edited_lessons
from tutor_cli.services.report import ReportRow, build_report
from tutor_cli.services.review_queue import ReviewQueue
from tutor_cli.storage.chat_setting import is_chat_enabled, set_chat_enabled
from tutor_cli.text.sanitization import strip_control_codes
from tutor_cli.tui.screens.dialogs import notify_on_error
from tutor_cli.tui.screens.review import ReviewScreen
from tutor_cli.tui.screens.text_screen import TextScreen


class ReportScreen(Screen[None]):
    """Displays the report. The text of concerns is available only if `include_concerns` is true."""

    BINDINGS: ClassVar[list[BindingType]] = [
        ("n", "change_page(1)", "Next lesson"),
        ("p", "change_page(-1)", "Previous"),
        ("c", "show_concerns", "Concerns"),
        ("r", "open_review", "Review"),
        ("t", "toggle_chat", "Chat on/off"),
        ("escape,q", "dismiss", "Back"),
    ]

    def __init__(self, create_review_queue: Callable[[], ReviewQueue], *, include_concerns: bool) -> None:
        super().__init__()
        refresh_edited_lessons()
        self._create_review_queue = create_review_queue
        self._is_unlocked = include_concerns
        self._report = build_report()
        self._table = DataTable[Text](cursor_type="row", fixed_columns=1)
        self._page_index = 0
        self._rows: list[ReportRow] = []

    def compose(self) -> ComposeResult:
        with Horizontal(classes="bar"):
            yield Static(id="heading", classes="title")
            yield Static(id="chat-setting")
        yield Static(id="concerns", classes="care")
        yield self._table
        yield Static(f"{STATUS_LEGEND}  (Enter shows their words)", classes="keys")
        yield Footer()

    def on_mount(self) -> None:
        self._display_report()
        with notify_on_error(self.app):
            self._display_chat_setting()

    def action_toggle_chat(self) -> None:
        with notify_on_error(self.app):
            set_chat_enabled(is_enabled=not is_chat_enabled())
            self._display_chat_setting()

    def _display_chat_setting(self) -> None:
        self.query_one("#chat-setting", Static).update("Chat is on" if is_chat_enabled() else "Chat is off")

    def action_change_page(self, step: int) -> None:
        self._page_index += step
        self._display_report()

    def _display_report(self) -> None:
        """Display the concern banner and the current page. The page index wraps around."""
        self._update_concern_banner()
        series_ids = list(dict.fromkeys(row.series for row in self._report.rows))
        if series_ids:
            self._page_index %= len(series_ids)
            self._rows = [row for row in self._report.rows if row.series == series_ids[self._page_index]]
            heading = f"{self._rows[0].lesson} ({self._page_index + 1} of {len(series_ids)})"
        else:
            self._page_index = 0
            self._rows = []
            heading = "There are no results yet."
        self.query_one("#heading", Static).update(Content(strip_control_codes(heading)))
        self._populate_table()

    def _update_concern_banner(self) -> None:
        summary_lines = format_concern_summary(self._report.concern_summary)
        banner = self.query_one("#concerns", Static)
        banner.display = bool(summary_lines)
        banner.update(Content(f"{summary_lines[0]} Press C to read them." if summary_lines else ""))

    def _populate_table(self) -> None:
        question_count = len(self._rows[0].statuses) if self._rows else 0
        self._table.clear(columns=True)
        self._table.add_columns("Student", *map(str, range(1, question_count + 1)))
        for row in self._rows:
            status_cells = [Text(STATUS_SYMBOLS[status]) for status in row.statuses]
            self._table.add_row(Text(strip_control_codes(row.student)), *status_cells)

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        """Display the answers of the selected student to the current lesson."""
        with notify_on_error(self.app):
            row = self._rows[event.cursor_row]
            lines = list(format_answers(build_report(row.student, [row.series], answers=True).answers))
            self.app.push_screen(
                TextScreen("Their own words", lines or ["They have not answered anything yet."])
            )

    def action_show_concerns(self) -> None:
        with notify_on_error(self.app):
            lines = format_concerns(
                build_report(include_concerns=self._is_unlocked), include_concerns=self._is_unlocked
            )
            self.app.push_screen(TextScreen("Concerns", lines or ["There are none."]), self._reload_report)

    def _reload_report(self, _: None) -> None:
        self._report = build_report()
        self._display_report()

    def action_open_review(self) -> None:
        with notify_on_error(self.app):
            self.app.push_screen(ReviewScreen(self._create_review_queue()), self._reload_report)
