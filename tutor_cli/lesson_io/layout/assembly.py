"""Assembly of lessons from labelled segments.

To correct a reading, change one of the labels of `label_segments` and call `assemble_lessons` again.
"""

import re
from collections.abc import Sequence

from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.domain.lesson_factory import MAX_QUESTIONS, build_lesson, check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.layout.answer_fit import FittedAnswer, fit_answer
from tutor_cli.lesson_io.layout.features import extract_stems
from tutor_cli.lesson_io.layout.inline_answers import attach_inline_answers
from tutor_cli.lesson_io.layout.items import Item
from tutor_cli.lesson_io.layout.keys import attach_key
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.lesson_io.layout.merging import merge_parts
from tutor_cli.lesson_io.layout.outline import OutlineBuilder, Part
from tutor_cli.lesson_io.layout.paragraphs import build_paragraphs
from tutor_cli.lesson_io.layout.segments import Segment
from tutor_cli.lesson_io.worksheet.line_scanner import is_boilerplate, is_instruction
from tutor_cli.lesson_io.worksheet.parser import ImportResult
from tutor_cli.lesson_io.worksheet.passage_parser import is_worksheet_metadata
from tutor_cli.lesson_io.worksheet.section_splitter import classify_heading

_MAX_QUOTED_CHARACTERS = 50
_SETTING_PATTERN = re.compile(r"(level(?=: [1-3]$)|hints(?=: [0-6]$)|topic): (.{1,200})", re.IGNORECASE)
_TITLE_PREFIX_PATTERN = re.compile(
    r"^[^\w\"“'‘(]*(?:(?:title|story|(?:passage|text) \w{1,3})\s?[:.–-]\s+)?", re.IGNORECASE
)
_GLOSSARY_SEPARATOR_PATTERN = re.compile(r"\s*[:=\t]\s*|\s+[-–—]\s+")
_ITEM_LABELS = (Label.QUESTION, Label.CONTINUATION, Label.OPTION, Label.ANSWER, Label.KEY)


def assemble_lessons(
    segments: Sequence[Segment],
    labels: Sequence[Label],
    default_title: str = "",
    passage: Lesson | None = None,
) -> list[ImportResult]:
    """Return a result for each passage of `segments`, whose roles are `labels`.

    `passage` comes from a companion file, and replaces the passages of `segments`. Raise LessonParseError only
    if a size limit is exceeded, or if there is no text apart from questions and answers.
    """
    check_limit(labels.count(Label.QUESTION), MAX_QUESTIONS, "questions")
    if passage:
        labels = [Label.INSTRUCTION if label is Label.PASSAGE else label for label in labels]
    else:
        labels = _ensure_passage(segments, labels)
    builder = OutlineBuilder()
    builder.add_segments(segments, labels)
    parts = merge_parts(builder.parts)
    notes = _attach_answers(builder, parts, passage)
    return [
        _build_result(part, part_notes, default_title, passage)
        for part, part_notes in zip(parts, notes, strict=True)
    ]


def _has_words(segment: Segment) -> bool:
    return any(character.isalnum() for character in segment.text)


def _ensure_passage(segments: Sequence[Segment], labels: Sequence[Label]) -> list[Label]:
    """Return `labels`, with the segments before the first question relabelled if none is a passage."""
    pairs = [
        (segment, Label.BOILERPLATE if label is Label.PASSAGE and not _has_words(segment) else label)
        for segment, label in zip(segments, labels, strict=True)
    ]
    if any(label is Label.PASSAGE for _, label in pairs):
        return [label for _, label in pairs]
    first_item_index = next(
        (
            index
            for index, (segment, label) in enumerate(pairs)
            if label in _ITEM_LABELS and (segment.marker.ordinal or "?" in segment.text)
        ),
        len(pairs),
    )
    if not any(label in (Label.OPTION, Label.ANSWER, Label.KEY) for label in labels):
        first_item_index = first_item_index or len(pairs)  # a text that only looks like questions
    for kept_labels in ((Label.TITLE,), ()):
        new_labels = [
            Label.PASSAGE
            if index < first_item_index
            and label not in kept_labels
            and _has_words(segment)
            and not segment.is_in_key_file
            else label
            for index, (segment, label) in enumerate(pairs)
        ]
        if Label.PASSAGE in new_labels:
            break
    return new_labels


def _attach_answers(builder: OutlineBuilder, parts: list[Part], passage: Lesson | None) -> list[list[str]]:
    """Set the answers of the items, and return the warnings for each of `parts`."""
    notes: list[list[str]] = [[] for _ in parts]
    part_stems = [extract_stems(passage.passage) if passage else part.stems for part in parts]
    part_indexes = {id(item): index for index, part in enumerate(parts) for item in part.items}

    def fit_item_answer(item: Item, lines: list[str]) -> FittedAnswer:
        return fit_answer(item, lines, part_stems[part_indexes[id(item)]])

    for part, stems, part_notes in zip(parts, part_stems, notes, strict=True):
        for item, text in attach_inline_answers(part.items, stems):
            part_notes.append(_describe_doubtful_answer(text, item.segment))
    for entry in attach_key(builder.items, builder.key_entries, fit_item_answer):
        part_index = part_indexes[id(builder.items[entry.item_count - 1])] if builder.items else 0
        text = " ".join([entry.marker.text, *entry.lines]).strip()
        notes[part_index].append(_describe_doubtful_answer(text, entry.segment))
    return notes


def _quote_text(text: str) -> str:
    return f"“{' '.join(text.split())[:_MAX_QUOTED_CHARACTERS]}”"


def _format_location(segment: Segment) -> str:
    return f"{segment.location} of the key" if segment.is_in_key_file else segment.location


def _describe_doubtful_answer(text: str, segment: Segment) -> str:
    location = _format_location(segment)
    return f"The answer {_quote_text(text)} ({location}) fits no question for certain, so it was left off."


def _build_result(part: Part, notes: list[str], default_title: str, passage: Lesson | None) -> ImportResult:
    questions = [
        question
        for item in part.items
        if not item.is_drill and not item.is_stem and (question := _build_question(item, notes))
    ]
    if not part.title and not passage:
        _promote_heading(part)
    glossary = _build_glossary(part.glossary, part.omitted)
    settings = {}
    left_out = []
    for segment in sorted(
        part.omitted, key=lambda segment: (segment.is_in_key_file, segment.block_index, segment.line_index)
    ):
        if setting := _SETTING_PATTERN.fullmatch(segment.text):
            settings[setting[1].lower()] = setting[2]
        elif not is_boilerplate(segment.full_text):
            left_out.append(f"{_format_location(segment)}: {' '.join(segment.full_text.split())}")
    if passage:
        title, paragraphs = passage.title, list(passage.paragraphs)
    else:
        title, paragraphs = _extract_title(part.title) if part.title else "", build_paragraphs(part.passage)
    lesson = build_lesson(
        title or settings.get("topic") or default_title,
        paragraphs,
        questions,
        glossary,
        settings,
        keep_line_breaks=True,
    )
    return ImportResult(lesson, tuple(notes), tuple(left_out))


def _build_question(item: Item, notes: list[str]) -> Question | None:
    """Return the question of `item`, or None after appending the reason to `notes`."""
    if not item.options and not any(character.isalnum() for character in item.text):
        return None  # a numbered line to write on
    if len(item.options) == 1:
        notes.append(
            f"{_quote_text(item.option_texts[0])} ({item.segment.location}) is a single option, so it was left out."
        )
        item.options, item.answers = {}, []
    try:
        return item.build_question()
    except LessonParseError as error:
        notes.append(
            f"The question {_quote_text(item.segment.full_text)} ({item.segment.location}) {error}, so it was left out."
        )
        return None


def _promote_heading(part: Part) -> None:
    """Make the first omitted heading above the passage the title of `part`, unless it describes the worksheet."""
    for segment in part.omitted:
        if not part.passage or segment.block_index >= part.passage[0].block_index:
            return
        text = segment.text
        is_structural = is_worksheet_metadata(text) or classify_heading(text) or is_instruction(text)
        if segment.is_heading and segment.block.level <= 1 and not is_structural:
            part.title = segment
            part.omitted.remove(segment)
            return


def _extract_title(segment: Segment) -> str:
    """Return the text of `segment` without metadata such as "Passage 2:" or "Year 5 reading comprehension"."""
    title = _TITLE_PREFIX_PATTERN.sub("", segment.text).strip("*=~ ")
    pieces = re.split(r":\s|\s[-–—|·•]\s|\t", title)
    title_pieces = [piece.strip('“”" ') for piece in pieces if not is_worksheet_metadata(piece)]
    return ": ".join(title_pieces) if 0 < len(title_pieces) < len(pieces) else title


def _build_glossary(segments: list[Segment], omitted: list[Segment]) -> list[tuple[str, str]]:
    """Return the word and meaning of each entry in `segments`. Append the other segments to `omitted`."""
    glossary = []
    term = None
    for segment in segments:
        word, *meanings = _GLOSSARY_SEPARATOR_PATTERN.split(segment.text, maxsplit=1)
        if term and not word:  # a definition list has the meaning below the word
            word, term = term.text, None
        omitted += [term] if term else []
        term = None
        if word and meanings and meanings[0]:
            glossary.append((word, meanings[0].replace("\t", "; ")))
        else:
            term = segment
    omitted += [term] if term else []
    return glossary
