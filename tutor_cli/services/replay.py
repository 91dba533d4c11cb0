"""Replay of saved utterances through the current dialogue manager. Nothing is stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.manager import check_activity
from tutor_cli.domain.enums import ActivityType, Move
from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.errors import StorageError, TutorError
from tutor_cli.file_io import read_text
from tutor_cli.generation.backend import Backends
from tutor_cli.services.session import Session
from tutor_cli.storage.transcript import parse_transcript
from tutor_cli.timestamps import get_timestamp

_COMPARED_TURN_FIELDS = ("verdict", "type", "question")
_ACTIVITIES_WITH_BLANK_INPUT = (ActivityType.EXPLAIN, ActivityType.CHECKUP)


@dataclass(frozen=True)
class ReplayScript:
    """The utterances to replay, with their attempt and the expected turns."""

    attempt: Attempt
    utterances: list[str]  # the utterances
    saved_turns: list[Turn]  # the opening turn, then one per utterance; empty for a plain text file

    def create_session(self, backends: Backends) -> Session:
        """Return a session that stores nothing and reuses the saved generated questions and chat positions."""
        question_turns = (turn for turn in self.saved_turns if turn.move == Move.ASK)
        drafts = {index: turn.drafted for index, turn in enumerate(question_turns) if turn.drafted}
        context = DialogueContext(
            self.attempt.effective_lesson,
            self.attempt.seed,
            backends,
            drafts=drafts,
            chat_indexes=self._find_chat_indexes(),
            focus_strategy=self.attempt.focus_strategy,
        )
        return Session(self.attempt, context)

    def _find_chat_indexes(self) -> frozenset[int] | None:
        """Return the indexes of the questions that a saved chat follows, or None if no turns are saved."""
        if not self.saved_turns:
            return None
        chat_indexes = set()
        question_index = 0
        for turn in self.saved_turns:
            if turn.move == Move.CHAT:
                chat_indexes.add(question_index)
            elif turn.question:
                question_index = turn.question - 1
        return frozenset(chat_indexes)

    def find_differences(self, turns: list[Turn]) -> Iterator[str]:
        """Yield a message for each compared field in which `turns` differ from the saved turns."""
        for index, (expected_turn, actual_turn) in enumerate(zip(self.saved_turns, turns, strict=False)):
            location = f"Line {index} (“{expected_turn.line}”)" if index else "The opening"
            for field_name in _COMPARED_TURN_FIELDS:
                expected = getattr(expected_turn, field_name)
                actual = getattr(actual_turn, field_name)
                if expected != actual:
                    yield f"{location}: {field_name} was {expected}, and is now {actual}."


def read_script(path: Path, lesson: Lesson | None, activity: str = ActivityType.QUESTIONS) -> ReplayScript:
    """Read `path` as a transcript, or as a text file of utterances for `activity` in `lesson`."""
    text = read_text(path)
    if text.lstrip().startswith("{") or path.suffix.lower() in (".json", ".jsonl"):
        script = _parse_transcript_script(text, path, lesson)
    elif lesson:
        script = _parse_text_script(text, lesson, activity)
    else:
        raise TutorError(
            f"{path} is not a saved transcript: to replay it as a list of lines, add --lesson LESSON."
        )
    if not any(map(str.strip, script.attempt.lesson.paragraphs)):
        raise StorageError(f"{path} is damaged: its lesson has no passage.")
    return script


def _parse_transcript_script(text: str, path: Path, lesson: Lesson | None) -> ReplayScript:
    """Return the script of the transcript `text`. If given, `lesson` replaces the transcript's lesson."""
    attempt, turns = parse_transcript(text, path)
    attempt = replace(attempt, lesson=lesson or attempt.lesson)
    if not attempt.practice:
        check_activity(attempt.activity, attempt.lesson)
    saved_turns = [turn for turn in turns if turn.move != Move.RESUME]
    utterances = [turn.line for turn in saved_turns if turn.line is not None]
    return ReplayScript(attempt, utterances, saved_turns)


def _parse_text_script(text: str, lesson: Lesson, activity: str) -> ReplayScript:
    """Return a script with one utterance per line of `text`."""
    check_activity(activity, lesson)
    utterances = [
        line for line in text.splitlines() if line.strip() or activity in _ACTIVITIES_WITH_BLANK_INPUT
    ]
    attempt = Attempt(
        id="",
        student="",
        lesson=lesson,
        activity=ActivityType(activity),
        seed=0,
        models=None,
        started=get_timestamp(),
    )
    return ReplayScript(attempt, utterances, [])
