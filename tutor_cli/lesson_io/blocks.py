"""The format-independent structure of a document: what readers produce and the labeller consumes."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class BlockType(StrEnum):
    PARAGRAPH = "paragraph"
    HEADING = "heading"
    LIST_ITEM = "list_item"
    QUOTATION = "quotation"
    RULE = "rule"
    PICTURE = "picture"  # its text is the alternative text, if any


class EmphasisType(StrEnum):
    BOLD = "bold"
    ITALIC = "italic"
    UNDERLINE = "underline"
    HIGHLIGHT = "highlight"


class Emphasis(NamedTuple):
    type: EmphasisType
    start: int  # character offsets in `Block.text`
    end: int


class TablePosition(NamedTuple):
    table: int  # all three count from 0
    row: int
    column: int


@dataclass(frozen=True)
class Block:
    """A paragraph, heading or list item, in reading order."""

    text: str  # without markup; "\n" is a line break that the author made, or may have made
    location: str  # such as "page 2", "line 14" or "slide 3"
    type: BlockType = BlockType.PARAGRAPH
    marker: str = (
        ""  # as displayed by automatic numbering, such as "3." or "(b)"; a typed marker stays in `text`
    )
    level: int = 0  # of a heading, or the nesting depth of a list item
    emphasis: tuple[Emphasis, ...] = ()
    cell: TablePosition | None = None
