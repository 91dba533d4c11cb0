"""A screen of scrollable, read-only text."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Static

from tutor_cli.text.sanitization import strip_control_codes


class TextScreen(Screen[None]):
    """Displays `title` and `lines` without control codes."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape,q", "dismiss", "Back")]

    def __init__(self, title: str, lines: Iterable[str]) -> None:
        super().__init__()
        self._heading = title
        self._text = "\n".join(lines).strip("\n")

    def compose(self) -> ComposeResult:
        yield Static(Content(strip_control_codes(self._heading)), classes="bar")
        with VerticalScroll(classes="page"):
            yield Static(Content(strip_control_codes(self._text)))
        yield Footer()
