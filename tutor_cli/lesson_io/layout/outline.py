"""Grouping of labelled segments into the parts of a worksheet: each passage with its items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

from tutor_cli.domain.lesson import GAP
from tutor_cli.lesson_io.layout.features import KEY_HEADING_PATTERN, extract_stems
from tutor_cli.lesson_io.layout.items import (
    ORDERING_PATTERN,
    Item,
    resolve_matching,
    resolve_subparts,
    strip_answer_prefix,
)
from tutor_cli.lesson_io.layout.key_entries import KeyEntry, parse_key_segment
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.lesson_io.layout.markers import Marker, MarkerType
from tutor_cli.lesson_io.layout.segments import Segment
from tutor_cli.lesson_io.worksheet.line_scanner import PART_HEADING_PATTERN

_MAX_INSTRUCTION_CHARACTERS = 600
_MAX_INNER_INSTRUCTION_CHARACTERS = 40
_MAX_GAPS_PER_SENTENCE = 10
_NUMBERED_GAP_PATTERN = re.compile(
    r"\(?\b(\d{1,2})[).]?\s?(?:_{3,}|\.{5,}|…{2,})|_{2,}\s?\(?(\d{1,2})\)?\s?_{2,}"
)
_NEW_PASSAGE_PATTERN = re.compile(r"\bread\b|\b(?:passage|text|story|poem) \w{1,3}\b", re.IGNORECASE)


@dataclass
class Part:
    """A passage, and everything between it and the next one."""

    title: Segment | None = None
    is_announced: bool = False  # by an instruction to read, or by the key of the previous part
    passage: list[Segment] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    gap_items: dict[int, Item] = field(default_factory=dict)  # those of `items` that are gaps, by number
    glossary: list[Segment] = field(default_factory=list)
    omitted: list[Segment] = field(default_factory=list)

    @property
    def word_count(self) -> int:
        return sum(len(segment.text.split()) for segment in self.passage)

    @property
    def has_questions(self) -> bool:
        return any(not item.is_drill and not item.is_stem for item in self.items)

    @property
    def stems(self) -> set[str]:
        return extract_stems(" ".join(segment.text for segment in self.passage))


class OutlineBuilder:
    """Reads labelled segments in order, and collects their parts, items and key entries."""

    def __init__(self) -> None:
        self.parts = [Part()]
        self.items: list[Item] = []
        self.key_entries: list[KeyEntry] = []
        self._open_item: Item | None = None
        self._open_entry: KeyEntry | None = None
        self._last_number = 0
        self._subpart_numbers: set[int] = set()
        self._title: Segment | None = None
        self._instruction = ""
        self._is_instruction_used = False
        self._last_instruction: Segment | None = None
        self._is_key_announced = False
        self._previous_label: Label | None = None
        self._next_segment: Segment | None = None
        self._section_index = 0
        self._loose_options: dict[int, list[Segment]] = {}

    def add_segments(self, segments: Sequence[Segment], labels: Sequence[Label]) -> None:
        for index, (segment, label) in enumerate(zip(segments, labels, strict=True)):
            self._next_segment = segments[index + 1] if index + 1 < len(segments) else None
            next_label = labels[index + 1] if self._next_segment else None
            is_inside_item = label is Label.INSTRUCTION and self._is_inside_item(segment, next_label)
            if is_inside_item or not self._add_segment(segment, label):
                self.parts[-1].omitted.append(segment)
            self._previous_label = label
        if self._title:
            self.parts[-1].omitted.append(self._title)
        resolve_subparts(self.items)
        for section_index, items in groupby(self.items, lambda item: item.section_index):
            questions = [item for item in items if not item.is_drill and not item.is_stem]
            resolve_matching(questions, self._loose_options.get(section_index, []))

    def _is_inside_item(self, instruction: Segment, next_label: Label | None) -> bool:
        """Return whether `instruction` is a line such as "Tick one." or "Show answer" in the open item."""
        if (
            not self._open_item
            or len(instruction.text) > _MAX_INNER_INSTRUCTION_CHARACTERS
            or instruction.marker.text
        ):
            return False
        if next_label is Label.OPTION:
            return not self._open_item.options and not ORDERING_PATTERN.search(instruction.text)
        return next_label is Label.ANSWER and bool(KEY_HEADING_PATTERN.search(instruction.text))

    def _add_segment(self, segment: Segment, label: Label) -> bool:
        """Add `segment`, and return whether it was used."""
        if label in (Label.TITLE, Label.INSTRUCTION, Label.BOILERPLATE) and len(segment.text.split()) < 12:
            self._is_key_announced = self._is_key_announced or bool(KEY_HEADING_PATTERN.search(segment.text))
        item = self._open_item
        if item and label is not Label.PASSAGE and item.add_field(segment):
            return True
        match label:
            case Label.TITLE:
                if self._title:
                    self.parts[-1].omitted.append(self._title)
                self._title, self._open_item = segment, None
            case Label.PASSAGE:
                self._add_passage(segment)
            case Label.INSTRUCTION:
                self._add_instruction(segment)
                return False
            case Label.QUESTION:
                self._open_item = self._add_question(segment)
            case Label.DRILL:
                if segment.marker.type is MarkerType.NUMBER:
                    self._add_item(segment, segment.marker).is_drill = True
                self._open_item = None
                return False
            case Label.CONTINUATION if item:
                item.append_text(segment)
            case Label.OPTION if item:
                self.parts[-1].omitted += item.add_options(segment)
            case Label.OPTION if self._last_instruction and ORDERING_PATTERN.search(
                self._last_instruction.text
            ):
                self._open_item = self._add_question(self._last_instruction)
                self._open_item.add_options(segment)
                self._last_instruction = None
            case Label.OPTION:
                self._loose_options.setdefault(self._section_index, []).append(segment)
                return False
            case Label.ANSWER if item:
                self._add_inline_answer(item, segment)
            case Label.KEY:
                self._add_key(segment)
            case Label.GLOSSARY:
                self.parts[-1].glossary.append(segment)
                self._open_item, self._is_instruction_used = None, True
            case _:
                return False
        return True

    def _add_inline_answer(self, item: Item, segment: Segment) -> None:
        text = segment.full_text if segment.marker.ordinal else segment.text
        if self._previous_label is Label.ANSWER and item.inline_answers and text == strip_answer_prefix(text):
            item.inline_answers[-1] += f" {text}"
        else:
            item.inline_answers.append(text)

    def _add_key(self, segment: Segment) -> None:
        next_marker = self._next_segment.marker if self._next_segment else Marker()
        is_next_on_own_line = (next_marker.type, next_marker.ordinal) == (
            segment.marker.type,
            segment.marker.ordinal + 1,
        )
        answers = parse_key_segment(
            segment,
            self._open_entry,
            self._subpart_numbers,
            may_have_several="\t" in segment.text or not is_next_on_own_line,
        )
        prefix = (
            segment.text.partition(":")[0] if ":" in segment.text[:40] and not segment.marker.ordinal else ""
        )
        heading = prefix if PART_HEADING_PATTERN.match(prefix) else self._instruction
        self._is_key_announced |= segment.is_in_key_file or bool(KEY_HEADING_PATTERN.search(prefix))
        for marker, text in answers:
            self._open_entry = KeyEntry(
                segment, marker, [text], heading, len(self.items), self._is_key_announced
            )
            self.key_entries.append(self._open_entry)
        self._open_item, self._is_instruction_used = None, True

    def _add_instruction(self, segment: Segment) -> None:
        self._open_item = None
        self._last_instruction = segment
        if segment.marker.type is MarkerType.BULLET and self._open_entry:
            return  # a note inside an entry
        self._open_entry = None
        if (
            segment.marker.type is MarkerType.NUMBER
            and self.parts[-1].passage
            and not self._is_key_announced
            and not segment.is_in_key_file
            and not re.search(r"(?i)\bread\b", segment.text)
        ):
            stem = self._add_item(segment, segment.marker)
            stem.text, stem.is_stem = segment.text, True
            self._instruction = segment.text
            return
        if self._is_instruction_used:
            self._instruction, self._is_instruction_used = "", False
            self._section_index += 1
        self._instruction = f"{self._instruction} {segment.full_text}".strip()[-_MAX_INSTRUCTION_CHARACTERS:]

    def _add_passage(self, segment: Segment) -> None:
        part = self.parts[-1]
        if len(part.items) > len(part.gap_items) or (self._title and part.passage):
            part = Part()
            self.parts.append(part)
        if not part.passage:
            part.title, self._title = self._title, None
            part.is_announced = not self._is_instruction_used and bool(
                _NEW_PASSAGE_PATTERN.search(self._instruction)
            )
        if not part.passage and self.key_entries and self.key_entries[-1].item_count == len(self.items):
            part.is_announced = True
        part.passage.append(segment)
        self._add_gap_items(segment)
        self._open_item, self._instruction, self._is_instruction_used = None, "", True

    def _add_item(self, segment: Segment, marker: Marker) -> Item:
        if (
            marker.ordinal == 1
            and self._is_instruction_used
            and self.items
            and self.items[-1].marker.type is marker.type
        ):
            self._section_index += 1
        item = Item(segment, marker, "", self._instruction, self._section_index)
        self.items.append(item)
        self.parts[-1].items.append(item)
        self._is_instruction_used = True
        self._is_key_announced = False
        self._open_entry = None
        if marker.type is MarkerType.NUMBER:
            self._last_number = marker.ordinal
        elif marker.ordinal:
            self._subpart_numbers.add(marker.parent or self._last_number)
        return item

    def _add_gap_items(self, segment: Segment) -> None:
        """Add a question for each numbered gap in the passage's `segment`."""
        for sentence in re.split(r"(?<=[a-z][.!?])\s+", segment.text):
            for gap in islice(_NUMBERED_GAP_PATTERN.finditer(sentence), _MAX_GAPS_PER_SENTENCE):
                number = int(gap[1] or gap[2])
                before, after = (
                    _NUMBERED_GAP_PATTERN.sub("…", text)
                    for text in (sentence[: gap.start()], sentence[gap.end() :])
                )
                item = Item(
                    segment,
                    Marker(f"{number}.", MarkerType.NUMBER, number),
                    f"{before} {GAP} {after}",
                    section_index=-1,
                )
                self.items.append(item)
                self.parts[-1].gap_items[number] = item
                self.parts[-1].items.append(item)

    def _add_question(self, segment: Segment) -> Item:
        """Return the item for `segment`. A number with only options belongs to the passage's gap of that number."""
        gap_item = self.parts[-1].gap_items.get(segment.marker.ordinal)
        item = Item(segment, segment.marker)
        item.append_text(segment)
        if gap_item and item.options and not item.text:
            gap_item.options = item.options
            return gap_item
        if self.items and self.items[-1].segment is segment and self.items[-1].is_stem:
            self.items[-1].is_stem = False
            return self.items[-1]
        marker = segment.marker
        if not marker.ordinal and (gap := _NUMBERED_GAP_PATTERN.search(segment.text)):
            marker = Marker(f"{gap[1] or gap[2]}.", MarkerType.NUMBER, int(gap[1] or gap[2]))
        item = self._add_item(segment, marker)
        item.append_text(segment)
        return item
