"""Reading of Markdown as blocks. It is rendered as HTML, because it may contain any HTML."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tutor_cli.lesson_io.blocks import Block
from tutor_cli.lesson_io.importers.html import LOCATION_ATTRIBUTE, MARKER_ATTRIBUTE, read_html_blocks

_FRONT_MATTER_PATTERN = re.compile(r"\A---\n((?:[\w -]+:.*\n|[ \t]+.*\n|- .*\n){1,50})---(?=\n)")
_TITLE_PATTERN = re.compile(r"(?im)^title: *[\"']?(.*?)[\"']? *$")
_GAP_PATTERN = re.compile(r"(?<!\\)_{3,}")
_FOOTNOTE_REFERENCE_PATTERN = re.compile(r"(?<=\S)\[\^\w+\]")
_MAX_HEADING_WORDS = 12  # a longer paragraph above a line of dashes is followed by a rule


def read_markdown_blocks(text: str) -> list[Block]:
    """Return the blocks of the Markdown `text`, whose lines end in a line feed."""
    # In a worksheet, indentation is layout, and is not code.
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).disable("code")
    text = _FOOTNOTE_REFERENCE_PATTERN.sub("", _FRONT_MATTER_PATTERN.sub(_replace_front_matter, text))
    tokens = parser.parse(_GAP_PATTERN.sub(lambda match: r"\_" * len(match[0]), text))
    _number_items(tokens)
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.markup == "-":
            if len(tokens[index + 1].content.split()) > _MAX_HEADING_WORDS:
                token.tag = tokens[index + 2].tag = "p"
        elif token.type == "inline":
            _preserve_wide_gaps(token)
        token.hidden = False  # the paragraphs of a tight list also need their locations
        if token.map and token.type == "html_block":
            # An element that only sets the location would break the nesting of the block's own tags.
            location = f' {LOCATION_ATTRIBUTE}="line {token.map[0] + 1}"'
            token.content = re.sub(r"<[a-zA-Z]\w*(?=[\s>])", rf"\g<0>{location}", token.content)
        elif token.map:
            token.attrSet(LOCATION_ATTRIBUTE, f"line {token.map[0] + 1}")
    return read_html_blocks(parser.renderer.render(tokens, parser.options, {}))


def _replace_front_matter(match: re.Match[str]) -> str:
    """Return the title in the YAML front matter `match` as a heading, with the same number of lines."""
    title = _TITLE_PATTERN.search(match[1])
    return (f"# {title[1]}" if title else "") + "\n" * match[0].count("\n")


def _preserve_wide_gaps(inline: Token) -> None:
    for child in inline.children or ():
        if child.type == "text":
            child.content = re.sub(r"\t| {3,}", "\xa0" * 3, child.content)


def _number_items(tokens: list[Token]) -> None:
    """Give each ordered item the number that was typed, or the next one if that repeats the previous."""
    previous_numbers: dict[int, tuple[int, int]] = {}  # the typed and displayed numbers, by nesting level
    for token in tokens:
        if token.type == "ordered_list_open":
            previous_numbers.pop(token.level + 1, None)
        elif token.type == "list_item_open" and token.info:
            typed_number = int(token.info)
            previous_typed, previous_displayed = previous_numbers.get(token.level, (-1, -1))
            number = previous_displayed + 1 if typed_number == previous_typed else typed_number
            previous_numbers[token.level] = (typed_number, number)
            token.attrSet(MARKER_ATTRIBUTE, f"{number}{token.markup}")
