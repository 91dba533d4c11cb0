"""Modal dialogs and error notifications."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from tutor_cli.errors import TutorError
from tutor_cli.tui.widgets.line_input import LineInput

_ERROR_TIMEOUT_SECONDS = 15

logger = logging.getLogger(__name__)


class ChoiceDialog(ModalScreen[int | None]):
    """Returns the index of the selected item of `choices`, or None on Escape."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss(None)", "Back")]

    def __init__(
        self, title: str, text: str, choices: Sequence[str], highlighted_index: int | None = 0
    ) -> None:
        super().__init__()
        self._highlighted_index = highlighted_index
        self._heading = title
        self._text = text
        self._choices = choices

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(Content(self._heading), classes="heading")
            if self._text:
                yield Static(Content(self._text), classes="explanation")
            yield OptionList(*map(Content, self._choices))

    def on_mount(self) -> None:
        self.query_one(OptionList).highlighted = self._highlighted_index

    def on_key(self, event: events.Key) -> None:
        """Clear the highlight, so that typed text followed by Enter does not select an option."""
        if event.is_printable:
            self.query_one(OptionList).highlighted = None

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss(event.option_index)


class InputDialog(ModalScreen[str | None]):
    """Returns the stripped input, or None on Escape. If `is_password` is true, the input is masked."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss(None)", "Back")]

    def __init__(self, title: str, text: str, *, is_password: bool = False) -> None:
        super().__init__()
        self._heading = title
        self._text = text
        self._is_password = is_password

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(Content(self._heading), classes="heading")
            yield Static(Content(self._text), classes="explanation")
            yield LineInput(password=self._is_password)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.dismiss(event.value.strip())


@contextmanager
def notify_on_error(app: App[Any]) -> Iterator[None]:
    """Suppress a `TutorError` raised in the block, and display it as a notification of `app`."""
    try:
        yield
    except TutorError as error:
        logger.debug("An action failed", exc_info=True)
        app.notify(str(error), severity="error", markup=False, timeout=_ERROR_TIMEOUT_SECONDS)
