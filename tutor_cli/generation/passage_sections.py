"""Division of a long passage into sections, each with its own generated questions."""

from dataclasses import dataclass
from itertools import pairwise

from tutor_cli.generation.verse import is_verse
from tutor_cli.nlu.passage_index import PassageIndex

SECTION_WORDS = 450  # target size of a section
_MAX_SECTIONS = 150
_MAX_QUESTIONS_PER_SECTION = 5
_MIN_VERSE_QUESTIONS = 4
# The fraction of the target size at which a section ends, by the type of boundary.
_PARAGRAPH_BREAK_THRESHOLD = 0.9
_SENTENCE_BREAK_THRESHOLD = 1.4
_MIN_FINAL_SECTION_SENTENCES = 6
_MIN_SOURCE_SENTENCE_WORDS = 5
_MAX_SOURCE_SENTENCE_WORDS = 48


@dataclass(frozen=True)
class PassageSection:
    """A range of sentences, and the position of its questions in the lesson."""

    sentences: range
    source_sentences: tuple[int, ...]  # indexes of the sentences that a question can be generated from
    first_question_index: int  # 0-based index
    question_count: int


def split_passage_sections(passage: PassageIndex) -> list[PassageSection]:
    """Return consecutive sections of about `SECTION_WORDS` words that cover `passage`."""
    word_counts = [len(sentence.text.split()) for sentence in passage.sentences]
    sections = []
    question_count = 0
    for start, end in pairwise([*_find_section_starts(passage, word_counts), len(word_counts)]):
        # A duplicate sentence keeps only its last index.
        index_by_text = {
            passage[index]: index
            for index in range(start, end)
            if _is_source_sentence(passage[index], word_counts[index])
        }
        source_indexes = tuple(sorted(index_by_text.values()))
        section_question_count = _count_questions(range(start, end), len(source_indexes), passage)
        sections.append(
            PassageSection(range(start, end), source_indexes, question_count, section_question_count)
        )
        question_count += section_question_count
    return sections


def _count_questions(sentence_indexes: range, source_count: int, passage: PassageIndex) -> int:
    """Return the number of questions of a section. One sentence of verse can span a whole stanza."""
    if source_count >= _MAX_QUESTIONS_PER_SECTION:
        return _MAX_QUESTIONS_PER_SECTION
    if is_verse_section(sentence_indexes, passage):
        return max(source_count, _MIN_VERSE_QUESTIONS)
    return source_count


def is_verse_section(sentence_indexes: range, passage: PassageIndex) -> bool:
    """Return whether the paragraphs of `sentence_indexes` are verse."""
    paragraph_indexes = dict.fromkeys(passage.sentences[index].paragraph for index in sentence_indexes)
    return is_verse([passage.paragraphs[index] for index in paragraph_indexes])


def _find_section_starts(passage: PassageIndex, word_counts: list[int]) -> list[int]:
    """Return the index of the first sentence of each section, preferring paragraph boundaries."""
    total_words = sum(word_counts)
    section_count = min(_MAX_SECTIONS, max(1, round(total_words / SECTION_WORDS)))
    target_words = total_words / section_count
    starts = [0]
    section_words = 0
    for index, word_count in enumerate(word_counts):
        starts_paragraph = passage.sentences[index].start == 0
        threshold = _PARAGRAPH_BREAK_THRESHOLD if starts_paragraph else _SENTENCE_BREAK_THRESHOLD
        remaining_sentences = len(word_counts) - index
        is_full = section_words >= target_words * threshold
        if is_full and section_count > 1 and remaining_sentences >= _MIN_FINAL_SECTION_SENTENCES:
            starts.append(index)
            section_words = 0
        section_words += word_count
    return starts


def _is_source_sentence(sentence: str, word_count: int) -> bool:
    """Return whether `sentence` is within the length limits and is not itself a question."""
    if not _MIN_SOURCE_SENTENCE_WORDS <= word_count <= _MAX_SOURCE_SENTENCE_WORDS:
        return False
    return not sentence.rstrip('"”').endswith("?")
