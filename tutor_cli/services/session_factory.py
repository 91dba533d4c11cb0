"""Creation of a session for a new or resumed attempt."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.manager import check_activity
from tutor_cli.dialogue.self_explanation import find_weakest_strategy
from tutor_cli.domain.enums import ActivityType
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.generation.backend import Backends
from tutor_cli.services.session import Session, TurnSink
from tutor_cli.storage.attempts import is_attempt_paused, resume_attempt, save_turn
from tutor_cli.storage.chat_setting import is_chat_enabled
from tutor_cli.storage.checkups import load_latest_checkup_turns
from tutor_cli.storage.concern_spool import reserve_spool
from tutor_cli.storage.concerns import drain_spool
from tutor_cli.storage.contact import read_contact
from tutor_cli.storage.lessons import set_current_lesson
from tutor_cli.storage.students import get_or_create_student
from tutor_cli.storage.teacher_feedback import load_overrides
from tutor_cli.storage.transcript import append_transcript_turn, read_replaceable_turns, write_transcript
from tutor_cli.timestamps import get_timestamp

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SessionOptions:
    """The user's options for `start_session`."""

    student: str | None = None  # the student's name; None if unspecified
    activity: str = ActivityType.QUESTIONS  # user input, which `start_session` validates
    seed: int = 0
    fresh: bool = False  # create a new attempt even if one can be resumed
    save: Path | None = None  # the transcript path
    practice: tuple[Question, ...] = ()  # replaces the lesson's questions
    lesson_path: Path | None = None
    # Raises unless previous turns may be written to `save`.
    authorize_export: Callable[[], object] | None = None


def start_session(lesson: Lesson, options: SessionOptions, backends: Backends) -> Session:
    """Return a session that resumes the student's unfinished attempt at `lesson`, or starts a new one."""
    if options.practice:
        activity = ActivityType.PRACTICE
    else:
        check_activity(options.activity, lesson)
        activity = ActivityType(options.activity)
    student = get_or_create_student(options.student or "")
    if not options.practice:
        set_current_lesson(lesson, options.lesson_path)
    reserve_spool()
    drain_spool()
    attempt, previous_turns = _resume_or_create_attempt(student.id, lesson, activity, options, backends)
    logger.info("Starting the %s activity after %d stored turns", activity, len(previous_turns))
    overrides = load_overrides(attempt.lesson, student.reading_level_group)
    context = DialogueContext(
        attempt.effective_lesson,
        attempt.seed,
        backends,
        read_contact(),
        overrides=overrides,
        # A resumed attempt can hold an earlier version of `lesson`.
        is_chat_enabled=lesson.chat and is_chat_enabled(),
        focus_strategy=attempt.focus_strategy,
    )
    sinks: list[TurnSink] = [partial(save_turn, attempt)]
    session = Session(attempt, context, previous_turns, sinks)
    session.dialogue.is_paused = is_attempt_paused(attempt.id)
    if options.save:
        # The transcript is written first, so that its failure leaves the database unchanged.
        sinks.insert(
            0, _create_transcript_sink(options.save, attempt, previous_turns, options.authorize_export)
        )
    return session


def _resume_or_create_attempt(
    student_id: str, lesson: Lesson, activity: ActivityType, options: SessionOptions, backends: Backends
) -> tuple[Attempt, list[Turn]]:
    """Return the attempt to run and its stored turns."""
    can_resume = not options.fresh and not options.practice
    if can_resume and (resumed := resume_attempt(student_id, lesson, activity)):
        return resumed
    focus_strategy = None
    if activity == ActivityType.EXPLAIN:
        focus_strategy = find_weakest_strategy(load_latest_checkup_turns(student_id))
    attempt = Attempt(
        id=str(uuid.uuid4()),
        student=student_id,
        lesson=lesson,
        activity=activity,
        seed=options.seed,
        models=backends.fingerprint,
        started=get_timestamp(),
        practice=options.practice,
        focus_strategy=focus_strategy,
    )
    return attempt, []


def _create_transcript_sink(
    path: Path, attempt: Attempt, previous_turns: list[Turn], authorize_export: Callable[[], object] | None
) -> TurnSink:
    """Write `previous_turns` to `path`, and return a sink that appends to it.

    `authorize_export` is called first if that would disclose an utterance that `path` does not already contain.
    """
    saved_turns = read_replaceable_turns(path, attempt)
    if authorize_export and any(turn.line and turn not in saved_turns for turn in previous_turns):
        authorize_export()
    write_transcript(path, attempt, previous_turns)
    return lambda _, turn: append_transcript_turn(path, turn)
