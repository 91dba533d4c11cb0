"""The lettered options of a question."""

import textwrap
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from tutor_cli.domain.lesson import get_option_letter


def format_options(options: Sequence[str]) -> Content:
    """Return `options`, each on its own line after its letter."""
    return Content("\n").join(
        Content.assemble((f"{get_option_letter(index)} ", "bold"), option)
        for index, option in enumerate(options)
    )


def count_option_lines(options: Sequence[str], width: int) -> int:
    """Return the number of lines in the lettered `options` when they are wrapped to `width` characters."""
    return sum(len(textwrap.wrap(line, max(1, width))) for line in format_options(options).plain.splitlines())


class OptionPanel(VerticalScroll, can_focus=False):
    """Displays options that are too long for the chat log, and is hidden while it has none."""

    def __init__(self) -> None:
        super().__init__()
        self._options: Sequence[str] = ()
        self._label = Static()
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._label

    def set_options(self, options: Sequence[str]) -> None:
        """Display `options` from their first line, unless they are already displayed."""
        if options != self._options:
            self._options = options
            self._label.update(format_options(options))
            self.display = bool(options)
            self.scroll_home(animate=False)
