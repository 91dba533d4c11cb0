"""The teacher's review queue, and the effect of its decisions on later sessions."""

import numpy as np
import pytest

from tests.helpers import GOAT, LEXICAL_BACKENDS, get_last_turn, run_conversation
from tutor_cli.domain.turn import FeedbackCandidates
from tutor_cli.nlu.clustering import cluster_k_medoids
from tutor_cli.nlu.feedback_policy import fit_feedback_policy
from tutor_cli.presentation.report_text import format_review
from tutor_cli.services.batch_grading import grade_row
from tutor_cli.services.report import build_report
from tutor_cli.services.review_queue import ReviewQueue
from tutor_cli.storage.students import get_or_create_student, save_self_rating
from tutor_cli.storage.teacher_feedback import load_overrides


def test_ruling_applies_to_past_and_future_identical_answers_until_undone():
    assert [get_last_turn("it was Nadia and not Tom", student=name).verdict for name in "AB"] == [
        "unsure"
    ] * 2
    queue = ReviewQueue(LEXICAL_BACKENDS)
    assert "Given 2 times; the tutor said unsure." in format_review(queue.get_view())
    queue.handle_key("y")
    assert [row.statuses[0] for row in build_report().rows] == ["alone"] * 2
    assert get_last_turn("It was Nadia, and not Tom!").verdict == "correct"
    row = {"student": "it was Nadia and not Tom", "question": GOAT.questions[0].text, "answers": ["Nadia"]}
    assert grade_row(row, LEXICAL_BACKENDS, load_overrides())["verdict"] == "correct"
    queue.handle_key("u")
    assert get_last_turn("it was Nadia and not Tom").verdict == "unsure"


def test_disputed_answer_is_queued_first_and_removed_after_a_ruling(tutor):
    run_conversation("it was Nadia and not Tom", "the baker", "but I was right")
    assert "disputed" in tutor("review", lines=["n"]).stdout.splitlines()[1]
    assert "disputed" not in tutor("review").stdout


def test_act_label_applies_only_to_its_reading_level_group():
    for name, self_rating in (("Low", 1), ("High", 4)):
        save_self_rating(get_or_create_student(name), self_rating)
    assert get_last_turn("are you real", student="Low").act == "question"
    queue = ReviewQueue(LEXICAL_BACKENDS)
    assert "rate their reading low" in queue.item.heading
    queue.handle_key("2")
    assert [get_last_turn("are you real", student=name).act for name in ("Low", "High")] == [
        "acknowledgement",
        "question",
    ]


def test_k_medoids_returns_clusters_with_the_medoid_first():
    angles = np.array([0, 0.1, 0.2, 2, 2.1, 2.2, 2.3, 2.15])
    clusters = cluster_k_medoids(np.stack([np.cos(angles), np.sin(angles)], axis=1), 2)
    assert [(cluster[0], set(cluster)) for cluster in clusters] == [(7, {3, 4, 5, 6, 7}), (1, {0, 1, 2})]


def test_feedback_policy_prefers_flat_feedback_only_where_rated_higher():
    samples = [
        FeedbackCandidates("comment", "AB"[index % 2], index / 60, "ours", "flat") for index in range(60)
    ]
    policy = fit_feedback_policy(
        [(candidates, candidates.idea == "A", candidates.idea == "B") for candidates in samples]
    )
    assert policy.method.startswith("meta")
    assert [policy.prefers_flat(candidates) for candidates in samples[:2]] == [False, True]
    assert (
        fit_feedback_policy(
            [(candidates, True, index % 3 > 0) for index, candidates in enumerate(samples)]
        ).method
        == "hierarchy"
    )


@pytest.mark.slow
def test_ratings_change_the_brainstorm_nudges():
    def collect_nudges():
        return [
            run_conversation("it is hungry", activity="brainstorm", seed=seed, fresh=True)[1].main
            for seed in range(45)
        ]

    sibling_nudge = "What might a loud noise do?"
    assert set(collect_nudges()) == {sibling_nudge}
    while (queue := ReviewQueue(LEXICAL_BACKENDS)).item:
        while queue.item:
            queue.handle_key("n" if sibling_nudge in dict(queue.item.fields)["Tutor"] else "y")
    assert len(set(collect_nudges())) == 3
