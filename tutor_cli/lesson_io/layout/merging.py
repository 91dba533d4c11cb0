"""Merging of a worksheet's parts into lessons."""

from collections import Counter

from tutor_cli.lesson_io.layout.features import extract_stems
from tutor_cli.lesson_io.layout.outline import Part

_MAX_FRAGMENT_WORDS = 35  # a shorter text among the questions is a quotation or a note
_MAX_PREAMBLE_WORDS = 100
_TOPIC_STEM_COUNT = 6


def merge_parts(parts: list[Part]) -> list[Part]:
    """Return one part for each lesson, by merging the `parts` that belong to the same passage."""
    merged: list[Part] = []
    is_plain_text = not any(part.has_questions for part in parts)
    for part in parts:
        previous = merged[-1] if merged else None
        if previous is None:
            merged.append(part)
        elif is_plain_text:
            _merge_part(previous, part)
        elif not previous.passage or (not previous.has_questions and _is_preamble(previous, part)):
            previous.omitted += [
                *previous.passage,
                *([previous.title] if previous.title and part.title else []),
            ]
            if part.has_questions:
                for item in previous.items:
                    item.is_drill = True
                    previous.omitted.append(item.segment)
            previous.title, previous.passage = part.title or previous.title, []
            part.title = None
            _merge_part(previous, part)
        elif previous.has_questions and _is_fragment(part):
            part.omitted += [*part.passage, *([part.title] if part.title else [])]
            part.title, part.passage = None, []
            _merge_part(previous, part)
        elif _is_same_passage(previous, part):
            _merge_part(previous, part)
        else:
            merged.append(part)
    return merged


def _is_preamble(part: Part, next_part: Part) -> bool:
    limit = _MAX_PREAMBLE_WORDS if next_part.title or next_part.is_announced else _MAX_FRAGMENT_WORDS
    return part.word_count < min(limit, next_part.word_count) and not (
        part.title and part.word_count > _MAX_FRAGMENT_WORDS
    )


def _is_fragment(part: Part) -> bool:
    if part.has_questions:
        return part.word_count < _MAX_FRAGMENT_WORDS and not (part.title or part.is_announced)
    return part.word_count < (_MAX_FRAGMENT_WORDS if part.title else _MAX_PREAMBLE_WORDS)


def _is_same_passage(previous: Part, part: Part) -> bool:
    """Return whether `part` continues the passage of `previous`, judging by its heading and its words."""
    if not previous.has_questions:
        return not previous.items and not (part.is_announced and previous.is_announced)
    # A single unnumbered question between two headings is a prompt inside a chapter.
    is_prompt = (
        len(previous.items) == 1 and not previous.items[0].marker.ordinal and not previous.items[0].options
    )
    if (part.title and not is_prompt) or part.is_announced or not part.has_questions:
        return False
    words = " ".join(segment.text for segment in previous.passage[:50]).split()
    counts = Counter(stem for word in words for stem in extract_stems(word))
    topic_stems = {stem for stem, _ in counts.most_common(_TOPIC_STEM_COUNT)}
    return len(topic_stems & part.stems) >= 2


def _merge_part(target: Part, part: Part) -> None:
    if target.passage or target.title:
        target.passage += [part.title] if part.title else []
    else:
        target.title = part.title
    target.passage += part.passage
    target.items += part.items
    target.glossary += part.glossary
    target.omitted += part.omitted
