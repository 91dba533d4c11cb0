"""A policy, fitted to a teacher's ratings, that selects the flat or the hierarchical brainstorm message.

As in Wang and others, one decision tree for each method predicts whether its message is acceptable. Meta-1
selects the flat message if the hierarchical one is predicted to be unacceptable. Meta-2 also requires that the
flat one is predicted to be acceptable.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Literal

from tutor_cli.domain.turn import FeedbackCandidates

logger = logging.getLogger(__name__)

type Method = Literal["hierarchy", "flat", "meta-1", "meta-2"]
# The candidates, whether the hierarchical message was acceptable, and whether the flat one was.
type RatedCandidates = tuple[FeedbackCandidates, bool, bool]
# A field name of `FeedbackCandidates`, and the upper bound of "likeness" or the value of another field.
type SplitCondition = tuple[Literal["idea", "likeness", "hierarchy", "flat"], str | float]
type _Sample = tuple[FeedbackCandidates, bool]

MIN_RATED_PAIRS = 20
_MIN_LEAF_SAMPLES = 3
_MAX_TREE_DEPTH = 3
_MIN_IMPURITY_DECREASE = 0.5
_FOLD_COUNT = 10
_SIMILARITY_BIN_COUNT = 10


@dataclass(frozen=True)
class DecisionNode:
    """A node of a binary decision tree. The field names are stored, and must not change."""

    acceptable: bool  # the majority label
    test: SplitCondition | None = None  # None for a leaf
    passed: DecisionNode | None = None
    failed: DecisionNode | None = None

    def predict_acceptability(self, candidates: FeedbackCandidates) -> bool:
        """Return the label of the leaf that `candidates` reaches from this node."""
        if not self.test:
            return self.acceptable
        child = self.passed if _satisfies_condition(candidates, self.test) else self.failed
        return child.predict_acceptability(candidates) if child else self.acceptable


@dataclass(frozen=True)
class FeedbackPolicy:
    """A selection method and its two decision trees. The field names are stored, and must not change."""

    method: Method = "hierarchy"
    hierarchy: DecisionNode = DecisionNode(acceptable=True)
    flat: DecisionNode = DecisionNode(acceptable=True)

    def prefers_flat(self, candidates: FeedbackCandidates) -> bool:
        """Return whether to use the flat message of `candidates` instead of the hierarchical one."""
        if self.method in ("hierarchy", "flat"):
            return self.method == "flat"
        if self.hierarchy.predict_acceptability(candidates):
            return False
        return self.method == "meta-1" or self.flat.predict_acceptability(candidates)


def fit_feedback_policy(ratings: Sequence[RatedCandidates]) -> FeedbackPolicy:
    """Return the best policy for `ratings`, or the default unless its gain exceeds one standard error."""
    if len(ratings) < MIN_RATED_PAIRS:
        return FeedbackPolicy()
    gains_by_method = _cross_validate_methods(ratings)
    best_method = max(gains_by_method, key=lambda method: sum(gains_by_method[method]))
    total_gain = sum(gains_by_method[best_method])
    standard_error = sqrt(sum(map(abs, gains_by_method[best_method])))
    logger.debug(
        "Best feedback method: %s, gain=%d, standard_error=%.2f", best_method, total_gain, standard_error
    )
    if total_gain <= standard_error:
        return FeedbackPolicy()
    return FeedbackPolicy(best_method, *_fit_trees(ratings))


def _cross_validate_methods(ratings: Sequence[RatedCandidates]) -> dict[Method, list[int]]:
    """Return each method's gain (-1, 0 or 1) on the held-out `ratings` where it selects the flat message."""
    gains_by_method: dict[Method, list[int]] = {"meta-2": [], "meta-1": [], "flat": []}
    for fold in range(_FOLD_COUNT):
        trees = _fit_trees([rating for index, rating in enumerate(ratings) if index % _FOLD_COUNT != fold])
        for method, gains in gains_by_method.items():
            policy = FeedbackPolicy(method, *trees)
            for candidates, is_hierarchy_acceptable, is_flat_acceptable in ratings[fold::_FOLD_COUNT]:
                if policy.prefers_flat(candidates):
                    gains.append(int(is_flat_acceptable) - int(is_hierarchy_acceptable))
    return gains_by_method


def _fit_trees(ratings: Sequence[RatedCandidates]) -> tuple[DecisionNode, DecisionNode]:
    """Return the decision trees for the hierarchical and the flat message, fitted to `ratings`."""
    hierarchy_samples = [(candidates, label) for candidates, label, _ in ratings]
    flat_samples = [(candidates, label) for candidates, _, label in ratings]
    return _fit_tree(hierarchy_samples, _MAX_TREE_DEPTH), _fit_tree(flat_samples, _MAX_TREE_DEPTH)


def _fit_tree(samples: list[_Sample], max_depth: int) -> DecisionNode:
    """Return a decision tree of at most `max_depth` splits on any path, fitted greedily to `samples`."""
    majority_label = 2 * sum(label for _, label in samples) >= len(samples)
    condition = _find_best_split(samples) if max_depth else None
    if condition is None:
        return DecisionNode(majority_label)
    passed, failed = _partition_samples(samples, condition)
    return DecisionNode(
        majority_label, condition, _fit_tree(passed, max_depth - 1), _fit_tree(failed, max_depth - 1)
    )


def _find_best_split(samples: list[_Sample]) -> SplitCondition | None:
    """Return the first condition that minimizes the impurity of `samples`, or None if none reduces it enough."""
    best_condition = None
    best_impurity = _compute_impurity(samples) - _MIN_IMPURITY_DECREASE
    for condition in dict.fromkeys(_iter_split_conditions(samples)):
        passed, failed = _partition_samples(samples, condition)
        if min(len(passed), len(failed)) < _MIN_LEAF_SAMPLES:
            continue
        impurity = _compute_impurity(passed) + _compute_impurity(failed)
        if impurity < best_impurity:
            best_condition = condition
            best_impurity = impurity
    return best_condition


def _iter_split_conditions(samples: list[_Sample]) -> Iterator[SplitCondition]:
    """Yield the similarity thresholds, then an equality condition for each categorical value in `samples`."""
    for bin_index in range(1, _SIMILARITY_BIN_COUNT):
        yield "likeness", bin_index / _SIMILARITY_BIN_COUNT
    for candidates, _ in samples:
        yield "idea", candidates.idea
        yield "hierarchy", candidates.hierarchy
        yield "flat", candidates.flat


def _partition_samples(
    samples: list[_Sample], condition: SplitCondition
) -> tuple[list[_Sample], list[_Sample]]:
    """Return the `samples` that satisfy `condition`, and the others."""
    passed: list[_Sample] = []
    failed: list[_Sample] = []
    for candidates, label in samples:
        partition = passed if _satisfies_condition(candidates, condition) else failed
        partition.append((candidates, label))
    return passed, failed


def _satisfies_condition(candidates: FeedbackCandidates, condition: SplitCondition) -> bool:
    field_name, value = condition
    if field_name == "likeness":
        return candidates.likeness <= float(value)
    return bool(getattr(candidates, field_name) == value)


def _compute_impurity(samples: list[_Sample]) -> float:
    """Return half the Gini impurity of `samples`, multiplied by their count."""
    positive_count = sum(label for _, label in samples)
    return positive_count * (len(samples) - positive_count) / len(samples)
