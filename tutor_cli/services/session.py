"""A dialogue whose turns are persisted before they are displayed."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Self

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.manager import DialogueManager
from tutor_cli.domain.enums import Move
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.errors import TutorError
from tutor_cli.generation.backend import Backends
from tutor_cli.timestamps import get_timestamp

logger = logging.getLogger(__name__)

# A callback that persists a turn. Its arguments are the count of earlier public turns, and the turn.
type TurnSink = Callable[[int, Turn], None]


class Session:
    """Runs the dialogue of `attempt` after `previous_turns`, and passes each new turn to `sinks` in order."""

    def __init__(
        self,
        attempt: Attempt,
        context: DialogueContext,
        previous_turns: Sequence[Turn] = (),
        sinks: Sequence[TurnSink] = (),
    ) -> None:
        self.attempt = attempt
        self.turns = list(previous_turns)
        self.dialogue = DialogueManager(context, attempt.activity)
        for turn in previous_turns:
            self.dialogue.apply_turn(turn)
        self._sinks = sinks
        self._public_turn_count = len(previous_turns)
        self._unsaved_private_turns: list[Turn] = []
        self._prefetch_executor = ThreadPoolExecutor(max_workers=1)
        self._pending_backends: Backends | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Retry the unsaved private turns, and cancel the queued prefetch tasks."""
        self._save_private_turns()
        self._prefetch_executor.shutdown(wait=False, cancel_futures=True)

    def set_backends(self, backends: Backends) -> None:
        """Use `backends` from the next utterance onward."""
        self._pending_backends = backends

    def start(self) -> Turn:
        """Persist and return the opening turn."""
        return self._commit_turn(self.dialogue.create_opening_turn())

    def submit_utterance(self, utterance: str) -> Turn:
        """Persist and return the turn that responds to `utterance`."""
        if self._pending_backends is not None:
            self._wait_for_prefetch()  # no task may see the backends change while it runs
            self.dialogue.context.backends = self._pending_backends
            self._pending_backends = None
            logger.debug("Switched to the newly installed backends")
        return self._commit_turn(self.dialogue.handle_utterance(utterance))

    def _wait_for_prefetch(self) -> None:
        """Block until the queued prefetch tasks finish, by queuing a no-op on the single worker."""
        self._prefetch_executor.submit(lambda: None).result()

    def _write_to_sinks(self, turn: Turn) -> None:
        for sink in self._sinks:
            sink(self._public_turn_count, turn)

    def _save_private_turns(self) -> None:
        """Store the pending private turns. On failure they stay pending, and the response is still shown."""
        for turn in list(self._unsaved_private_turns):
            with suppress(TutorError):
                self._write_to_sinks(turn)
                self._unsaved_private_turns.remove(turn)

    def _commit_turn(self, turn: Turn) -> Turn:
        """Timestamp and persist `turn`, apply it to the dialogue state, and return it."""
        turn = replace(turn, at=get_timestamp())
        if turn.is_private:
            self._unsaved_private_turns.append(turn)
        self._save_private_turns()
        if not turn.is_private:
            self._write_to_sinks(turn)
            logger.debug(
                "Committed turn %d: move=%s, intent=%s", self._public_turn_count, turn.move, turn.intent
            )
            self._public_turn_count += 1
        self.turns.append(turn)
        self.dialogue.apply_turn(turn)
        if turn.move != Move.LEAVE:
            self._schedule_prefetch()
        return turn

    def _schedule_prefetch(self) -> None:
        """Queue the prefetch tasks. A failed task caches nothing, so its error recurs in the turn that needs it."""
        with suppress(RuntimeError):  # another thread has shut down the executor
            for task in self.dialogue.get_prefetch_tasks():
                self._prefetch_executor.submit(task)
