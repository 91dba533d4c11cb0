"""Alignment of a key's entries with the items. A doubtful answer is not attached."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable

from tutor_cli.lesson_io.layout.answer_fit import Fit, FittedAnswer
from tutor_cli.lesson_io.layout.items import Item
from tutor_cli.lesson_io.layout.key_entries import KeyEntry
from tutor_cli.lesson_io.layout.markers import group_lists
from tutor_cli.lesson_io.worksheet.line_scanner import PART_HEADING_PATTERN

type AnswerFitter = Callable[[Item, list[str]], FittedAnswer]

_MAX_CANDIDATE_LISTS = 12  # bounds the time for each list of answers
_POSITION_BONUS = 3
_HEADING_BONUS = 4
_MIN_MARGIN = 2
_MAX_CONFLICT_SHARE = 0.3


def attach_key(items: list[Item], entries: list[KeyEntry], fit_answer: AnswerFitter) -> list[KeyEntry]:
    """Set the answers of the `items` that `entries` fit by both label and content. Return the other entries."""
    item_lists = group_lists([item.marker for item in items], allow_nesting=False)
    entry_lists = [
        [entries[index] for index in members]
        for members in group_lists([entry.marker for entry in entries], allow_nesting=False)
    ]
    if not entry_lists:
        return _attach_by_position(items, entries, fit_answer)
    if len(entry_lists) == 1 and len(item_lists) != 1 and len(entry_lists[0]) == len(items):
        return _attach_by_position(items, entry_lists[0], fit_answer)
    unused = [entry for entry in entries if not entry.marker.ordinal]
    start = 0
    previous_item_count = 0
    first_indexes = [members[0] for members in item_lists]
    remaining_counts = Counter(entry_list[0].item_count for entry_list in entry_lists)
    for entry_list in entry_lists:
        item_count = entry_list[0].item_count or len(items)  # a key may come first
        if item_count != previous_item_count:  # a key is for the items since the previous key
            while start < len(item_lists) and item_lists[start][-1] < previous_item_count:
                start += 1
        previous_item_count = item_count
        candidates = [
            [items[index] for index in members]
            for members in item_lists[start : start + _MAX_CANDIDATE_LISTS]
            if members[0] < item_count
        ]
        scores = [_score_alignment(candidate, entry_list, fit_answer) for candidate in candidates]
        # The lists are in the same order, so a candidate must leave enough others for the remaining lists.
        spare_count = max(
            0, bisect_left(first_indexes, item_count) - start - remaining_counts[entry_list[0].item_count]
        )
        scores = [score + _POSITION_BONUS * (index <= spare_count) for index, score in enumerate(scores)]
        remaining_counts[entry_list[0].item_count] -= 1
        best_score, second_score, *_ = [*sorted(scores, reverse=True), -_MIN_MARGIN, -_MIN_MARGIN]
        if not scores or best_score < _POSITION_BONUS or best_score - second_score < _MIN_MARGIN:
            unused += entry_list
            continue
        best_index = scores.index(best_score)
        pairs = _pair_by_label(candidates[best_index], entry_list)
        unused += _attach_pairs(
            pairs,
            fit_answer,
            is_complete=item_lists[start + best_index][-1] >= item_count
            or _is_complete(candidates[best_index], entry_list),
        )
        # A list whose numbering continues after this key stays a candidate for the next key.
        start += best_index + (
            candidates[best_index][-1].marker.ordinal <= entry_list[-1].marker.ordinal
            or item_lists[start + best_index][-1] < item_count
        )
    return unused


def _is_complete(items: list[Item], entries: list[KeyEntry]) -> bool:
    """Return false if `entries` stops just before the last choice items, and so may have skipped one."""
    skipped = [item for item in items if item.marker.ordinal > entries[-1].marker.ordinal]
    return len(skipped) > 2 or not any(item.options and not item.answers for item in skipped)


def _pair_by_label(items: list[Item], entries: list[KeyEntry]) -> list[tuple[Item | None, KeyEntry]]:
    item_by_label = {(item.marker.type, item.marker.ordinal): item for item in items}
    return [(item_by_label.get((entry.marker.type, entry.marker.ordinal)), entry) for entry in entries]


def _score_alignment(items: list[Item], entries: list[KeyEntry], fit_answer: AnswerFitter) -> int:
    """Return the evidence that `entries` is the key of `items`."""
    pairs = _pair_by_label(items, entries)
    score = sum(fit_answer(item, entry.lines).fit if item else -1 for item, entry in pairs)
    score += _MIN_MARGIN if len(items) == len(entries) else 0
    item_parent, entry_parent = items[0].marker.parent, entries[0].marker.parent
    if item_parent and entry_parent and item_parent != entry_parent:
        return Fit.CONFLICT
    item_part, entry_part = (
        PART_HEADING_PATTERN.search(text) for text in (items[0].instruction, entries[0].heading)
    )
    if item_part and entry_part:
        score += _HEADING_BONUS if item_part[1].lower() == entry_part[1].lower() else -_HEADING_BONUS
    return score


def _attach_by_position(
    items: list[Item], entries: list[KeyEntry], fit_answer: AnswerFitter
) -> list[KeyEntry]:
    if len(items) != len(entries):
        return entries
    return _attach_pairs(list(zip(items, entries, strict=True)), fit_answer, is_complete=True)


def _attach_pairs(
    pairs: list[tuple[Item | None, KeyEntry]], fit_answer: AnswerFitter, *, is_complete: bool
) -> list[KeyEntry]:
    """Attach each entry of `pairs` that fits its item, and return the others.

    If the list is incomplete or has many conflicts, its labels may be shifted, so only verified answers are used.
    """
    results = [fit_answer(item, entry.lines) if item else FittedAnswer(Fit.UNKNOWN) for item, entry in pairs]
    conflict_count = sum(result.fit is Fit.CONFLICT for result in results)
    is_reliable = is_complete and conflict_count <= _MAX_CONFLICT_SHARE * len(pairs)
    min_fit = Fit.UNKNOWN if is_reliable else Fit.VERIFIED
    unused = []
    for (item, entry), result in zip(pairs, results, strict=True):
        if item and item.is_drill:
            continue
        is_free_text = item and not item.options and not item.is_truth_statement
        if (
            not item
            or not result.answers
            or result.fit < (Fit.VERIFIED if is_free_text and not entry.is_announced else min_fit)
        ):
            unused.append(entry)
        elif item.options and item.answers and item.answers != list(result.answers):
            item.answers = []  # the key contradicts the answer beside the question
            unused.append(entry)
        else:
            item.answers = list(dict.fromkeys([*item.answers, *result.answers]))
    return unused
