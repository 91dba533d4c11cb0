"""The current verdict of a stored answer, after rulings and changes to its question's key."""

import json
import re
import sqlite3
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from tutor_cli.domain.answer_digest import compute_answer_digest
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.enums import Verdict
from tutor_cli.domain.lesson import Question
from tutor_cli.storage.lessons import load_lesson_version, load_questions_by_slot

_CREDITED_VERDICTS = (Verdict.CORRECT, Verdict.PARTIAL)
_LEADING_ARTICLE = re.compile(r"^(?:an?|the) (?=\S)", re.IGNORECASE)


class CurrentVerdict(NamedTuple):
    """A verdict, and the reason if it can differ from the stored one."""

    verdict: str | None
    is_ruling: bool = False
    is_key_changed: bool = False  # the answer was credited under a key that has since been corrected


@cache
def get_key_digests(question: Question) -> frozenset[str]:
    """Return the digests of the accepted answers, with and without a leading article."""
    answers = list(parse_answer_key(question).accepted)
    if not question.options:
        bare_answers = [_LEADING_ARTICLE.sub("", answer) for answer in answers]
        answers += [article + answer for answer in bare_answers for article in ("", "a ", "an ", "the ")]
    return frozenset(map(compute_answer_digest, answers))


def _is_key_retained(old_answers: Collection[str], question: Question) -> bool:
    """Return whether `question` still accepts everything that `old_answers` did."""
    if question.answer_mode == AnswerMode.ORDER:
        return not old_answers or tuple(old_answers) == question.answers
    if question.answer_mode == AnswerMode.ALL:
        return not old_answers or set(old_answers) == set(question.answers)
    if set(old_answers) <= set(question.answers):
        return True
    old_key = parse_answer_key(Question(question.text, tuple(old_answers), question.options))
    return {compute_answer_digest(answer) for answer in old_key.accepted} <= get_key_digests(question)


class VerdictIndex:
    """An index of question slots, valid rulings and corrected keys."""

    def __init__(self, db: sqlite3.Connection) -> None:
        slot_rows = db.execute("SELECT series, id, slot FROM questions")
        self.slots: dict[tuple[str, str], str] = {
            (series_id, question_id): slot for series_id, question_id, slot in slot_rows
        }
        self.questions = load_questions_by_slot(db)
        self.rulings: dict[tuple[str, str, str], str] = {}  # by series id, slot and answer digest
        self._corrected_questions: set[tuple[str, str]] = set()  # (version id, question id)
        self._edited_series: set[str] = set()
        self._load_rulings(db)
        self._load_corrections(db)

    def _load_rulings(self, db: sqlite3.Connection) -> None:
        """Load the rulings, except those that reject an exact key or gave credit under a key since corrected."""
        query = "SELECT series, slot, said, verdict, answers FROM rulings"
        for series_id, slot, digest, verdict, serialized_answers in db.execute(query):
            if question := self.questions.get(series_id, {}).get(slot):
                contradicts_key = verdict != Verdict.CORRECT and digest in get_key_digests(question)
                is_stale = verdict in _CREDITED_VERDICTS and not _is_key_retained(
                    json.loads(serialized_answers), question
                )
                if not contradicts_key and not is_stale:
                    self.rulings[series_id, slot, digest] = verdict

    def _load_corrections(self, db: sqlite3.Connection) -> None:
        """Record each question of an old version whose accepted answers the current key does not retain."""
        query = (
            "SELECT id, series FROM lessons "
            "WHERE series IN (SELECT series FROM lessons GROUP BY series HAVING count(*) > 1)"
        )
        for version_id, series_id in db.execute(query).fetchall():
            self._edited_series.add(series_id)
            for old_question in load_lesson_version(db, version_id).questions:
                question = self._get_question(series_id, old_question.id)
                if question and not _is_key_retained(old_question.answers, question):
                    self._corrected_questions.add((version_id, old_question.id))

    def get_slot(self, series_id: str, question_id: str) -> str:
        """Return the slot of `question_id`, or the id itself if the question is not registered."""
        return self.slots.get((series_id, question_id), question_id)

    def _get_question(self, series_id: str, question_id: str) -> Question | None:
        return self.questions.get(series_id, {}).get(self.get_slot(series_id, question_id))

    def get_verdict(
        self, series_id: str, version_id: str, question_id: str, digest: str, stored_verdict: str | None
    ) -> CurrentVerdict:
        """Return the current verdict of the answer `digest`, which was graded `stored_verdict` in `version_id`."""
        if ruling := self.rulings.get((series_id, self.get_slot(series_id, question_id), digest)):
            return CurrentVerdict(ruling, is_ruling=True)
        if (
            stored_verdict
            and series_id in self._edited_series
            and (question := self._get_question(series_id, question_id))
        ):
            if digest in get_key_digests(question):
                return CurrentVerdict(Verdict.CORRECT)
            if (
                stored_verdict in _CREDITED_VERDICTS
                and (version_id, question_id) in self._corrected_questions
            ):
                is_wrong_option = digest in map(compute_answer_digest, question.options)
                verdict = Verdict.INCORRECT if is_wrong_option else Verdict.UNSURE
                return CurrentVerdict(verdict, is_key_changed=True)
        return CurrentVerdict(stored_verdict)
