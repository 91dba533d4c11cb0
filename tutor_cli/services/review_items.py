"""Construction of review items: answers to grade, utterances to label and brainstorm feedback to rate."""

import logging
import random
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import ceil, sqrt
from typing import NamedTuple

from tutor_cli.domain.enums import Act, Verdict
from tutor_cli.domain.key_syntax import parse_literal
from tutor_cli.domain.lesson import Question
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.clustering import cluster_k_medoids, vectorize_utterances
from tutor_cli.services.lesson_files import refresh_edited_lessons
from tutor_cli.storage.attempts import load_attempt
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.lessons import load_questions_by_slot, load_titles
from tutor_cli.storage.review_queries import (
    ReviewCandidate,
    ReviewReason,
    UnlabelledUtterance,
    list_review_candidates,
    list_unlabelled_utterances,
)
from tutor_cli.storage.students import ReadingLevelGroup
from tutor_cli.storage.teacher_feedback import (
    delete_act_label,
    iter_feedback_candidates,
    load_ratings,
    save_act_label,
    save_rating,
    save_ruling,
)

logger = logging.getLogger(__name__)

_MAX_SINGLE_ANSWER_ITEMS = 24
_MAX_ANSWER_CLUSTER_ITEMS = 6
_MAX_ACT_ITEMS_PER_GROUP = 6
_MAX_RATING_ITEMS = 24  # exceeded by one if that completes a pair
_MAX_CLUSTERED_ANSWERS_PER_QUESTION = 200
_MAX_CLUSTERS_PER_QUESTION = 2
_MAX_SIMILAR_ANSWERS = 4
_MAX_SIMILAR_UTTERANCES = 5

_VERDICTS_BY_KEY = {"y": Verdict.CORRECT, "p": Verdict.PARTIAL, "n": Verdict.INCORRECT}
_ACTS_BY_KEY = {
    "1": Act.ANSWER,
    "2": Act.ACKNOWLEDGEMENT,
    "3": Act.STATEMENT,
    "4": Act.QUESTION,
    "5": Act.REQUEST_FEEDBACK,
    "6": Act.CLARIFICATION,
    "7": Act.OTHER,
}
_GROUP_DESCRIPTIONS = {
    ReadingLevelGroup.LOW: "students who rate their reading low",
    ReadingLevelGroup.HIGH: "students who rate their reading high",
    ReadingLevelGroup.UNRATED: "students who have not rated their reading",
}
_REASON_HEADINGS = {
    ReviewReason.DISPUTED: "A student disputed this mark",
    ReviewReason.KEY_CHANGED: "The key has changed since this was accepted",
    ReviewReason.UNSURE: "The tutor was unsure",
    ReviewReason.INCORRECT: "A common wrong answer",
}


class ReviewAction(NamedTuple):
    """A decision that a key is bound to."""

    description: str
    callback: Callable[[], None]  # stores the decision


@dataclass(frozen=True)
class ReviewItem:
    """One prompt for the teacher, with its possible decisions."""

    heading: str
    fields: list[tuple[str, str]]  # (label, value); the label is empty for a complete sentence
    actions: Mapping[str, ReviewAction]  # by key
    undo: Callable[[], None]


def build_review_items(backend: NluBackend) -> list[ReviewItem]:
    """Return the pending items in priority order: rulings, act labels, then feedback ratings."""
    refresh_edited_lessons()
    with open_transaction(read_only=True) as db:
        candidates = list_review_candidates(db)
        utterances_by_group = list_unlabelled_utterances(db)
        questions = load_questions_by_slot(db)
        titles = load_titles(db)
        rating_items = _build_rating_items(db)
    items = []
    for cluster in _select_answer_clusters(candidates, backend):
        medoid = cluster[0]
        question = questions[medoid.series_id][medoid.slot]
        items.append(_build_ruling_item(cluster, question, titles[medoid.series_id]))
    for group, utterances in utterances_by_group.items():
        items += islice(_iter_act_items(group, utterances, backend), _MAX_ACT_ITEMS_PER_GROUP)
    items += rating_items
    logger.debug("Built %d review items from %d candidate answers", len(items), len(candidates))
    return items


def _cluster_utterances[T: (ReviewCandidate, UnlabelledUtterance)](
    members: list[T], backend: NluBackend
) -> list[list[T]]:
    """Cluster `members` by utterance, weighted by occurrence count. Each cluster starts with its medoid."""
    if not members:
        return []
    vectors = vectorize_utterances([member.utterance for member in members], backend)
    cluster_count = ceil(sqrt(len(members)))
    weights = [member.occurrence_count for member in members]
    clusters = cluster_k_medoids(vectors, cluster_count, weights)
    return [[members[index] for index in cluster] for cluster in clusters]


def _select_answer_clusters(
    candidates: list[ReviewCandidate], backend: NluBackend
) -> list[list[ReviewCandidate]]:
    """Return each uncertain answer as a singleton cluster, followed by clusters of frequent incorrect answers."""
    uncertain_answers = [candidate for candidate in candidates if candidate.reason != ReviewReason.INCORRECT]
    uncertain_answers.sort(key=lambda candidate: list(ReviewReason).index(candidate.reason))
    singletons = [[candidate] for candidate in uncertain_answers[:_MAX_SINGLE_ANSWER_ITEMS]]
    return [*singletons, *islice(_iter_incorrect_clusters(candidates, backend), _MAX_ANSWER_CLUSTER_ITEMS)]


def _iter_incorrect_clusters(
    candidates: list[ReviewCandidate], backend: NluBackend
) -> Iterator[list[ReviewCandidate]]:
    """Yield clusters of incorrect answers that occur more than once, by descending error count per question."""
    answers_by_question: dict[tuple[str, str], list[ReviewCandidate]] = {}
    for candidate in candidates:
        if candidate.reason == ReviewReason.INCORRECT:
            answers_by_question.setdefault((candidate.series_id, candidate.slot), []).append(candidate)
    for answers in sorted(answers_by_question.values(), key=_count_occurrences, reverse=True):
        clusters = _cluster_utterances(answers[:_MAX_CLUSTERED_ANSWERS_PER_QUESTION], backend)
        for cluster in clusters[:_MAX_CLUSTERS_PER_QUESTION]:
            if _count_occurrences(cluster) > 1:
                yield cluster


def _count_occurrences(candidates: list[ReviewCandidate]) -> int:
    return sum(candidate.occurrence_count for candidate in candidates)


def _build_ruling_item(cluster: list[ReviewCandidate], question: Question, title: str) -> ReviewItem:
    """Return an item that rules on the medoid of `cluster` only, since similar answers can differ in verdict."""
    medoid, *similar_answers = cluster
    key_text = " / ".join(parse_literal(answer) or answer for answer in question.answers)
    fields = [("Lesson", title), ("Question", question.text), ("Key", key_text)]
    if question.options:
        fields.append(("Options", " / ".join(question.options)))
    fields.append(("Answer", medoid.utterance))
    fields.append(("", f"Given {_format_count(medoid.occurrence_count)}; the tutor said {medoid.verdict}."))
    for answer in similar_answers[:_MAX_SIMILAR_ANSWERS]:
        fields.append(("Like it", f"{answer.utterance} ({_format_count(answer.occurrence_count)})"))
    save_verdict = partial(save_ruling, medoid.series_id, medoid.slot, medoid.answer_digest)
    actions = {
        key: ReviewAction(verdict, partial(save_verdict, verdict))
        for key, verdict in _VERDICTS_BY_KEY.items()
    }
    heading = f"{_REASON_HEADINGS[medoid.reason]}. How would you mark it?"
    return ReviewItem(heading, fields, actions, undo=partial(save_verdict, None))


def _format_count(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _iter_act_items(
    group: ReadingLevelGroup, utterances: list[UnlabelledUtterance], backend: NluBackend
) -> Iterator[ReviewItem]:
    """Yield an item for each cluster of `utterances`, which labels its dialogue act for `group`."""
    heading = f"Said by {_GROUP_DESCRIPTIONS[group]}. What kind of line is it?"
    for cluster in _cluster_utterances(utterances, backend):
        medoid, *similar_members = cluster
        fields = [("Line", medoid.utterance)]
        fields += [("Like it", member.utterance) for member in similar_members[:_MAX_SIMILAR_UTTERANCES]]
        save_act = partial(save_act_label, group, cluster)
        actions = {
            key: ReviewAction(act.replace("_", " "), partial(save_act, act))
            for key, act in _ACTS_BY_KEY.items()
        }
        actions["0"] = ReviewAction("leave it to the tutor", partial(save_act, None))
        yield ReviewItem(heading, fields, actions, undo=partial(delete_act_label, group, cluster))


def _build_rating_items(db: sqlite3.Connection) -> list[ReviewItem]:
    """Return an item for each unrated candidate message of the latest brainstorm turns."""
    ratings = load_ratings(db)
    items: list[ReviewItem] = []
    for attempt_id, turn_number, turn, candidates in iter_feedback_candidates(db):
        unrated_messages = [
            message
            for message in (candidates.hierarchy, candidates.flat)
            if (attempt_id, turn_number, message) not in ratings
        ]
        if not unrated_messages or len(items) >= _MAX_RATING_ITEMS:
            continue
        attempt, _ = load_attempt(db, attempt_id)
        root_idea = attempt.lesson.brainstorm
        heading = f"Is this a good {candidates.kind} in a brainstorm?"
        context_fields = [("Question", root_idea.name if root_idea else ""), ("Student", turn.line or "")]
        # A blind comparison: the order must not reveal which method selected a message.
        random.Random(turn_number).shuffle(unrated_messages)
        for message in unrated_messages:
            save_acceptability = partial(save_rating, attempt_id, turn_number, message)
            actions = {
                "y": ReviewAction("acceptable", partial(save_acceptability, True)),
                "n": ReviewAction("not acceptable", partial(save_acceptability, False)),
            }
            fields = [*context_fields, ("Tutor", message)]
            items.append(ReviewItem(heading, fields, actions, undo=partial(save_acceptability, None)))
    return items
