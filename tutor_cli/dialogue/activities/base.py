"""The interface that every activity implements."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.enums import Outcome
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.turn import Turn
from tutor_cli.nlu.pipeline import NluResult

# A callable that populates a cache on a background thread. Its return value is discarded.
type PrefetchTask = Callable[[], object]


@dataclass(frozen=True)
class ActivityView:
    """The state of an activity that a front end displays beside the chat log.

    Attributes:
        outcomes: The outcome of each completed step, in order.
        step_count: The total number of steps, or 0 if it is not fixed.
        visible_paragraphs: The visible text of each paragraph, or None if the whole passage is visible.
        tree_lines: The formatted lines of a brainstorm's idea tree.
        is_reading: Whether no question is pending, so that an empty utterance advances the activity.
    """

    outcomes: tuple[Outcome, ...]
    step_count: int
    visible_paragraphs: tuple[str, ...] | None = None
    tree_lines: tuple[str, ...] = ()
    is_reading: bool = False


class Activity(Protocol):
    """The dialogue policy and state of one type of exercise.

    Only `apply_turn` modifies the state, so replaying the stored turns restores it.
    """

    def create_opening_turn(self, render: TemplateRenderer) -> Turn:
        """Create the first turn of a new attempt.

        Args:
            render: The template renderer for this turn.

        Returns:
            A turn that introduces the activity and contains its first prompt.
        """
        ...

    def get_pending_question(self) -> tuple[Question, str]:
        """Get the context in which the NLU pipeline parses the next utterance.

        Returns:
            The pending question, which has no answer key if the pipeline must not grade the
            utterance; and the student's earlier partial answers to it, or "" if there are none.
        """
        ...

    def handle_utterance(self, utterance: str, nlu_result: NluResult, render: TemplateRenderer) -> Turn:
        """Select the response to an utterance, without modifying the state.

        Args:
            utterance: The student's input, truncated and sanitized.
            nlu_result: The intent and grade of `utterance`. The dialogue manager handles
                `Intent.CONCERN`, `Intent.QUIT` and `Intent.RETURN_TO_LESSON` itself.
            render: The template renderer for this turn.

        Returns:
            The response. The dialogue manager sets its `line`, `verdict` and `act`, and also its
            `intent` and `option` unless the activity has set them.
        """
        ...

    def repeat_prompt(self, lead_text: str, render: TemplateRenderer) -> Turn:
        """Create a turn that repeats the pending prompt, without modifying the state.

        Args:
            lead_text: The text that precedes the prompt.
            render: The template renderer for this turn.

        Returns:
            A turn whose move is `Move.REPLY`, with the options and highlights of the prompt.
        """
        ...

    def apply_turn(self, turn: Turn) -> None:
        """Update the state with a turn. An implementation must not run a model.

        Args:
            turn: A new or stored turn of this attempt. Turns arrive in order, and exclude private,
                resume and leave turns.
        """
        ...

    def get_prefetch_tasks(self) -> Iterator[PrefetchTask]:
        """Get the computations that can run in the background while the student types.

        Returns:
            Tasks in order of priority. They only populate caches, so omitting one changes no turn.
        """
        ...

    def get_view(self) -> ActivityView:
        """Get the state that a front end displays.

        Returns:
            The progress and the passage visibility after the last applied turn.
        """
        ...
