"""Storage of a teacher's rulings, dialogue act labels and feedback ratings."""

import json
import logging
import sqlite3
from collections.abc import Iterator, Sequence

from tutor_cli.domain.answer_digest import compute_answer_digest
from tutor_cli.domain.enums import Act, ActivityType, Verdict
from tutor_cli.domain.lesson import AnswerExample, Lesson
from tutor_cli.domain.lesson_factory import EXAMPLE_VERDICTS, MAX_EXAMPLES
from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.turn import FeedbackCandidates, Turn
from tutor_cli.nlu.feedback_policy import FeedbackPolicy, RatedCandidates, fit_feedback_policy
from tutor_cli.nlu.teacher_overrides import TeacherOverrides
from tutor_cli.storage.database import get_database_path, get_setting, open_transaction, set_setting
from tutor_cli.storage.lessons import load_questions_by_slot, match_series
from tutor_cli.storage.review_queries import UnlabelledUtterance
from tutor_cli.storage.students import ReadingLevelGroup
from tutor_cli.storage.verdict_index import VerdictIndex

logger = logging.getLogger(__name__)

# The name of the setting that stores the policy for each kind of brainstorm feedback.
_POLICY_SETTINGS = {"comment": "comment preference", "nudge": "nudge preference"}


def load_overrides(
    lesson: Lesson | None = None, group: ReadingLevelGroup = ReadingLevelGroup.UNRATED
) -> TeacherOverrides:
    """Return the rulings for `lesson` (all lessons if None), the act labels for `group`, and the policies."""
    if not get_database_path().exists():
        return TeacherOverrides()
    with open_transaction(read_only=True) as db:
        verdict_index = VerdictIndex(db)
        lesson_series_id = match_series(db, lesson) if lesson else None
        rulings = {}
        ruled_series_ids = set()
        for (series_id, slot, digest), verdict in verdict_index.rulings.items():
            if not lesson or series_id == lesson_series_id:
                question = verdict_index.questions[series_id][slot]
                rulings[question.text, question.answers, digest] = Verdict(verdict)
                ruled_series_ids.add(series_id)
        answer_examples = _load_answer_examples(db, verdict_index, ruled_series_ids)
        query = "SELECT line, act FROM examples WHERE readers = ? AND act IS NOT NULL ORDER BY rowid DESC"
        examples = [(utterance, Act(act)) for utterance, act in db.execute(query, (group,))]
        policies = {
            kind: from_json(FeedbackPolicy, serialized_policy)
            for kind, setting_name in _POLICY_SETTINGS.items()
            if (serialized_policy := get_setting(db, setting_name))
        }
    logger.debug(
        "Loaded %d rulings, %d act labels and %d policies", len(rulings), len(examples), len(policies)
    )
    return TeacherOverrides(rulings, examples, policies, answer_examples)


def _load_answer_examples(
    db: sqlite3.Connection, verdict_index: VerdictIndex, series_ids: set[str]
) -> dict[tuple[str, tuple[str, ...]], tuple[AnswerExample, ...]]:
    """Return the marked answers in `series_ids` by question text and key: the latest `MAX_EXAMPLES` of each.

    The text comes from the turns, because a ruling stores only a digest and outlives a deleted student.
    """
    if not series_ids:
        return {}
    query = (
        "SELECT series, about, said, json_extract(turn, '$.line') FROM lessons "
        "JOIN attempts ON attempts.lesson = lessons.id JOIN turns ON turns.attempt = attempts.id "
        "WHERE series IN (SELECT value FROM json_each(?)) AND about IS NOT NULL "
        "AND said IN (SELECT said FROM rulings) ORDER BY turns.rowid"
    )
    examples: dict[tuple[str, tuple[str, ...]], dict[str, AnswerExample]] = {}
    for series_id, question_id, digest, utterance in db.execute(query, (json.dumps(list(series_ids)),)):
        slot = verdict_index.get_slot(series_id, question_id)
        verdict = EXAMPLE_VERDICTS.get(verdict_index.rulings.get((series_id, slot, digest), ""))
        # A turn that selected an option has the digest of the option, not of the utterance.
        if verdict is None or compute_answer_digest(utterance) != digest:
            continue
        question = verdict_index.questions[series_id][slot]
        if not question.options:
            examples_by_digest = examples.setdefault((question.text, question.answers), {})
            examples_by_digest[digest] = AnswerExample(utterance, verdict)
    return {key: tuple(by_digest.values())[-MAX_EXAMPLES:] for key, by_digest in examples.items()}


def save_ruling(series_id: str, slot: str, answer_digest: str, verdict: Verdict | None) -> None:
    """Store `verdict` as the ruling on `answer_digest`, or delete the ruling if it is None."""
    key = series_id, slot, answer_digest
    with open_transaction() as db:
        db.execute("DELETE FROM rulings WHERE (series, slot, said) = (?, ?, ?)", key)
        if verdict:
            serialized_answers = json.dumps(load_questions_by_slot(db)[series_id][slot].answers)
            db.execute(
                "INSERT INTO rulings (series, slot, said, verdict, answers) VALUES (?, ?, ?, ?, ?)",
                (*key, verdict, serialized_answers),
            )


def save_act_label(group: ReadingLevelGroup, cluster: Sequence[UnlabelledUtterance], act: Act | None) -> None:
    """Mark all of `cluster` as reviewed for `group`, and label its first member, the medoid, with `act`."""
    rows = [
        (member.student_id, member.utterance, group, act if index == 0 else None)
        for index, member in enumerate(cluster)
    ]
    with open_transaction() as db:
        db.executemany(
            "INSERT OR REPLACE INTO examples (student, line, readers, act) VALUES (?, ?, ?, ?)", rows
        )


def delete_act_label(group: ReadingLevelGroup, cluster: Sequence[UnlabelledUtterance]) -> None:
    """Delete the rows that `save_act_label` stored for `group` and `cluster`."""
    keys = [(group, member.utterance) for member in cluster]
    with open_transaction() as db:
        db.executemany("DELETE FROM examples WHERE (readers, line) = (?, ?)", keys)


def save_rating(attempt_id: str, turn_number: int, message: str, is_acceptable: bool | None) -> None:
    """Store the rating of `message`, or delete it if `is_acceptable` is None, and refit the policies."""
    key = attempt_id, turn_number, message
    with open_transaction() as db:
        db.execute("DELETE FROM ratings WHERE (attempt, number, message) = (?, ?, ?)", key)
        if is_acceptable is not None:
            db.execute(
                "INSERT INTO ratings (attempt, number, message, acceptable) VALUES (?, ?, ?, ?)",
                (*key, is_acceptable),
            )
        for kind, samples in _load_rated_candidates(db).items():
            set_setting(db, _POLICY_SETTINGS[kind], to_json(fit_feedback_policy(samples)))


def load_ratings(db: sqlite3.Connection) -> dict[tuple[str, int, str], bool]:
    """Return whether each rated message is acceptable, keyed by attempt id, turn number and message."""
    rows = db.execute("SELECT attempt, number, message, acceptable FROM ratings")
    return {
        (attempt_id, turn_number, message): bool(is_acceptable)
        for attempt_id, turn_number, message, is_acceptable in rows
    }


def iter_feedback_candidates(db: sqlite3.Connection) -> Iterator[tuple[str, int, Turn, FeedbackCandidates]]:
    """Yield (attempt id, turn number, turn, candidates) for each brainstorm turn whose candidates differ.

    Attempts are in descending order of creation.
    """
    query = (
        "SELECT turns.attempt, number, turn FROM attempts JOIN turns ON turns.attempt = attempts.id "
        "WHERE activity = ? ORDER BY attempts.rowid DESC, number"
    )
    for attempt_id, turn_number, serialized_turn in db.execute(query, (ActivityType.BRAINSTORM,)).fetchall():
        turn = from_json(Turn, serialized_turn)
        for candidates in turn.offers:
            if candidates.hierarchy != candidates.flat:
                yield attempt_id, turn_number, turn, candidates


def _load_rated_candidates(db: sqlite3.Connection) -> dict[str, list[RatedCandidates]]:
    """Return the candidate pairs in which both messages are rated, keyed by feedback kind."""
    ratings = load_ratings(db)
    samples: dict[str, list[RatedCandidates]] = {kind: [] for kind in _POLICY_SETTINGS}
    for attempt_id, turn_number, _, candidates in iter_feedback_candidates(db):
        hierarchy_rating = ratings.get((attempt_id, turn_number, candidates.hierarchy))
        flat_rating = ratings.get((attempt_id, turn_number, candidates.flat))
        if hierarchy_rating is not None and flat_rating is not None:
            samples[candidates.kind].append((candidates, hierarchy_rating, flat_rating))
    return samples
