"""Line numbers of poems and plays, whose paragraphs contain line breaks."""

import re
from collections.abc import Iterable, Sequence

from tutor_cli.text.sentence_segmentation import Sentence

_MAX_VERSE_LINE_CHARACTERS = 100  # a longer paragraph without line breaks is prose, such as an introduction
_LINE_REFERENCE_PATTERN = re.compile(
    r"""
      \b (?: lines? | ll?\. ) \s* \d
    | \b lines? \s (?: one | two | three | four | five | six | seven | eight | nine | ten | eleven | twelve ) \b
    | \b (?: third | fourth | fifth | sixth | seventh | eighth | ninth | tenth | \d+(?:st|nd|rd|th) ) \s line \b
    """,
    re.IGNORECASE | re.VERBOSE,
)


def cites_line(text: str) -> bool:
    """Return whether `text` refers to a line by its number."""
    return bool(_LINE_REFERENCE_PATTERN.search(text))


def has_line_breaks(paragraphs: Sequence[str]) -> bool:
    return any("\n" in paragraph for paragraph in paragraphs)


def needs_line_numbers(paragraphs: Sequence[str], question_texts: Iterable[str]) -> bool:
    """Return whether `paragraphs` have lines, and one of `question_texts` cites a line."""
    return has_line_breaks(paragraphs) and any(map(cites_line, question_texts))


def number_lines(paragraphs: Sequence[str]) -> list[list[tuple[int | None, str]]]:
    """Return the 1-based number and the text of each line of each paragraph. Prose has the number None."""
    numbered_paragraphs: list[list[tuple[int | None, str]]] = []
    line_count = 0
    for paragraph in paragraphs:
        lines = paragraph.split("\n")
        if len(lines) == 1 and len(paragraph) > _MAX_VERSE_LINE_CHARACTERS:
            numbered_paragraphs.append([(None, paragraph)])
        else:
            numbered_paragraphs.append(list(enumerate(lines, line_count + 1)))
            line_count += len(lines)
    return numbered_paragraphs


def find_line_sentence(
    line_number: int, paragraphs: Sequence[str], sentences: Sequence[Sentence]
) -> int | None:
    """Return the index of the sentence that contains the middle of line `line_number`, or None."""
    for paragraph_index, lines in enumerate(number_lines(paragraphs)):
        offset = 0
        for number, line in lines:
            if number == line_number:
                indexes = [
                    index
                    for index, sentence in enumerate(sentences)
                    if sentence.paragraph == paragraph_index and sentence.start <= offset + len(line) // 2
                ]
                return max(indexes, default=None)
            offset += len(line) + 1
    return None
