"""Matching of lessons and questions across edits."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from tutor_cli.domain.lesson import Lesson, Question

OPENING_CHARACTERS = 2000  # length of the passage prefix that is compared
_MIN_TYPO_CHARACTERS = 4
# Similarities are percentages.
_PASSAGE_SIMILARITY_THRESHOLD = 85
_SAME_KEY_SIMILARITY_THRESHOLD = 80
_CHANGED_KEY_SIMILARITY_THRESHOLD = 96


def has_similar_prefix(first_passage: str, second_passage: str) -> bool:
    """Return whether the first `OPENING_CHARACTERS` characters of two passages are nearly equal."""
    similarity = fuzz.ratio(
        first_passage[:OPENING_CHARACTERS],
        second_passage[:OPENING_CHARACTERS],
        score_cutoff=_PASSAGE_SIMILARITY_THRESHOLD,
    )
    return similarity > 0


def align_questions(old: Sequence[Question], new: Sequence[Question]) -> dict[str, Question]:
    """Return a one-to-one mapping from the ids of `old` questions to their revisions in `new`.

    Questions are matched by id first, and then greedily by similarity.
    """
    unmatched_by_id = {question.id: question for question in new}
    revisions = {
        question.id: unmatched_by_id.pop(question.id) for question in old if question.id in unmatched_by_id
    }
    scored_pairs = [
        (score, old_question.id, new_question.id)
        for old_question in old
        if old_question.id not in revisions
        for new_question in unmatched_by_id.values()
        if (score := _score_revision(old_question, new_question)) is not None
    ]
    for _, old_id, new_id in sorted(scored_pairs, reverse=True):
        if old_id not in revisions and new_id in unmatched_by_id:
            revisions[old_id] = unmatched_by_id.pop(new_id)
    return revisions


def _score_revision(old: Question, new: Question) -> float | None:
    """Return the similarity of the text and options of two questions, or None below the text threshold."""
    text_similarity = fuzz.ratio(old.text, new.text)
    has_same_key = old.answers == new.answers
    threshold = _SAME_KEY_SIMILARITY_THRESHOLD if has_same_key else _CHANGED_KEY_SIMILARITY_THRESHOLD
    if text_similarity < threshold:
        return None
    return text_similarity + fuzz.token_sort_ratio(" ".join(old.options), " ".join(new.options))


def is_same_lesson(old: Lesson, new: Lesson, *, is_same_file: bool | None = None) -> bool:
    """Return whether `new` is an edit of `old`, as opposed to another set of questions on the passage.

    `is_same_file` is None if either lesson's file is unknown or no longer exists.
    """
    if not has_similar_prefix(old.passage, new.passage):
        return False
    shared_count = len(align_questions(old.questions, new.questions))
    shorter_count = min(len(old.questions), len(new.questions))
    has_same_questions = shared_count == len(old.questions) == len(new.questions)
    shares_most_questions = shorter_count == 0 or 2 * shared_count > shorter_count
    has_same_title = _is_same_title(old.title, new.title)
    if is_same_file:
        return has_same_title or shares_most_questions
    if has_same_questions:
        return has_same_title or old.passage == new.passage
    return is_same_file is None and has_same_title and shares_most_questions


def _is_same_title(old_title: str, new_title: str) -> bool:
    """Return whether two titles are equal, ignoring case, punctuation and typos."""
    old_words = re.findall(r"\w+", old_title.casefold())
    new_words = re.findall(r"\w+", new_title.casefold())
    return len(old_words) == len(new_words) and all(
        old_word == new_word or _is_typo(old_word, new_word)
        for old_word, new_word in zip(old_words, new_words, strict=True)
    )


def _is_typo(old_word: str, new_word: str) -> bool:
    """Return whether two words differ by one edit and are not labels, as in "Set B" or "Week 2"."""
    return (
        old_word.isalpha()
        and min(len(old_word), len(new_word)) >= _MIN_TYPO_CHARACTERS
        and OSA.distance(old_word, new_word) == 1
    )


def revise_attempt_lesson(old: Lesson, new: Lesson, closed_count: int) -> Lesson | None:
    """Return `new`, reordered to continue an attempt that has closed `closed_count` questions of `old`.

    Closed questions are kept unchanged, and the pending question is revised only if its options are the
    same. Return None if the attempt cannot continue: the lessons differ, and one uses generated questions.
    """
    if not old.questions or not new.questions:
        return old if old.passage == new.passage and old.questions == new.questions else None
    revisions = align_questions(old.questions, new.questions)
    asked = list(old.questions[: closed_count + 1])
    asked_ids = {revisions[question.id].id for question in asked if question.id in revisions}
    if closed_count < len(asked):
        pending = asked[closed_count]
        revision = revisions.get(pending.id)
        if revision and revision.options == pending.options:
            asked[closed_count] = revision
    remaining = [question for question in new.questions if question.id not in asked_ids]
    return replace(new, questions=(*asked, *remaining))
