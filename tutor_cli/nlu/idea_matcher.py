"""Matching of an utterance to the leaves of a brainstorm's idea tree."""

import re
from dataclasses import dataclass
from typing import Literal

from tutor_cli.domain.activity_script import Idea
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.choice_matcher import find_best_choice
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import is_known_word
from tutor_cli.text.tokenization import get_content_tokens, tokenize

_MAX_SEGMENTS = 6
_MIN_NEW_IDEA_TOKENS = 4  # for a segment of a longer utterance
_SEGMENT_SEPARATOR_PATTERN = re.compile(r"[,;.]|\b(?:and|also|or|plus)\b")


@dataclass(frozen=True)
class IdeaMatch:
    """The leaf that best matches an utterance or one of its segments."""

    text: str  # the matched utterance or segment
    fit: Literal["good", "poor", "new", "nonsense"]  # a poor match needs the student's confirmation
    path: tuple[Idea, ...]  # from the root to the leaf
    probability: float  # the match probability of the leaf


def match_ideas(utterance: str, tree: Idea, passage: PassageIndex, backend: NluBackend) -> list[IdeaMatch]:
    """Return a match in `tree` for each idea in `utterance`.

    The utterance is split only if a segment is a good match, and the segments match more leaves than the
    whole does.
    """
    whole_match = _match_segment(utterance, tree, passage, backend)
    segments = [
        segment.strip()
        for segment in _SEGMENT_SEPARATOR_PATTERN.split(utterance)
        if get_content_tokens(segment)
    ]
    if len(segments) < 2 or tokenize(utterance) in map(tokenize, whole_match.path[-1].wordings):
        return [whole_match]
    segment_matches = [
        _match_segment(segment, tree, passage, backend) for segment in segments[:_MAX_SEGMENTS]
    ]
    good_matches_by_path = {match.path: match for match in segment_matches if match.fit == "good"}
    whole_good_count = 1 if whole_match.fit == "good" else 0
    matched_paths = {match.path for match in segment_matches if match.fit in ("good", "poor")}
    if not good_matches_by_path or len(matched_paths) <= whole_good_count:
        return [whole_match]
    other_matches = [
        match
        for match in segment_matches
        if (match.fit == "poor" and match.path not in good_matches_by_path)
        or (match.fit == "new" and len(tokenize(match.text)) >= _MIN_NEW_IDEA_TOKENS)
    ]
    return [*good_matches_by_path.values(), *other_matches]


def _match_segment(segment: str, tree: Idea, passage: PassageIndex, backend: NluBackend) -> IdeaMatch:
    """Return the best match in `tree` for `segment`, which is treated as a single idea."""
    paths = list(tree.iter_leaf_paths())
    match = find_best_choice(segment, [path[-1].wordings for path in paths], backend, tree.name)
    best_path = paths[match.index]
    probability = round(match.probability, 3)
    if match.band != "rejected":
        return IdeaMatch(segment, "good" if match.band == "confident" else "poor", best_path, probability)
    topic_texts = [tree.name, *(wording for path in paths for wording in path[-1].wordings)]
    is_relevant = _has_dictionary_majority(segment) and backend.is_relevant_idea(
        segment, topic_texts, passage
    )
    return IdeaMatch(segment, "new" if is_relevant else "nonsense", best_path, probability)


def _has_dictionary_majority(text: str) -> bool:
    """Return whether more than half of the content tokens of `text` are dictionary words."""
    content_tokens = get_content_tokens(text)
    return sum(map(is_known_word, content_tokens)) > len(content_tokens) / 2
