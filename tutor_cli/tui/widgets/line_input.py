"""A single-line text input."""

import unicodedata

from textual import events
from textual.widgets import Input

from tutor_cli.text.sanitization import sanitize_line

_JOINERS = ("\N{ZERO WIDTH NON-JOINER}", "\N{ZERO WIDTH JOINER}")


class LineInput(Input):
    """An `Input` with a steady cursor, which accepts every kind of space and joins the lines of pasted text."""

    def on_mount(self) -> None:
        self.cursor_blink = False

    def on_key(self, event: events.Key) -> None:
        """Insert a space or joiner that the base class discards because `str.isprintable` is false for it."""
        character = event.character
        if not character or event.is_printable:
            return
        if character in _JOINERS or unicodedata.category(character[0]) == "Zs":
            event.prevent_default()
            event.stop()
            self.replace(character, *self.selection)

    def on_paste(self, event: events.Paste) -> None:
        """Replace the selection with the sanitized text of `event`."""
        event.prevent_default()
        event.stop()
        if text := sanitize_line(event.text):
            self.replace(text, *self.selection)
