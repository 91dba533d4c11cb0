"""The dialog in which a student types their name or selects it from a list."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from tutor_cli.text.sanitization import sanitize_line
from tutor_cli.tui.widgets.line_input import LineInput


class NameDialog(ModalScreen[tuple[str, bool] | None]):
    """Returns a name and whether it was selected from `known_names`, or None on Escape.

    No name is preselected, so Enter alone never opens a student's records.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape", "dismiss(None)", "Back"),
        ("down", "move_highlight(1)"),
        ("up", "move_highlight(-1)"),
    ]

    def __init__(self, message: str, known_names: Sequence[str]) -> None:
        super().__init__()
        self._message = message
        self._known_names = known_names
        self._listed_names = list(known_names)
        self._option_list = OptionList()
        self._option_list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static("Who is reading?", classes="heading")
            yield Static(Content(self._message), classes="explanation")
            yield LineInput(
                placeholder="Type your name" + (", or pick it with ↓" if self._known_names else "")
            )
            yield self._option_list

    def on_mount(self) -> None:
        self._filter_names("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._filter_names(event.value)

    def _filter_names(self, prefix: str) -> None:
        prefix = sanitize_line(prefix).casefold()
        self._listed_names = [name for name in self._known_names if name.casefold().startswith(prefix)]
        self._option_list.set_options(map(Content, self._listed_names))
        self._option_list.highlighted = None

    def action_move_highlight(self, step: int) -> None:
        if step > 0:
            self._option_list.action_cursor_down()
        else:
            self._option_list.action_cursor_up()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if self._option_list.highlighted is not None:
            self.dismiss((self._listed_names[self._option_list.highlighted], True))
        elif name := sanitize_line(event.value):
            self.dismiss((name, False))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss((self._listed_names[event.option_index], True))
