"""The passage, with numbered paragraphs and highlighted evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar, NamedTuple

from rich.cells import set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tutor_cli.text.line_numbering import number_lines
from tutor_cli.text.sentence_segmentation import Sentence, join_lines
from tutor_cli.text.tokenization import SURFACE_WORD
from tutor_cli.text.word_occurrence import count_occurrences

_MAX_LINE_WIDTH_CELLS = 76  # longer lines are hard to read
_MIN_LINE_WIDTH_CELLS = 2  # the width of a wide character
_RIGHT_MARGIN_CELLS = 2
_SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# The styles of spans. A span whose style is a `Style` covers one sentence, and has its number as metadata.
_EVIDENCE_SPAN = "evidence"
_NUMBER_SPAN = "number"

type _SentenceStart = tuple[int, int]  # the 1-based number in the passage, and the offset in the paragraph


class _WrappedLine(NamedTuple):
    paragraph_number: int | None  # set only on the first line of a paragraph
    text: Text
    line_number: int | None = None  # set only on the first row of a line of verse

    @property
    def is_highlighted(self) -> bool:
        return any(span.style == _EVIDENCE_SPAN for span in self.text.spans)


_BLANK_LINE = _WrappedLine(None, Text())


def _number_sentences(paragraph: Text, sentence_starts: Sequence[_SentenceStart]) -> Text:
    """Return `paragraph` with a superscript number before each sentence, and a span over each."""
    numbered_paragraph, *sentences = paragraph.divide([offset for _, offset in sentence_starts])
    for (number, _), sentence in zip(sentence_starts, sentences, strict=True):
        label = str(number).translate(_SUPERSCRIPT_DIGITS)
        numbered_sentence = Text.assemble((label, _NUMBER_SPAN), sentence)
        numbered_sentence.stylize(Style(meta={"sentence": number}))
        numbered_paragraph.append_text(numbered_sentence)
    return numbered_paragraph


class PassageView(ScrollView, can_focus=False):
    """Renders only the visible lines, so rendering time is independent of the passage's length."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"passage--number", "passage--evidence"}

    @dataclass
    class WordSelected(Message):
        """Posted when a word of the passage is clicked."""

        word: str
        occurrence_number: (
            int | None
        )  # 1-based, among the same words of the passage; None if there is only one

    @dataclass
    class SentenceSelected(Message):
        """Posted instead of `WordSelected` while the sentences are numbered."""

        number: int  # 1-based

    def __init__(self, *, has_line_numbers: bool = False) -> None:
        super().__init__()
        self._has_line_numbers = has_line_numbers
        self._line_number_width = 0
        self._paragraphs: Sequence[str] = ()
        self._highlights: Sequence[str] = ()
        self._lines: list[_WrappedLine] = []
        self._numbered_sentences: Sequence[Sentence] = ()
        self._wrap_cache: dict[
            tuple[str, int, tuple[str, ...], tuple[_SentenceStart, ...]], list[list[Text]]
        ] = {}

    @property
    def _margin_width(self) -> int:
        """The width in cells of the largest paragraph number, any line number and the highlight marker."""
        return len(str(len(self._paragraphs))) + self._line_number_width + 1

    def set_passage(
        self,
        paragraphs: Sequence[str],
        highlights: Sequence[str],
        numbered_sentences: Sequence[Sentence] = (),
    ) -> None:
        """Display `paragraphs`, and scroll the substrings in `highlights` into view.

        `numbered_sentences` is either empty or every sentence of `paragraphs`.
        """
        if (paragraphs, highlights, numbered_sentences) != (
            self._paragraphs,
            self._highlights,
            self._numbered_sentences,
        ):
            self._paragraphs = paragraphs
            self._highlights = highlights
            self._numbered_sentences = numbered_sentences
            self._update_layout()

    def on_resize(self) -> None:
        self._update_layout()

    def _update_layout(self) -> None:
        """Wrap the paragraphs to the current width, and scroll the highlighted lines into view."""
        numbered_paragraphs = number_lines(self._paragraphs)
        if self._has_line_numbers:
            self._line_number_width = len(f" L{sum(map(len, numbered_paragraphs))}")
        width = min(self.size.width - self._margin_width - _RIGHT_MARGIN_CELLS, _MAX_LINE_WIDTH_CELLS)
        if width < _MIN_LINE_WIDTH_CELLS:
            return
        starts_by_paragraph: dict[int, list[_SentenceStart]] = {}
        for number, sentence in enumerate(self._numbered_sentences, 1):
            starts_by_paragraph.setdefault(sentence.paragraph + 1, []).append((number, sentence.start))
        self._lines = []
        for paragraph_number, paragraph in enumerate(self._paragraphs, 1):
            sentence_starts = tuple(starts_by_paragraph.get(paragraph_number, ()))
            first_index = len(self._lines)
            wrapped_lines = self._wrap_paragraph(paragraph, width, sentence_starts)
            for (line_number, _), rows in zip(
                numbered_paragraphs[paragraph_number - 1], wrapped_lines, strict=True
            ):
                for index, text in enumerate(rows):
                    label = paragraph_number if len(self._lines) == first_index else None
                    self._lines.append(_WrappedLine(label, text, None if index else line_number))
            self._lines.append(_BLANK_LINE)
        self.virtual_size = Size(width, len(self._lines))
        self.refresh()
        if highlighted_indexes := [index for index, line in enumerate(self._lines) if line.is_highlighted]:
            self.call_after_refresh(self._scroll_to_lines, highlighted_indexes[0], highlighted_indexes[-1])

    def _wrap_paragraph(
        self, paragraph: str, width: int, sentence_starts: tuple[_SentenceStart, ...]
    ) -> list[list[Text]]:
        """Return the cached rows of each line of `paragraph`, `width` cells wide, with spans for the highlights."""
        joined_text = join_lines(paragraph)
        highlights = tuple(highlight for highlight in self._highlights if highlight in joined_text)
        cache_key = (paragraph, width, highlights, sentence_starts)
        if cache_key not in self._wrap_cache:
            text = Text(paragraph)
            for highlight in highlights:
                for match in re.finditer(re.escape(highlight), joined_text):
                    text.stylize(_EVIDENCE_SPAN, *match.span())
            if sentence_starts:
                text = _number_sentences(text, sentence_starts)
            self._wrap_cache[cache_key] = [
                list(line.wrap(self.app.console, width)) for line in text.split(allow_blank=True)
            ]
        return self._wrap_cache[cache_key]

    def _scroll_to_lines(self, first_index: int, last_index: int) -> None:
        """Centre the lines from `first_index` to `last_index`, unless all of them are visible."""
        if first_index < self.scroll_offset.y or last_index >= self.scroll_offset.y + self.size.height:
            top_padding = max(1, (self.size.height - (last_index - first_index)) // 2)
            self.scroll_to(y=first_index - top_padding, animate=False)

    def scroll_to_paragraph(self, paragraph_number: int) -> None:
        """Scroll to the paragraph with the 1-based `paragraph_number`, if it is displayed."""
        for index, line in enumerate(self._lines):
            if line.paragraph_number == paragraph_number:
                self.scroll_to(y=index, animate=False)
                return

    def _get_line(self, y: int) -> _WrappedLine:
        """Return the line at row `y` of the viewport, which is blank past the end of the passage."""
        index = y + self.scroll_offset.y
        return self._lines[index] if index < len(self._lines) else _BLANK_LINE

    def render_line(self, y: int) -> Strip:
        """Return the margin and text at row `y` of the viewport."""
        line = self._get_line(y)
        paragraph_number, text, line_number = line
        base_style = self.rich_style
        evidence_style = self.get_component_rich_style("passage--evidence")
        number_style = base_style + Style(color=self.get_component_rich_style("passage--number").color)
        number_label = str(paragraph_number or "").rjust(self._margin_width - self._line_number_width - 1)
        if self._has_line_numbers:
            number_label += (f"L{line_number}" if line_number else "").rjust(self._line_number_width)
        highlight_marker = "▌" if line.is_highlighted else " "
        segments = [Segment(number_label + highlight_marker, number_style)]
        character_styles = [base_style] * len(text)
        for span_style, style in ((_EVIDENCE_SPAN, evidence_style), (_NUMBER_SPAN, number_style)):
            for span in text.spans:
                if span.style == span_style:
                    character_styles[span.start : span.end] = [style] * (span.end - span.start)
        offset = 0
        for style, run in groupby(character_styles):
            end = offset + len(list(run))
            segments.append(Segment(text.plain[offset:end], style))
            offset = end
        return Strip(segments).adjust_cell_length(self.size.width, base_style)

    def on_click(self, event: events.Click) -> None:
        """Post `SentenceSelected` or `WordSelected` for a single click on the text."""
        position = event.get_content_offset(self)
        if position is None or event.chain > 1 or position.x < self._margin_width:
            return
        text = self._get_line(position.y).text
        character_index = len(set_cell_size(text.plain, position.x - self._margin_width))
        if self._numbered_sentences:
            for span in text.spans:
                if isinstance(span.style, Style) and span.start <= character_index < span.end:
                    self.post_message(self.SentenceSelected(span.style.meta["sentence"]))
            return
        for match in SURFACE_WORD.finditer(text.plain):
            if match.start() <= character_index < match.end():
                line_index = position.y + self.scroll_offset.y
                self.post_message(self.WordSelected(match[0], self._get_occurrence_number(match, line_index)))

    def _get_occurrence_number(self, match: re.Match[str], line_index: int) -> int | None:
        """Return the number of `match`, a word of line `line_index`, among its occurrences; None if it is unique."""
        lines = [line.text.plain for line in self._lines]
        if count_occurrences(match[0], " ".join(lines)) == 1:
            return None
        return count_occurrences(match[0], " ".join([*lines[:line_index], lines[line_index][: match.end()]]))
