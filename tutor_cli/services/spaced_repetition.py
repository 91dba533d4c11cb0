"""FSRS scheduling of missed questions and looked-up words."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from fsrs import Card, Rating, Scheduler

from tutor_cli.domain.enums import Intent
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.domain.serialization import from_json
from tutor_cli.domain.turn import Turn
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.lessons import load_current_lesson
from tutor_cli.storage.question_status import AttemptSummary, QuestionStatus, apply_attempt, list_attempts
from tutor_cli.storage.verdict_index import VerdictIndex

MAX_CARDS = 5
# Only an unaided answer counts as recall.
_RATINGS_BY_STATUS = {
    QuestionStatus.ALONE: Rating.Good,
    QuestionStatus.WITH_HINTS: Rating.Again,
    QuestionStatus.SHOWN: Rating.Again,
    QuestionStatus.INCORRECT: Rating.Again,
}
# Without learning steps, the minimum interval is one day.
_SCHEDULER = Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False)


@dataclass(frozen=True)
class DueCards:
    """The questions of one lesson that are due for practice."""

    lesson: Lesson
    questions: tuple[Question, ...]


class _CardKey(NamedTuple):
    series_id: str
    slot: str


class _ReviewEvent(NamedTuple):
    key: _CardKey
    rating: Rating
    timestamp: str


def get_due_cards(student_id: str, now: datetime) -> DueCards | None:
    """Return the cards due by the local date of `now`, from the lesson that has the earliest due card."""
    with open_transaction(read_only=True) as db:
        attempts = list_attempts(db, student_id)
        if not attempts:
            return None
        verdict_index = VerdictIndex(db)
        cards: dict[_CardKey, Card] = {}
        for attempt in attempts:
            for event in _iter_review_events(db, attempt, verdict_index):
                _apply_review_event(cards, event)
        today = now.astimezone().date()
        due_keys = [key for key, card in cards.items() if card.due.astimezone().date() <= today]
        if not due_keys:
            return None
        due_keys.sort(key=lambda key: cards[key].due)
        series_id = due_keys[0].series_id
        questions = [
            verdict_index.questions[series_id][key.slot] for key in due_keys if key.series_id == series_id
        ]
        return DueCards(load_current_lesson(db, series_id), tuple(questions[:MAX_CARDS]))


def _iter_review_events(
    db: sqlite3.Connection, attempt: AttemptSummary, verdict_index: VerdictIndex
) -> Iterator[_ReviewEvent]:
    """Yield an event for each word lookup and graded question in `attempt`.

    Each lookup also adds a vocabulary question to `verdict_index`, so that later answers to it are rated.
    """
    series_id = attempt.series_id
    questions = verdict_index.questions.setdefault(series_id, {})
    lookup_query = "SELECT turn FROM turns WHERE attempt = ? AND intent = ?"
    for (serialized_turn,) in db.execute(lookup_query, (attempt.id, Intent.DEFINE_WORD)).fetchall():
        turn = from_json(Turn, serialized_turn)
        if turn.looked_up:
            question = _build_vocabulary_question(*turn.looked_up)
            questions[question.id] = question
            yield _ReviewEvent(_CardKey(series_id, question.id), Rating.Again, turn.at)
    timestamp_query = (
        "SELECT about, max(at) FROM turns WHERE attempt = ? AND about IS NOT NULL GROUP BY about"
    )
    timestamps_by_slot = {
        verdict_index.get_slot(series_id, question_id): timestamp
        for question_id, timestamp in db.execute(timestamp_query, (attempt.id,))
    }
    for slot, history in apply_attempt(db, attempt, verdict_index, {}).items():
        if history.status in _RATINGS_BY_STATUS and slot in questions:
            yield _ReviewEvent(
                _CardKey(series_id, slot), _RATINGS_BY_STATUS[history.status], timestamps_by_slot[slot]
            )


def _apply_review_event(cards: dict[_CardKey, Card], event: _ReviewEvent) -> None:
    """Reschedule the card of `event` in `cards`. Only a failed review creates a card."""
    if event.key not in cards and event.rating == Rating.Good:
        return
    card = cards.get(event.key) or Card(card_id=0)
    reviewed_at = datetime.fromisoformat(event.timestamp)
    if card.last_review:
        reviewed_at = max(reviewed_at, card.last_review)  # the system clock is not monotonic
    cards[event.key], _ = _SCHEDULER.review_card(card, event.rating, reviewed_at)


def _build_vocabulary_question(word: str, definition: str) -> Question:
    return Question(
        f"Which word in the text means “{definition}”?", (word,), skill="vocabulary", id=f"word {word}"
    )
