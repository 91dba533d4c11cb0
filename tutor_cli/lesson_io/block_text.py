"""Formatting of blocks as worksheet text, for a document that is written in the lesson syntax."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.lesson_io.blocks import Block, BlockType, EmphasisType
from tutor_cli.lesson_io.importers.question_bank import Grid, format_table_text

_MAX_TABLE_CELLS = 1_000_000


def format_blocks(blocks: Iterable[Block]) -> str:
    """Return `blocks` as Markdown, with each table converted by `format_table_text`."""
    text_blocks = (block for block in blocks if block.type not in (BlockType.PICTURE, BlockType.RULE))
    sections = []
    for table_index, group in groupby(text_blocks, lambda block: block.cell and block.cell.table):
        if table_index is None:
            sections.append(_join_blocks(group))
        else:
            sections.append(format_table_text(_build_grid(group)))
    return "\n\n".join(sections)


def _build_grid(blocks: Iterable[Block]) -> Grid:
    rows: dict[int, dict[int, list[Block]]] = defaultdict(lambda: defaultdict(list))
    for block in blocks:
        if block.cell:
            rows[block.cell.row][block.cell.column].append(block)
    column_count = 1 + max(max(row) for row in rows.values())
    check_limit(len(rows) * column_count, _MAX_TABLE_CELLS, "table cells")
    return [[_join_blocks(row[column]) for column in range(column_count)] for row in rows.values()]


def _join_blocks(blocks: Iterable[Block]) -> str:
    runs = groupby(blocks, lambda block: block.type is BlockType.LIST_ITEM)
    return "\n\n".join(("\n" if is_list else "\n\n").join(map(_format_block, run)) for is_list, run in runs)


def _format_block(block: Block) -> str:
    if block.type is BlockType.HEADING:
        return " ".join(["#" * min(block.level, 6), *f"{block.marker} {block.text}".split()])
    text = _mark_emphasis(block)
    if not block.marker:
        return text
    indent = "   " * block.level
    return f"{indent}{block.marker} " + text.replace("\n", f"\n{indent}   ")


def _mark_emphasis(block: Block) -> str:
    """Return the text of `block` with its bold, underlined and highlighted words between asterisks."""
    mask = bytearray(len(block.text))
    for kind, start, end in block.emphasis:
        if kind is not EmphasisType.ITALIC:
            mask[start:end] = b"\1" * (end - start)
    parts = []
    for match in re.finditer(b"\0+|\1+", mask):
        start, end = match.span()
        segment = block.text[start:end]
        splits_word = block.text[start - 1 : start].isalnum() or block.text[end : end + 1].isalnum()
        if mask[start] and not splits_word and not re.search(r"^\W{0,9}_|[_*]$", segment):
            segment = re.sub(r"\S(?:.*\S)?", r"**\g<0>**", segment)
        parts.append(segment)
    return "".join(parts)
