"""Assembly of a quiz's items into lessons, one for each passage."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tutor_cli.domain.lesson import GAP, Lesson, Question
from tutor_cli.domain.lesson_factory import MAX_QUESTIONS, build_lesson, check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.blocks import Block, BlockType
from tutor_cli.lesson_io.importers.html import read_html_blocks
from tutor_cli.lesson_io.importers.quiz_interactions import (
    Interaction,
    InteractionType,
    add_key_answers,
    build_questions,
    label_questions,
)
from tutor_cli.lesson_io.worksheet.answer_key_parser import ParsedAnswerKey
from tutor_cli.lesson_io.worksheet.line_scanner import is_instruction
from tutor_cli.lesson_io.worksheet.parser import ImportResult

MAX_QUIZ_TAGS = 400_000
MAX_QUIZ_CHARACTERS = 3_000_000  # of HTML, in all items

_PLACEHOLDER_PATTERN = re.compile("\ue000([0-9]{1,6})\ue001")
_SENTENCE_BOUNDARY_PATTERN = re.compile(r"(?<=[.!?]) (?=[A-Z“\"])|\n")
_MAX_INSTRUCTION_WORDS = 25
# Shorter text above a question is a part of that question.
_MIN_FIRST_PASSAGE_WORDS = 12
_MIN_LATER_PASSAGE_WORDS = 40


def format_placeholder(index: int) -> str:
    """Return the text that marks the position of the interaction `index` in an item's HTML."""
    return f"\ue000{index}\ue001"


@dataclass
class _Section:
    title: str = ""
    paragraphs: list[str] = field(default_factory=list)
    questions: dict[str, Question] = field(default_factory=dict)  # by label


class QuizBuilder:
    """An accumulator of items. `passage` comes from a companion file, and replaces the quiz's own."""

    def __init__(self, default_title: str, passage: Lesson | None) -> None:
        self.title = default_title
        self.notes: list[str] = []
        self._passage = passage
        self._section = _Section()
        self._sections = [self._section]
        self._left_out: list[str] = []
        self._item_count = 0
        self._interaction_count = 0
        self._character_count = 0
        self._tag_count = 0

    def read_text(self, markup: str) -> str:
        """Return the HTML `markup` as one line of plain text."""
        blocks = self._read_blocks(markup)
        texts = [block.text for block in blocks if block.type is not BlockType.PICTURE]
        return " ".join(" ".join(texts or [block.text for block in blocks]).split())

    def _read_blocks(self, markup: str) -> list[Block]:
        self._character_count += len(markup)
        self._tag_count += markup.count("<")
        check_limit(self._character_count, MAX_QUIZ_CHARACTERS, "characters")
        check_limit(self._tag_count, MAX_QUIZ_TAGS // 4, "HTML tags")
        if "<" not in markup and "&" not in markup:
            return [Block(" ".join(markup.split()), "")]
        return read_html_blocks(markup)

    def add_item(self, markup: str, interactions: Sequence[Interaction] = ()) -> None:
        """Add the HTML `markup`, which may have a placeholder for each of `interactions`. The others follow it."""
        self._item_count += 1
        check_limit(self._item_count, 3 * MAX_QUESTIONS, "items")
        check_limit(self._interaction_count + len(interactions), MAX_QUESTIONS, "questions")
        placed_indexes = set(map(int, _PLACEHOLDER_PATTERN.findall(markup)))
        blocks = [
            block for block in self._read_blocks(markup) if block.text and block.type is not BlockType.PICTURE
        ]
        blocks += [
            Block(format_placeholder(index), "")
            for index in range(len(interactions))
            if index not in placed_indexes
        ]
        remaining = dict(enumerate(interactions))
        context: list[Block] = []
        for block in blocks:
            indexes = [
                index for index in map(int, _PLACEHOLDER_PATTERN.findall(block.text)) if index in remaining
            ]
            if not indexes:
                context.append(block)
            for index in dict.fromkeys(indexes):
                interaction = remaining.pop(index)
                stem = _extract_gap_sentence(block.text, index) or interaction.prompt
                if not stem and context and interaction.type is not InteractionType.MATCH:
                    stem = _pop_stem(context)
                stem_parts = [*self._add_context(context), stem]
                if interaction.type is InteractionType.MATCH:  # each pair has its own wording
                    self._left_out += filter(None, stem_parts)
                self._add_interaction(" ".join(stem_parts), interaction)
                context = []
        self._left_out += self._add_context(context, is_description=not interactions)

    def _add_context(self, blocks: list[Block], *, is_description: bool = False) -> list[str]:
        """Use `blocks` as a passage if they are one. Otherwise return their texts, except for instructions."""
        title = ""
        texts: list[str] = []
        for block in blocks:
            if len(block.text.split()) <= _MAX_INSTRUCTION_WORDS and is_instruction(block.text):
                self._left_out.append(block.text)
            elif block.type is BlockType.HEADING and not title and not texts:
                title = block.text
            else:
                texts += filter(None, _PLACEHOLDER_PATTERN.sub("", block.text).split("\n\n"))
        if texts and (
            section := next((other for other in self._sections if other.paragraphs == texts), None)
        ):
            self._section = section  # each item of a QTI test repeats its passage
            return []
        has_passage = bool(self._section.paragraphs or self._passage)
        word_count = sum(len(text.split()) for text in texts)
        is_long = word_count >= (_MIN_LATER_PASSAGE_WORDS if has_passage else _MIN_FIRST_PASSAGE_WORDS)
        is_quotation = " ".join(texts).strip('"“”‘’') in " ".join(self._section.paragraphs)
        if is_quotation or not (is_long or (is_description and not self._section.questions)):
            self._left_out += [title] if title else []
            return texts
        if self._section.paragraphs and self._section.questions:
            self._section = _Section()
            self._sections.append(self._section)
        self._section.title = self._section.title or title
        self._section.paragraphs += texts
        return []

    def _add_interaction(self, text: str, interaction: Interaction) -> None:
        self._interaction_count += 1
        try:
            self._section.questions |= label_questions(
                self._interaction_count, build_questions(text, interaction)
            )
        except LessonParseError as error:
            self.notes.append(f"The question “{' '.join(text.split())[:50]}” {error}, so it was left out.")

    def build_results(self, key: ParsedAnswerKey) -> list[ImportResult]:
        """Return a result for each passage. `key` comes from a companion file."""
        sections = self._sections
        questions = {label: question for section in sections for label, question in section.questions.items()}
        questions = add_key_answers(questions, key)
        left_out = list(dict.fromkeys(self._left_out))
        if self._passage:
            left_out += [paragraph for section in sections for paragraph in section.paragraphs]
            lessons = [build_lesson(self._passage.title, self._passage.paragraphs, list(questions.values()))]
        else:
            lessons = [
                build_lesson(
                    section.title or self.title,
                    section.paragraphs,
                    [questions[label] for label in section.questions],
                )
                for section in sections
            ]
        return [ImportResult(lessons[0], tuple(self.notes), tuple(left_out)), *map(ImportResult, lessons[1:])]


def _pop_stem(context: list[Block]) -> str:
    """Remove and return the question at the end of `context`, with any instruction that follows it."""
    block = context.pop()
    preceding_lines, _, last_line = block.text.rpartition("\n")
    if preceding_lines:  # a passage may be in the same paragraph
        context.append(replace(block, text=preceding_lines.strip()))
    texts = [last_line]
    if context and is_instruction(texts[0]) and "?" not in texts[0] and context[-1].text.endswith("?"):
        texts.insert(0, context.pop().text)
    return " ".join(texts)


def _extract_gap_sentence(text: str, index: int) -> str:
    """Return the sentence of `text` that has the placeholder `index`, with a gap for it, or "" if it has no words."""
    placeholder = format_placeholder(index)
    sentence = next(part for part in _SENTENCE_BOUNDARY_PATTERN.split(text) if placeholder in part)
    if not re.search(r"\w", _PLACEHOLDER_PATTERN.sub("", sentence)):
        # The field is below its question.
        return _PLACEHOLDER_PATTERN.split(text.partition(placeholder)[0])[-1].strip()
    sentence = re.sub(rf"(?<=\?)\s*{placeholder}\s*$", "", sentence)
    return _PLACEHOLDER_PATTERN.sub("(…)", sentence.replace(placeholder, f" {GAP} "))
