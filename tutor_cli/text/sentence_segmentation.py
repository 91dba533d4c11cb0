"""Segmentation of paragraphs into sentences with offsets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sentencex import get_sentence_boundaries

from tutor_cli.text.lexicon import SPEECH_VERBS

_MAX_SENTENCE_CHARACTERS = 600  # a longer sentence is split, at a space if possible
_MAX_SENTENCE_LINES = 4  # a longer sentence of verse is split into its lines
_QUOTED_SPEECH_END = re.compile(r"""[?!…—]["”’']\s*$""")
_SPEECH_VERB = "|".join(sorted(SPEECH_VERBS))
_SPEECH_TAG = re.compile(
    rf"""
    \s* (?: [A-Z][\w'’-]* \.? [ ] ){{1,3}} (?: \w+ly[ ] )?
    (?: (?: {_SPEECH_VERB} )
        (?: [ ] (?: \w+ly | back | again | aloud | out | up ) \b )?
        (?: [.;] | , (?! [ ]? ["“‘'] [A-Z] )
          | [ ] (?: to | in | with | from | as | at | when | while | and | over | through | across ) \b
        )
      | (?: asked | asks | told | tells | warned | begged ) [ ]
        (?: me | him | her | us | them | \w+self | [A-Z]\w+ | (?: his | her | the | their ) [ ] \w+ ) [.,]
    )
    """,
    re.VERBOSE,
)
_SPEAKER_LABEL = re.compile(r"(?<=\n)(?:[A-Z][\w'’.-]*[ ]?){1,3}(?:\([^()\n]*\))?:")


@dataclass(frozen=True)
class Sentence:
    """A sentence and its position in the passage."""

    text: str  # with a space for each line break
    paragraph: int  # 0-based index
    start: int  # character offset in the paragraph


def join_lines(paragraph: str) -> str:
    """Return `paragraph` with a space for each line break, so that its offsets are unchanged."""
    return paragraph.replace("\n", " ")


def split_sentences(paragraphs: Sequence[str]) -> list[Sentence]:
    """Return the sentences of `paragraphs`, omitting those without a letter or digit."""
    sentences = []
    for paragraph_index, paragraph in enumerate(paragraphs):
        for start, end in _iter_sentence_spans(paragraph):
            text = join_lines(paragraph[start:end])
            if any(character.isalnum() for character in text):
                sentences.append(Sentence(text.strip(), paragraph_index, end - len(text.lstrip())))
    return sentences


def _find_sentence_offsets(paragraph: str) -> list[int]:
    """Return the start offset of each sentence of `paragraph`, followed by the length of `paragraph`."""
    text = join_lines(paragraph)
    offsets = {0, len(text), *(match.start() for match in _SPEAKER_LABEL.finditer(paragraph))}
    for previous, boundary in pairwise(get_sentence_boundaries("en", text)):
        start = boundary["start_index"]
        follows_speech = _QUOTED_SPEECH_END.search(text, previous["start_index"], start)
        if not (follows_speech and _SPEECH_TAG.match(text, start)):
            offsets.add(start)
    for start, end in pairwise(sorted(offsets)):
        sentence = paragraph[start:end].rstrip()
        if sentence.count("\n") >= _MAX_SENTENCE_LINES:
            offsets.update(start + match.end() for match in re.finditer("\n", sentence))
    return sorted(offsets)


def _iter_sentence_spans(paragraph: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of each sentence of `paragraph`, within the length limit."""
    for sentence_start, end in pairwise(_find_sentence_offsets(paragraph)):
        start = sentence_start
        while end - start > _MAX_SENTENCE_CHARACTERS:
            limit = start + _MAX_SENTENCE_CHARACTERS
            space_offset = paragraph.rfind(" ", start + 1, limit)
            split_offset = space_offset if space_offset > 0 else limit
            yield start, split_offset
            start = split_offset
        yield start, end
