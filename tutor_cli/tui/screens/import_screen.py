"""The import screen, and the app that runs it for `tutor import`."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rapidfuzz import process
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static

from tutor_cli.domain.lesson import Question
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.services.import_editor import ImportEditor, QuestionRow
from tutor_cli.tui.screens.dialogs import ChoiceDialog, notify_on_error
from tutor_cli.tui.screens.question_dialog import QuestionDialog
from tutor_cli.tui.themes import apply_theme, is_color_disabled
from tutor_cli.tui.widgets.import_rows import format_lesson_row, format_question_row, format_source_row

_LABELS_BY_KEY = {
    "t": Label.TITLE,
    "p": Label.PASSAGE,
    "q": Label.QUESTION,
    "c": Label.CONTINUATION,
    "o": Label.OPTION,
    "a": Label.ANSWER,
    "k": Label.KEY,
    "g": Label.GLOSSARY,
    "x": Label.INSTRUCTION,
}
_SOURCE_HELP = (
    "This is: t title  p passage  q question  c continuation  o option  a answer\n"
    "k key  g glossary  x left out  |  Tab lesson  u undo  s save  Esc leave"
)
_LESSON_HELP = (
    "a accept the suggestion or draft  e edit  d drop or restore\nTab source  u undo  s save  Esc leave"
)
_FIXED_SOURCE_HELP = (
    "This file has a fixed structure, so only its questions can be changed.\nTab lesson  s save  Esc leave"
)
_EXIT_CHOICES = ("Save and leave", "Go back", "Leave without saving")
_WARNING_TIMEOUT_SECONDS = 15


class ImportScreen(Screen[bool]):
    """Edits the lessons of `editor`. It returns True once `save_lessons` succeeds, and False if abandoned."""

    AUTO_FOCUS = "#lesson"
    BINDINGS: ClassVar[list[BindingType]] = [
        # Unlike a key handler, a binding runs after the bindings of earlier keys, such as the arrows.
        *(Binding(key, f"handle_key('{key}')", show=False) for key in (*_LABELS_BY_KEY, "d", "e")),
        Binding("left,right", "app.focus_next", show=False),
        Binding("u", "undo_edit", show=False),
        Binding("s,ctrl+s", "save_lessons", show=False),
        Binding("escape", "confirm_exit", show=False),
    ]
    DEFAULT_CSS = """
    ImportScreen #lists { height: 1fr; }
    ImportScreen #lists > OptionList { width: 1fr; height: 1fr; max-height: 100%; padding: 0; border: round $panel; }
    ImportScreen #lists > OptionList:focus { border: heavy $primary; }
    """

    def __init__(self, editor: ImportEditor, save_lessons: Callable[[], None]) -> None:
        super().__init__()
        self._editor = editor
        self._save_lessons = save_lessons
        self._source_list = OptionList(id="source")
        self._lesson_list = OptionList(id="lesson")
        self._rows: list[QuestionRow | None] = []  # by index in the lesson list; None is a lesson's heading
        self._displayed_labels = editor.labels
        self._is_saving = False

    def compose(self) -> ComposeResult:
        yield Static(id="heading", classes="bar")
        with Horizontal(id="lists"):
            yield self._source_list
            yield self._lesson_list
        yield Static(_LESSON_HELP, id="keys", classes="keys")

    def on_mount(self) -> None:
        self._source_list.border_title = "Source"
        self._lesson_list.border_title = "Lesson"
        if document := self._editor.document:
            blocks = [
                (label, segment.full_text)
                for label, segment in zip(document.labels, document.segments, strict=True)
            ]
        else:
            results = self._editor.get_results()
            blocks = [
                (Label.PASSAGE, paragraph) for result in results for paragraph in result.lesson.paragraphs
            ]
            blocks += [(Label.INSTRUCTION, line) for result in results for line in result.left_out]
        self._source_list.add_options([format_source_row(label, text) for label, text in blocks])
        self._source_list.highlighted = 0
        self._display_lessons()

    def on_descendant_focus(self) -> None:
        source_help = _SOURCE_HELP if self._editor.document else _FIXED_SOURCE_HELP
        self.query_one("#keys", Static).update(source_help if self._source_list.has_focus else _LESSON_HELP)

    def _display_lessons(self) -> None:
        """Update both lists from the editor, and start its models if a lesson is incomplete."""
        is_complete = self._editor.is_complete
        if document := self._editor.document:
            for index, label in enumerate(self._editor.labels):
                if label != self._displayed_labels[index]:
                    prompt = format_source_row(label, document.segments[index].full_text)
                    self._source_list.replace_option_prompt_at_index(index, prompt)
            self._displayed_labels = self._editor.labels
        prompts = []
        self._rows = []
        for result, rows in self._editor.iter_lessons():
            prompts.append(format_lesson_row(result))
            self._rows += [None, *rows]
            number = 0
            for row in rows:
                number += not row.is_dropped
                prompts.append(format_question_row(number, row))
        highlighted_index = self._lesson_list.highlighted or 0
        scroll_offset = self._lesson_list.scroll_y
        self._lesson_list.set_options(prompts)
        self._lesson_list.scroll_y = scroll_offset
        self._lesson_list.highlighted = min(highlighted_index, len(prompts) - 1)
        self._display_heading(is_complete=is_complete)
        if not is_complete:
            self._complete_lessons()

    def _display_heading(self, *, is_complete: bool) -> None:
        count = sum(bool(row.question.suggested_answers) for row in self._rows if row and not row.is_dropped)
        heading = "Check what was understood"
        if not is_complete:
            heading += ": looking for answers and questions…"
        elif count:
            heading += f". Suggestions, unmarked until you accept them: {count}"
        self.query_one("#heading", Static).update(Content(heading))

    @work(exclusive=True, group="completion")
    async def _complete_lessons(self) -> None:
        await asyncio.to_thread(self._editor.complete_lessons)
        if not self._is_saving:
            self.call_later(self._display_lessons)

    def _get_selected_row(self) -> QuestionRow | None:
        return self._rows[self._lesson_list.highlighted or 0]

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        """Scroll the source to the selected question."""
        document = self._editor.document
        row = self._get_selected_row()
        if not (document and row and event.option_list is self._lesson_list and self._lesson_list.has_focus):
            return
        texts = {
            index: segment.text
            for index, segment in enumerate(document.segments)
            if self._editor.labels[index] is Label.QUESTION
        }
        if match := process.extractOne(row.question.text, texts):
            self._source_list.highlighted = match[2]
            self._source_list.scroll_to_highlight(top=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self._lesson_list and not self._is_saving:
            self._handle_question_key("e")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Disable every key while the lessons are being saved."""
        return not self._is_saving

    def action_handle_key(self, key: str) -> None:
        """Apply the letter `key` to the selected row of the focused list."""
        if self.focused is not self._source_list:
            self._handle_question_key(key)
        elif key in _LABELS_BY_KEY:
            with notify_on_error(self.app):
                self._relabel_segment(_LABELS_BY_KEY[key])

    def _relabel_segment(self, label: Label) -> None:
        index = self._source_list.highlighted or 0
        if lost_count := self._editor.relabel_segment(index, label):
            message = f"That changed questions that you had corrected ({lost_count}). Press u to undo it."
            self.notify(message, severity="warning", timeout=_WARNING_TIMEOUT_SECONDS)
        self._source_list.highlighted = min(index + 1, self._source_list.option_count - 1)
        self._display_lessons()

    def _handle_question_key(self, key: str) -> None:
        row = self._get_selected_row()
        if row is None or key not in ("a", "d", "e"):
            return
        if key == "d":
            self._editor.toggle_dropped(row)
        elif row.is_dropped:
            self.notify("This question is dropped. Press d to restore it.")
        elif key == "e":
            self.app.push_screen(QuestionDialog(row.question), partial(self._replace_question, row))
        else:
            self._editor.accept_question(row)
            self._lesson_list.highlighted = min((self._lesson_list.highlighted or 0) + 1, len(self._rows) - 1)
        self._display_lessons()

    def _replace_question(self, row: QuestionRow, question: Question | None) -> None:
        if question:
            self._editor.replace_question(row, question)
            self._display_lessons()

    def action_undo_edit(self) -> None:
        self._editor.undo_edit()
        self._display_lessons()

    def action_save_lessons(self) -> None:
        self._is_saving = True
        self.query_one("#heading", Static).update("Saving…")
        self._run_save()

    @work(group="save")
    async def _run_save(self) -> None:
        """Write the lessons and leave. On an error the screen stays open, so that no edit is lost."""
        with notify_on_error(self.app):
            await asyncio.to_thread(self._editor.complete_lessons)
            self._save_lessons()
            self.dismiss(True)
            return
        self._is_saving = False
        self._display_lessons()

    def action_confirm_exit(self) -> None:
        if self._is_saving:
            return
        text = "Your changes are not saved." if self._editor.has_edits else "The lesson is not saved."
        self.app.push_screen(ChoiceDialog("Leave the import?", text, _EXIT_CHOICES), self._handle_exit_choice)

    def _handle_exit_choice(self, index: int | None) -> None:
        if index == 0:
            self.action_save_lessons()
        elif index == len(_EXIT_CHOICES) - 1:
            self.dismiss(False)


class ImportApp(App[bool]):
    """Runs an `ImportScreen`, and returns its result."""

    CSS_PATH = "../app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+q", "request_exit", show=False, priority=True)
    ]

    def __init__(self, editor: ImportEditor, save_lessons: Callable[[], None]) -> None:
        super().__init__(ansi_color=is_color_disabled())
        self._editor = editor
        self._save_lessons = save_lessons

    def on_mount(self) -> None:
        apply_theme(self)
        self.push_screen(ImportScreen(self._editor, self._save_lessons), self.exit)

    def action_request_exit(self) -> None:
        """Ask whether to save, unless a dialog with unsubmitted input may be open."""
        if isinstance(self.screen, ImportScreen):
            self.screen.action_confirm_exit()
        else:
            self.notify("Finish this dialog first, or press Esc.")
