"""Queries for the stored answers and utterances that a teacher has not yet reviewed."""

import sqlite3
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from tutor_cli.domain.enums import Intent, Verdict
from tutor_cli.storage.students import MAX_LOW_SELF_RATING, ReadingLevelGroup, get_reading_level_group
from tutor_cli.storage.verdict_index import VerdictIndex

_MAX_UTTERANCES_PER_GROUP = 600
_MIN_UTTERANCE_CHARACTERS = 2
_MAX_UTTERANCE_CHARACTERS = 200
_ANSWER_INTENTS = (Intent.ANSWER, Intent.PASTED, Intent.ECHO, Intent.MULTIPLE_ANSWERS)


class ReviewReason(StrEnum):
    """The reason that an answer needs a ruling, in descending order of priority."""

    DISPUTED = "disputed"
    KEY_CHANGED = "key changed"
    UNSURE = "unsure"
    INCORRECT = "incorrect"


@dataclass
class ReviewCandidate:
    """The answers to one question that share a digest and have no ruling."""

    series_id: str
    slot: str
    answer_digest: str
    utterance: str  # of the first occurrence
    verdict: str  # as stored for the first occurrence
    reason: ReviewReason
    occurrence_count: int = 0


class UnlabelledUtterance(NamedTuple):
    """An utterance that has no dialogue act label from a teacher."""

    student_id: str  # any one of the students who typed it
    utterance: str
    occurrence_count: int


def list_review_candidates(db: sqlite3.Connection) -> list[ReviewCandidate]:
    """Return the answers that are not graded correct and have no ruling, most frequent first.

    A protest marks the latest such answer in its attempt as disputed.
    """
    verdict_index = VerdictIndex(db)
    candidates: dict[tuple[str, str, str], ReviewCandidate] = {}
    query = (
        "SELECT turns.attempt, series, lessons.id, about, said, line, verdict, intent FROM turns "
        "JOIN attempts ON attempts.id = turns.attempt JOIN lessons ON lessons.id = attempts.lesson "
        "WHERE verdict IS NOT NULL AND about IS NOT NULL OR intent = ? ORDER BY turns.attempt, number"
    )
    for _, attempt_rows in groupby(db.execute(query, (Intent.PROTEST,)), itemgetter(0)):
        latest_candidate: ReviewCandidate | None = None
        for _, series_id, version_id, question_id, digest, utterance, verdict, intent in attempt_rows:
            if intent == Intent.PROTEST and latest_candidate:
                latest_candidate.reason = ReviewReason.DISPUTED
                continue
            current = verdict_index.get_verdict(series_id, version_id, question_id, digest, verdict)
            if current.verdict in (None, Verdict.CORRECT):
                continue
            slot = verdict_index.slots.get((series_id, question_id))
            if not slot or current.is_ruling:
                latest_candidate = None
                continue
            key = series_id, slot, digest
            reason = ReviewReason.UNSURE if verdict == Verdict.UNSURE else ReviewReason.INCORRECT
            latest_candidate = candidates.setdefault(key, ReviewCandidate(*key, utterance, verdict, reason))
            latest_candidate.occurrence_count += 1
            if current.is_key_changed:
                latest_candidate.reason = ReviewReason.KEY_CHANGED
    return sorted(candidates.values(), key=lambda candidate: candidate.occurrence_count, reverse=True)


def list_unlabelled_utterances(db: sqlite3.Connection) -> dict[ReadingLevelGroup, list[UnlabelledUtterance]]:
    """Return the unreviewed utterances that are neither answers nor commands, by group, most frequent first."""
    reviewed_keys = set(db.execute("SELECT readers, line FROM examples"))
    intent_placeholders = ", ".join("?" for _ in _ANSWER_INTENTS)
    query = (
        "SELECT reader, student, line, count(*) FROM turns JOIN attempts ON attempts.id = turns.attempt "
        "JOIN students ON students.id = student WHERE length(line) BETWEEN ? AND ? AND line NOT LIKE '/%' "
        f"AND about IS NOT NULL AND intent NOT IN ({intent_placeholders}) "
        "GROUP BY reader > ?, line ORDER BY count(*) DESC, line"
    )
    parameters = (_MIN_UTTERANCE_CHARACTERS, _MAX_UTTERANCE_CHARACTERS, *_ANSWER_INTENTS, MAX_LOW_SELF_RATING)
    utterances: dict[ReadingLevelGroup, list[UnlabelledUtterance]] = {
        group: [] for group in ReadingLevelGroup
    }
    for self_rating, student_id, utterance, occurrence_count in db.execute(query, parameters):
        group = get_reading_level_group(self_rating)
        if (group, utterance) not in reviewed_keys and len(utterances[group]) < _MAX_UTTERANCES_PER_GROUP:
            utterances[group].append(UnlabelledUtterance(student_id, utterance, occurrence_count))
    return utterances
