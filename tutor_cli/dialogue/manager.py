"""The dialogue manager: slash commands, safeguarding pauses and dispatch to the current activity."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from tutor_cli.dialogue.activities.base import Activity, ActivityView, PrefetchTask
from tutor_cli.dialogue.activities.brainstorm import BrainstormActivity
from tutor_cli.dialogue.activities.checkup import CheckupActivity
from tutor_cli.dialogue.activities.explain import ExplainActivity
from tutor_cli.dialogue.activities.questions.activity import QuestionsActivity
from tutor_cli.dialogue.activities.roleplay import RoleplayActivity
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.key_words import KEY_WORDS_COMMAND, add_key_word_offer
from tutor_cli.dialogue.rewording import RewordingHandler
from tutor_cli.dialogue.templates import TemplateRenderer, format_list, join_sentences
from tutor_cli.domain.enums import Act, ActivityType, Intent, Move, TurnType
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.domain.turn import Turn
from tutor_cli.errors import TutorError
from tutor_cli.nlu.pipeline import MAX_UTTERANCE_CHARACTERS, NluResult, parse_utterance
from tutor_cli.text.sanitization import sanitize_line

logger = logging.getLogger(__name__)

ACTIVITIES: dict[ActivityType, Callable[[DialogueContext], Activity]] = {
    ActivityType.QUESTIONS: QuestionsActivity,
    ActivityType.EXPLAIN: ExplainActivity,
    ActivityType.CHECKUP: CheckupActivity,
    ActivityType.BRAINSTORM: BrainstormActivity,
    ActivityType.ROLEPLAY: RoleplayActivity,
    ActivityType.PRACTICE: QuestionsActivity,
}
_INTENT_BY_COMMAND = {
    "/hint": Intent.HINT,
    "/skip": Intent.SKIP,
    "/word": Intent.DEFINE_WORD,
    KEY_WORDS_COMMAND: Intent.DEFINE_WORD,
    "/help": Intent.ABOUT_TASK,
    "/done": Intent.GOODBYE,
    "/back": Intent.REPEAT,
    "/quit": Intent.QUIT,
    "/exit": Intent.QUIT,
}
_COMMANDS_WHILE_PAUSED = ("/hint", "/skip", "/quit", "/exit")
_RETURN_REQUEST_PATTERN = re.compile(
    r"""
    /[ ]?back
    | back
    | (?:go[ ])? back[ ]to[ ] (?:the[ ])? (?:lesson|questions?|story|text)
    """,
    re.VERBOSE,
)
# A command's argument is checked for a concern if it has at least this many words.
_MIN_CONCERN_WORDS = 3


def list_activities(lesson: Lesson) -> list[ActivityType]:
    """Return the activities that a student can select for `lesson`. Practice is scheduled, not selected."""
    unavailable = {ActivityType.PRACTICE}
    if not lesson.brainstorm:
        unavailable.add(ActivityType.BRAINSTORM)
    if not lesson.roleplay:
        unavailable.add(ActivityType.ROLEPLAY)
    return [activity for activity in ACTIVITIES if activity not in unavailable]


def check_activity(activity: str, lesson: Lesson) -> None:
    """Raise `TutorError` unless `activity` is selectable for `lesson`."""
    available = list_activities(lesson)
    if activity not in available:
        raise TutorError(
            f"“{lesson.title}” has no activity called {activity}: choose {format_list(available, 'or')}."
        )


class DialogueManager:
    """A state machine that maps each utterance to a turn.

    `create_opening_turn` and `handle_utterance` do not modify the state; only `apply_turn` does.

    Attributes:
        context: The lesson, configuration and backends.
        is_finished: Whether the activity has ended.
        is_paused: True from a concern until the student requests a return to the lesson.
    """

    def __init__(self, context: DialogueContext, activity: str = ActivityType.QUESTIONS) -> None:
        self.context = context
        self.is_finished = False
        self.is_paused = False
        self._activity = ACTIVITIES[ActivityType(activity)](context)
        self._rewording = RewordingHandler(context, self._activity, ActivityType(activity))
        self._offers_key_words = activity == ActivityType.QUESTIONS
        self._turn_count = 0
        self._has_given_advice = False

    def create_opening_turn(self) -> Turn:
        """Return the first turn of a new or resumed session."""
        render = self._create_renderer()
        if self.is_paused:
            return Turn.continue_pause(render("care.still_paused"))
        if self._turn_count == 0:
            turn = self._activity.create_opening_turn(render)
            return add_key_word_offer(turn, self.context, render) if self._offers_key_words else turn
        return replace(self._activity.repeat_prompt(render("opening.back"), render), move=Move.RESUME)

    def handle_utterance(self, raw_utterance: str) -> Turn:
        """Return the response to `raw_utterance`, annotated with its act, intent and verdict."""
        render = self._create_renderer()
        utterance = sanitize_line(raw_utterance[:MAX_UTTERANCE_CHARACTERS])
        if self.is_paused:
            command = utterance.partition(" ")[0].lower()
            if command not in _COMMANDS_WHILE_PAUSED:
                return self._reply_while_paused(utterance, render)
            # Discard the text after the command, because it may continue the disclosure.
            raw_utterance = command
            utterance = command
        nlu_result = self._parse_input(raw_utterance, utterance)
        turn = self._select_response(utterance, nlu_result, render)
        if turn.intent == Intent.ANSWER:
            nlu_result = replace(nlu_result, intent=Intent.ANSWER)
        elif turn.intent and turn.intent != nlu_result.intent:  # reclassified, so the grade does not apply
            nlu_result = NluResult(turn.intent)
        logger.debug("Turn %d: move=%s, verdict=%s", self._turn_count, turn.move, nlu_result.verdict)
        return replace(
            turn,
            line=utterance,
            verdict=turn.verdict or nlu_result.verdict,
            diagnosis=nlu_result.diagnosis,
            act=nlu_result.act,
            intent=nlu_result.intent,
            option=turn.option or nlu_result.option,
        )

    def apply_turn(self, turn: Turn) -> None:
        """Update the state with `turn`. Private, resume and leave turns do not reach the activity."""
        if turn.move != Move.LEAVE:
            self.is_paused = turn.is_paused
        self._has_given_advice |= turn.is_private
        if not turn.is_private and turn.move not in (Move.RESUME, Move.LEAVE):
            self._turn_count += 1
            self.is_finished = turn.move == Move.FINISH
            self.context.last_reply = turn.text
            self._activity.apply_turn(turn)
            self._rewording.apply_turn(turn)

    def get_prefetch_tasks(self) -> Iterator[PrefetchTask]:
        """Yield the tasks that populate the caches for the next turns, in order of priority."""
        if not self.is_finished:
            yield lambda: self.context.cache.get(("warm_up", self.context.backends), self._warm_up_nlu)
            yield from self._activity.get_prefetch_tasks()

    def get_view(self) -> ActivityView:
        """Return the display state of the activity."""
        return self._activity.get_view()

    def _select_response(self, utterance: str, nlu_result: NluResult, render: TemplateRenderer) -> Turn:
        """Return the turn for a concern or an exit, or else delegate `utterance` to the activity."""
        if nlu_result.is_concern:
            contact = self.context.contact
            contact_text = render("care.contact", contact=contact) if contact else None
            advice = render("care.again" if self._has_given_advice else "care.words")
            return Turn.raise_concern(join_sentences(advice, contact_text, render("care.pause")))
        if self.is_finished:
            return Turn.leave_lesson(render("end.over"))
        if nlu_result.intent == Intent.QUIT:
            return Turn.leave_lesson(render("end.leave"))
        if request := self._rewording.parse_request(utterance, nlu_result):
            return self._rewording.handle_request(request, render)
        return self._activity.handle_utterance(utterance, nlu_result, render)

    def _reply_while_paused(self, utterance: str, render: TemplateRenderer) -> Turn:
        """Return a private turn. No model classifies `utterance`: only an explicit request ends the pause."""
        if not _RETURN_REQUEST_PATTERN.fullmatch(utterance.lower().rstrip(".! ")):
            text = render("care.noted" if utterance else "care.still_paused")
            return Turn.continue_pause(text, line=utterance, act=Act.STATEMENT, intent=Intent.FEELING)
        if self.is_finished:
            turn = Turn(Move.RETURN, TurnType.END, render("end.over"))
        else:
            turn = self._activity.repeat_prompt(render("care.back"), render)
        return replace(turn, move=Move.RETURN, line=utterance, act=Act.OTHER, intent=Intent.RETURN_TO_LESSON)

    def _warm_up_nlu(self) -> None:
        """Parse a dummy utterance, whose misspelling also loads the spelling corrector."""
        question = Question("Where?", ("at home",))
        parse_utterance("somewere else", question, self.context.passage, self.context.backends.nlu)

    def _create_renderer(self) -> TemplateRenderer:
        """Return a renderer whose template variant rotates with the turn count."""
        return TemplateRenderer(self.context.seed + self._turn_count)

    def _parse_input(self, raw_utterance: str, utterance: str) -> NluResult:
        """Return the NLU result for a slash command or free text.

        `utterance` is `raw_utterance` after truncation and sanitization. The NLU pipeline receives
        `raw_utterance`, because it detects pasted text by length.
        """
        if self.is_finished:
            question = Question("Is there anything else?")
            partial_answer = ""
        else:
            question, partial_answer = self._activity.get_pending_question()
        passage = self.context.passage
        backend = self.context.backends.nlu
        command, _, argument = utterance.lower().partition(" ")
        is_command = command.startswith("/") and command[1:].isalpha()
        if not is_command:
            overrides = self.context.overrides
            return parse_utterance(raw_utterance, question, passage, backend, partial_answer, overrides)
        if len(argument.split()) >= _MIN_CONCERN_WORDS:
            argument_result = parse_utterance(argument, question, passage, backend)
            if argument_result.is_concern:
                return argument_result
        return NluResult(_INTENT_BY_COMMAND.get(command, Intent.UNKNOWN_COMMAND))
