"""The study screen: the passage and the conversation."""

import asyncio
import logging
import re
from collections.abc import Sequence
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from tutor_cli.dialogue.activities.base import ActivityView
from tutor_cli.domain.enums import Intent, Move
from tutor_cli.domain.turn import Turn
from tutor_cli.errors import TutorError
from tutor_cli.presentation.symbols import OUTCOME_SYMBOLS
from tutor_cli.services.session import Session
from tutor_cli.text.paragraph_reference import find_paragraph_number
from tutor_cli.text.sanitization import sanitize_line
from tutor_cli.tui.widgets.chat_log import ChatLog
from tutor_cli.tui.widgets.line_input import LineInput
from tutor_cli.tui.widgets.option_panel import OptionPanel, count_option_lines
from tutor_cli.tui.widgets.passage_view import PassageView
from tutor_cli.tui.widgets.status_bar import StatusBar

# Slash commands that run a Textual action and are not submitted to the session.
_ACTIONS_BY_COMMAND = {
    "/theme": "app.switch_theme",
    "/up": "scroll_passage(-1)",
    "/down": "scroll_passage(1)",
}
_SENTENCE_COMMAND_PATTERN = re.compile(r"/sentence ([0-9]{1,6})", re.IGNORECASE)
_MAX_CARD_OPTIONS_FRACTION = 0.3  # of the screen's height; longer options move to the `OptionPanel`
_CARD_MARGIN_CELLS = 6
_PENDING_SYMBOL = "·"
_MAX_PROGRESS_SYMBOLS = 12
_MAX_RESTORED_TURNS = 30
_MAX_DISPLAYED_UTTERANCE_CHARACTERS = 600
_PAGE_OVERLAP_LINES = 2
_ERROR_TIMEOUT_SECONDS = 20

# The timing of a replay.
_MIN_READING_DELAY_SECONDS = 1
_MAX_READING_DELAY_SECONDS = 5
_READING_CHARACTERS_PER_SECOND = 60
_KEYSTROKE_DELAY_SECONDS = 0.04
_SUBMIT_DELAY_SECONDS = 0.4
_MAX_ANIMATED_CHARACTERS = 120

logger = logging.getLogger(__name__)


def format_progress_bar(view: ActivityView) -> str:
    """Return a symbol for each question of `view`, if they fit, and the count of closed questions."""
    closed_count = len(view.outcomes)
    progress_bar = ""
    if max(closed_count, view.step_count) <= _MAX_PROGRESS_SYMBOLS:
        symbols = [OUTCOME_SYMBOLS[outcome] for outcome in view.outcomes]
        symbols += [_PENDING_SYMBOL] * (view.step_count - closed_count)
        progress_bar = " ".join(symbols)
    if view.step_count:
        progress_bar += f"  {closed_count} of {view.step_count} done"
    return progress_bar


class StudyScreen(Screen[None]):
    """Runs `session`. If `scripted_utterances` is given, it replays them with the input disabled."""

    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (72, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "enqueue_utterance('/hint')", "/hint"),
        Binding("f2", "enqueue_utterance('/skip')", "/skip"),
        Binding("f3", "app.switch_theme", "/theme"),
        Binding("pageup", "scroll_passage(-1)", "/up", priority=True),
        Binding("pagedown", "scroll_passage(1)", "/down", priority=True),
        Binding("up", "scroll_chat(-3)", show=False),
        Binding("down", "scroll_chat(3)", show=False),
        Binding("escape", "quit_session", "/quit"),
    ]

    def __init__(self, session: Session, scripted_utterances: Sequence[str] | None = None) -> None:
        super().__init__()
        self.session = session
        self._scripted_utterances = scripted_utterances or ()
        self._is_replay = scripted_utterances is not None
        self._utterance_queue: asyncio.Queue[str] = asyncio.Queue()
        self._accepts_empty_input = False
        self._passage_view = PassageView(has_line_numbers=session.attempt.lesson.has_line_numbers)
        self._chat_log = ChatLog()
        self._option_panel = OptionPanel()
        self._options: Sequence[str] = ()
        self._input = LineInput(
            placeholder="Type your answer", select_on_focus=False, disabled=self._is_replay
        )

    def compose(self) -> ComposeResult:
        with Horizontal(classes="bar"):
            yield Static(Content(self.session.attempt.lesson.title), classes="title")
            yield Static(id="progress")
        with Container(id="panes"):
            with Vertical(id="passage-pane"):
                yield self._passage_view
                yield Static(id="tree")
            with Vertical(id="chat-pane"):
                yield self._chat_log
                yield self._input
        yield self._option_panel
        yield StatusBar()
        yield Footer()

    def on_mount(self) -> None:
        view = self.session.dialogue.get_view()
        self._display_view(view, highlights=())
        if view.visible_paragraphs is None:  # otherwise earlier turns would reveal hidden text
            self._restore_chat_log()
        self._run_conversation()

    def _restore_chat_log(self) -> None:
        """Display the most recent turns of a resumed attempt."""
        previous_turn = None
        for turn in self.session.turns[-_MAX_RESTORED_TURNS:]:
            if turn.move in (Move.RESUME, Move.LEAVE):
                continue
            if turn.line is not None:
                self._chat_log.add_utterance(self._format_utterance(turn.line, previous_turn))
            self._chat_log.add_turn(turn)
            previous_turn = turn

    def _format_utterance(self, utterance: str, previous_turn: Turn | None) -> str:
        """Return the sentence that `utterance` selects if `previous_turn` asks for one, or else `utterance`."""
        utterance = sanitize_line(utterance)
        passage = self.session.dialogue.context.passage
        match = _SENTENCE_COMMAND_PATTERN.fullmatch(utterance)
        if match and previous_turn and previous_turn.awaits_evidence and 1 <= int(match[1]) <= len(passage):
            return f"“{passage[int(match[1]) - 1]}”"
        return utterance[:_MAX_DISPLAYED_UTTERANCE_CHARACTERS]

    def on_resize(self) -> None:
        self.call_after_refresh(self._display_options)

    def on_unmount(self) -> None:
        self.session.close()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._input.clear()
        utterance = event.value.strip()
        if action := _ACTIONS_BY_COMMAND.get(utterance.lower()):
            self.call_next(self.run_action, action)
        elif utterance or self._accepts_empty_input:
            self._utterance_queue.put_nowait(utterance)

    def on_passage_view_word_selected(self, event: PassageView.WordSelected) -> None:
        suffix = f" #{event.occurrence_number}" if event.occurrence_number else ""
        self.action_enqueue_utterance(f"/word {event.word}{suffix}")

    def on_passage_view_sentence_selected(self, event: PassageView.SentenceSelected) -> None:
        self.action_enqueue_utterance(f"/sentence {event.number}")

    def action_enqueue_utterance(self, utterance: str) -> None:
        """Queue `utterance` for the session, except during a replay."""
        if not self._is_replay:
            self._utterance_queue.put_nowait(utterance)

    def action_quit_session(self) -> None:
        """Dismiss the screen, after any queued utterances have been processed."""
        if not self._is_replay and self.session.turns and not self._utterance_queue.empty():
            self._utterance_queue.put_nowait("/quit")
        else:
            self.dismiss()

    def action_scroll_passage(self, page_count: int) -> None:
        page_height = self._passage_view.size.height - _PAGE_OVERLAP_LINES
        self._passage_view.scroll_relative(y=page_count * page_height, animate=False)

    def action_scroll_chat(self, line_count: int) -> None:
        self._chat_log.scroll_relative(y=line_count, animate=False)
        self._option_panel.scroll_relative(y=line_count, animate=False)

    @work
    async def _run_conversation(self) -> None:
        """Start the session and process queued utterances in order, so that input never blocks."""
        try:
            self._display_turn(await asyncio.to_thread(self.session.start))
        except TutorError as error:
            self.app.exit(error)
            return
        for utterance in self._scripted_utterances:
            await self._animate_typing(utterance)
            await self._process_utterance(utterance)
        intent = None
        while intent != Intent.QUIT:
            intent = await self._process_utterance(await self._utterance_queue.get())
        self.dismiss()

    async def _process_utterance(self, utterance: str) -> Intent | None:
        """Submit `utterance`, display the turn and return its intent.

        On a `TutorError`, restore `utterance` to the input if that is empty, and return None.
        """
        self._chat_log.add_utterance(self._format_utterance(utterance, self.session.turns[-1]))
        try:
            turn = await asyncio.to_thread(self.session.submit_utterance, utterance)
        except TutorError as error:
            logger.debug("Could not process an utterance", exc_info=True)
            self._input.value = self._input.value or utterance
            self.notify(str(error), severity="error", markup=False, timeout=_ERROR_TIMEOUT_SECONDS)
            return None
        self._display_turn(turn)
        return turn.intent

    async def _animate_typing(self, utterance: str) -> None:
        """Wait in proportion to the length of the last turn, then show `utterance` a character at a time."""
        reading_seconds = len(self.session.turns[-1].text) / _READING_CHARACTERS_PER_SECOND
        await asyncio.sleep(min(_MAX_READING_DELAY_SECONDS, _MIN_READING_DELAY_SECONDS + reading_seconds))
        for length in range(1, min(len(utterance), _MAX_ANIMATED_CHARACTERS) + 1):
            self._input.value = sanitize_line(utterance[:length])
            self._input.action_end()
            await asyncio.sleep(_KEYSTROKE_DELAY_SECONDS)
        await asyncio.sleep(_SUBMIT_DELAY_SECONDS)
        self._input.clear()

    def _display_turn(self, turn: Turn) -> None:
        """Update the passage, the chat log and the input for `turn`."""
        view = self.session.dialogue.get_view()
        self._display_view(view, turn.highlights, awaits_evidence=turn.awaits_evidence)
        has_hidden_text = view.visible_paragraphs is not None
        if has_hidden_text:  # earlier entries would reveal it
            self._chat_log.remove_children()
        self._chat_log.add_turn(turn, omit_quotation=has_hidden_text)
        self._options = turn.options
        self._display_options()
        if not turn.highlights and (paragraph_number := self._get_paragraph_number(turn)):
            # The height of the passage depends on the options, and is unknown before the first refresh.
            self.call_after_refresh(self._passage_view.scroll_to_paragraph, paragraph_number)
        self._accepts_empty_input = view.is_reading or turn.is_paused
        self._input.placeholder = self._get_placeholder(turn, view)

    def _get_paragraph_number(self, turn: Turn) -> int | None:
        """Return the 1-based number of the paragraph that the new question or else the response names."""
        if turn.question and turn.move in (Move.ASK, Move.RESUME):
            paragraph_count = len(self.session.attempt.lesson.paragraphs)
            return find_paragraph_number(turn.prompt_text, paragraph_count) or turn.paragraph
        return turn.paragraph

    def _display_options(self) -> None:
        """Display the pending options in their card or, if they would fill the chat log, at full width."""
        line_count = count_option_lines(self._options, self._chat_log.outer_size.width - _CARD_MARGIN_CELLS)
        fits_in_card = line_count <= _MAX_CARD_OPTIONS_FRACTION * self.size.height
        self._chat_log.set_options_visible(is_visible=fits_in_card)
        self._option_panel.set_options(() if fits_in_card else self._options)

    def _get_placeholder(self, turn: Turn, view: ActivityView) -> str:
        if turn.is_paused:
            return "Type /back to go on"
        if self.session.dialogue.is_finished:
            return "Press Esc to leave"
        if view.is_reading:
            return "Press Enter to go on"
        if turn.awaits_evidence:
            return "Click a sentence, or type"
        return "Type your answer"

    def _display_view(
        self, view: ActivityView, highlights: Sequence[str], *, awaits_evidence: bool = False
    ) -> None:
        """Update the passage, the progress bar and the brainstorm tree from `view` and `highlights`."""
        has_numbers = awaits_evidence and view.visible_paragraphs is None
        self._passage_view.set_passage(
            view.visible_paragraphs or self.session.attempt.lesson.paragraphs,
            highlights,
            self.session.dialogue.context.passage.sentences if has_numbers else (),
        )
        self.query_one("#progress", Static).update(format_progress_bar(view))
        tree_widget = self.query_one("#tree", Static)
        tree_widget.update(Content("\n".join(view.tree_lines)))
        tree_widget.display = bool(view.tree_lines)
