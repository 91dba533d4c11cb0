"""A generated document: labelled lines, and their rendering as the blocks of a randomly chosen medium."""

import random
import re
import textwrap
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tutor_cli.lesson_io.blocks import Block, BlockType, Emphasis, EmphasisType, TablePosition
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.lesson_io.layout.segments import Segment, segment_blocks
from tutor_cli.lesson_io.worksheet.labels import LETTERS, ROMAN_NUMERALS

PHRASES_PATH = Path(__file__).with_name("phrases.toml")
PHRASES = {
    name: text.strip().replace("\n", "|").split("|")
    for name, text in tomllib.loads(PHRASES_PATH.read_text("utf-8")).items()
}


@dataclass(frozen=True)
class Line:
    text: str
    label: Label
    starts_block: bool = True
    heading_level: int = 0
    is_bold: bool = False
    depth: int = 0
    is_row: bool = False


def format_marker(style: str, ordinal: int) -> str:
    """Return the marker in `style`, such as "({a})", for the 1-based `ordinal`."""
    letter = LETTERS[(ordinal - 1) % len(LETTERS)]
    roman = ROMAN_NUMERALS[(ordinal - 1) % len(ROMAN_NUMERALS)]
    return style.format(n=ordinal, a=letter, A=letter.upper(), i=roman, I=roman.upper())


class Document:
    """The lines of a worksheet under construction, with the habits that hold for the whole file."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.lines: list[Line] = []
        self.has_headings = self.sample_flag(0.5)
        self.has_bold = self.sample_flag(0.6)
        self.has_depth = self.sample_flag(0.5)
        self.has_indents = self.sample_flag(0.1)
        self.is_upper_case = self.sample_flag(0.2)
        self.has_symbols = self.sample_flag(0.08)
        self.has_translations = self.sample_flag(0.08)
        self.has_rules = self.sample_flag(0.25)
        self.block_mode = rng.choices(["grouped", "separate", "single"], [5, 5, 1])[0]
        self.wrap_width = rng.randint(60, 110) if self.sample_flag(0.35) else 0
        self.noise_rate = rng.choice([0, 0, 0, 0, 0, 0.02, 0.05])
        self.line_split_rate = rng.choice([0, 0, 0, 0.1, 1])

    def sample_flag(self, probability: float) -> bool:
        return self.rng.random() < probability

    def sample_phrase(self, name: str) -> str:
        """Return a random phrase of the list `name`, with each "<list>" and "#" in it filled in."""
        phrase = re.sub(
            r"<(\w+)>", lambda match: self.sample_phrase(match[1]), self.rng.choice(PHRASES[name])
        )
        return re.sub("#", lambda _: str(self.rng.randint(1, 9)), phrase)

    def add_line(self, text: str, label: Label, **attributes) -> None:
        if text.strip():
            self.lines.append(Line(text.strip(), label, **attributes))
        if self.sample_flag(self.noise_rate):
            self.lines.append(Line(self.sample_phrase("noise"), Label.BOILERPLATE))

    def add_heading(self, text: str, label: Label = Label.INSTRUCTION, level: int = 2) -> None:
        if self.has_rules and self.sample_flag(0.6):
            self.add_line("---", Label.BOILERPLATE)
        if self.is_upper_case:
            text = text.upper()
        if self.has_symbols:
            text = f"📖 {text}"
        if self.has_translations and label is Label.INSTRUCTION:
            text = f"{text} / {self.sample_phrase('foreign')}"
        is_heading = self.has_headings and self.sample_flag(0.85)
        self.add_line(text, label, heading_level=level * is_heading, is_bold=self.has_bold and not is_heading)

    def render_segments(self, *, is_key_file: bool = False) -> tuple[list[Segment], list[Label]]:
        """Return the segments of the rendered lines, and the label of each."""
        groups: list[list[Line]] = []
        for line in self.lines:
            for index, part in enumerate(self._wrap_line(line)):
                if index:
                    starts_block = self.sample_flag(self.line_split_rate)
                else:
                    starts_block = {"grouped": line.starts_block, "separate": True, "single": False}[
                        self.block_mode
                    ]
                if (
                    not groups
                    or starts_block
                    or any(other.heading_level or other.is_row for other in (line, groups[-1][0]))
                ):
                    groups.append([])
                groups[-1].append(part)
        blocks = [self._build_block(group, index) for index, group in enumerate(groups)]
        segments = segment_blocks(blocks, is_key_file=is_key_file)
        return segments, [groups[segment.block_index][segment.line_index].label for segment in segments]

    def _wrap_line(self, line: Line) -> list[Line]:
        if not self.wrap_width or len(line.text) <= self.wrap_width or line.heading_level or line.is_row:
            return [line]
        first, *others = textwrap.wrap(line.text, self.wrap_width, break_on_hyphens=False)
        label = Label.CONTINUATION if line.label in (Label.QUESTION, Label.OPTION) else line.label
        return [
            Line(first, line.label, is_bold=line.is_bold, depth=line.depth),
            *(Line(text, label, is_bold=line.is_bold, depth=line.depth) for text in others),
        ]

    def _build_block(self, lines: list[Line], index: int) -> Block:
        text = ""
        emphasis = []
        for line in lines:
            if text:
                text += "\n" + "   " * line.depth * self.has_indents
            if line.is_bold:
                emphasis.append(Emphasis(EmphasisType.BOLD, len(text), len(text) + len(line.text)))
            elif self.has_bold and (field := re.match(r"[\w ]{1,15}:", line.text)):
                emphasis.append(Emphasis(EmphasisType.BOLD, len(text), len(text) + field.end()))
            text += line.text
        first = lines[0]
        return Block(
            text,
            "page 1",
            BlockType.HEADING if first.heading_level else BlockType.PARAGRAPH,
            level=first.heading_level or first.depth * self.has_depth,
            emphasis=tuple(emphasis),
            cell=TablePosition(0, index + 1, 0) if first.is_row else None,
        )
