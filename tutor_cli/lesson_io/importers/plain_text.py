"""Reading of plain text as blocks."""

import re
from itertools import groupby

from tutor_cli.lesson_io.blocks import Block, BlockType
from tutor_cli.lesson_io.importers.spans import Span, fill_block

_RULE_PATTERN = re.compile(r"\s*(?:[-=*~–—]\s*){3,}")


def read_plain_text_blocks(text: str) -> list[Block]:
    """Return a block for each rule in `text`, and for each run of lines between blank lines and rules."""
    blocks = []
    for block_type, group in groupby(enumerate(text.split("\n"), 1), lambda item: _classify_line(item[1])):
        numbers, lines = zip(*group, strict=True)
        location = f"line {numbers[0]}"
        if block_type is BlockType.RULE:
            blocks.append(Block("", location, block_type))
        else:
            blocks += fill_block(Block("", location), [Span("\n".join(lines))])
    return blocks


def _classify_line(line: str) -> BlockType | None:
    if not line.strip():
        return None
    return BlockType.RULE if _RULE_PATTERN.fullmatch(line) else BlockType.PARAGRAPH
