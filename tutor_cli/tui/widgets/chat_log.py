"""The scrollable history of a conversation."""

from collections.abc import Sequence

from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from tutor_cli.domain.enums import Move
from tutor_cli.domain.turn import Turn
from tutor_cli.presentation.symbols import VERDICT_SYMBOLS
from tutor_cli.tui.widgets.option_panel import format_options

_MAX_ENTRIES = 150  # older entries remain in the records
_AUTO_SCROLL_THRESHOLD_LINES = 6  # distance from the end within which a new turn scrolls the log


class _PromptCard(Static):
    """Displays `prompt` and its lettered `options`."""

    def __init__(self, prompt: str, options: Sequence[str], *, is_permanent: bool) -> None:
        self._prompt = Content(prompt)
        self._prompt_with_options = self._prompt
        if options:
            self._prompt_with_options = Content.assemble(prompt, "\n", format_options(options))
        super().__init__(self._prompt_with_options, classes="card" if is_permanent else "card reminder")

    def set_options_visible(self, *, is_visible: bool) -> None:
        self.update(self._prompt_with_options if is_visible else self._prompt)


class ChatLog(VerticalScroll, can_focus=False):
    """Displays utterances, responses, and prompts as cards.

    A card with the CSS class `reminder` repeats the pending prompt, and is removed by the next entry.
    """

    def __init__(self) -> None:
        super().__init__()
        self._pending_prompt = ""
        self._latest_card: _PromptCard | None = None

    def add_utterance(self, utterance: str) -> None:
        """Append the student's `utterance` and scroll to the end."""
        self.query(".reminder").remove()
        self.mount(Static(Content.assemble(("You ", "bold"), utterance or "…"), classes="student"))
        self.call_after_refresh(self.scroll_end, animate=False, immediate=True)

    def add_turn(self, turn: Turn, *, omit_quotation: bool = False) -> None:
        """Append the response of `turn`, and a card with its prompt or else the pending one.

        If `omit_quotation` is true, a quotation of `turn.highlights` before the prompt is omitted.
        """
        response, prompt = _get_response_and_prompt(turn, omit_quotation=omit_quotation)
        if turn.move in (Move.ASK, Move.RESUME):
            self._pending_prompt = prompt
        if turn.question and not prompt:
            prompt = self._pending_prompt
        entries = [_create_response_entry(response, turn)]
        self._latest_card = None
        if prompt:
            is_permanent = turn.move in (Move.ASK, Move.CHAT, Move.FINISH) or bool(turn.focus)
            self._latest_card = _PromptCard(prompt, turn.options, is_permanent=is_permanent)
            entries.append(self._latest_card)
        is_near_end = self.scroll_y >= self.max_scroll_y - _AUTO_SCROLL_THRESHOLD_LINES
        self.query(".reminder").remove()
        self.remove_children(self.children[:-_MAX_ENTRIES])
        self.mount_all(entries)
        if is_near_end:
            # If an opening turn does not fit, its question takes precedence over its greeting.
            is_opening_question = turn.line is None and turn.move == Move.ASK and bool(turn.question)
            self.call_after_refresh(self._scroll_to_entry, entries[-1 if is_opening_question else 0])

    def set_options_visible(self, *, is_visible: bool) -> None:
        """Show or hide the options in the card of the latest turn."""
        if self._latest_card is not None:
            self._latest_card.set_options_visible(is_visible=is_visible)

    def _scroll_to_entry(self, entry: Static) -> None:
        """Scroll as far down as possible while the first line of `entry` stays visible."""
        self.scroll_to(y=min(self.max_scroll_y, entry.virtual_region.y), animate=False, immediate=True)


def _get_response_and_prompt(turn: Turn, *, omit_quotation: bool) -> tuple[str, str]:
    """Return the response text and the prompt of `turn`. A single-line turn has no prompt."""
    if turn.prompt_text == turn.text:
        return turn.text, ""
    response = turn.lead_text
    if omit_quotation:
        quotation = f"“{''.join(turn.highlights)}”"
        response = response.removesuffix(quotation).removesuffix("\n")
    return response, turn.prompt_text


def _create_response_entry(response: str, turn: Turn) -> Static:
    """Return a widget for `response`, with the symbol and style of the verdict of `turn`."""
    prefix = f"{VERDICT_SYMBOLS[turn.verdict]} " if turn.verdict else ""
    return Static(Content.assemble((prefix, "bold"), response), classes=f"tutor {turn.verdict or turn.type}")
