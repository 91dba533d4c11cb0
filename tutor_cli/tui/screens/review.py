"""The review screen, and the app that runs it for `tutor review`."""

from typing import ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from tutor_cli.services.review_queue import ReviewQueue
from tutor_cli.text.sanitization import strip_control_codes
from tutor_cli.tui.screens.dialogs import notify_on_error
from tutor_cli.tui.themes import apply_theme, is_color_disabled


def _format_field(label: str, value: str) -> Content:
    """Return `value` without control codes, prefixed with `label` in bold unless that is empty."""
    prefix = f"{label}: " if label else ""
    return Content.assemble((prefix, "bold"), strip_control_codes(value))


class ReviewScreen(Screen[None]):
    """Displays the current item of `queue`, and passes each key press to it."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape,q", "dismiss", "Back")]

    def __init__(self, queue: ReviewQueue) -> None:
        super().__init__()
        self._queue = queue

    def compose(self) -> ComposeResult:
        yield Static(id="heading", classes="bar")
        with VerticalScroll(classes="page"):
            yield Static(id="item")
        yield Static(id="keys", classes="keys")

    def on_mount(self) -> None:
        self._display_item()

    def _display_item(self) -> None:
        view = self._queue.get_view()
        body = Content("\n").join(_format_field(label, value) for label, value in view.fields)
        key_help = "  ".join(f"{key} {description}" for key, description in view.keys) or "q quit"
        self.query_one("#heading", Static).update(Content(strip_control_codes(view.heading)))
        self.query_one("#item", Static).update(body)
        self.query_one("#keys", Static).update(Content(key_help))

    def on_key(self, event: events.Key) -> None:
        with notify_on_error(self.app):
            self._queue.handle_key((event.character or "").lower())
        self._display_item()


class ReviewApp(App[None]):
    """Runs a `ReviewScreen` on `queue`, and exits when it is dismissed."""

    CSS_PATH = "../app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, queue: ReviewQueue) -> None:
        super().__init__(ansi_color=is_color_disabled())
        self._queue = queue

    def on_mount(self) -> None:
        apply_theme(self)
        self.push_screen(ReviewScreen(self._queue), lambda _: self.exit())
