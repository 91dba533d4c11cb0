"""Parsing of worksheet text into a lesson. docs/lessons.md describes the accepted layouts."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.lesson_factory import (
    MAX_PASSAGE_CHARACTERS,
    MAX_QUESTIONS,
    build_lesson,
    build_simpler_sentences,
    check_limit,
)
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.worksheet.activity_parser import parse_brainstorm, parse_roleplay
from tutor_cli.lesson_io.worksheet.answer_key_parser import (
    ParsedAnswerKey,
    attach_answer_key,
    parse_key_lines,
)
from tutor_cli.lesson_io.worksheet.line_scanner import Line, scan_lines, unescape_text
from tutor_cli.lesson_io.worksheet.passage_parser import parse_glossary, parse_passage
from tutor_cli.lesson_io.worksheet.question_parser import QuestionParser
from tutor_cli.lesson_io.worksheet.section_splitter import build_outline
from tutor_cli.lesson_io.worksheet.simpler_sentence_parser import extract_simpler_sentences

if TYPE_CHECKING:  # importing the labeller is slow
    from tutor_cli.lesson_io.layout.document import LabelledDocument

MAX_WORKSHEET_LINES = 60_000


@dataclass(frozen=True)
class ImportResult:
    lesson: Lesson
    notes: tuple[str, ...] = ()  # warnings for the teacher
    left_out: tuple[str, ...] = ()  # the omitted lines, such as headings and instructions
    document: LabelledDocument | None = field(default=None, compare=False, repr=False)  # if it was labelled


def check_text_size(text: str) -> None:
    """Raise `LessonParseError` if `text` has too many characters or lines to be parsed."""
    check_limit(len(text), MAX_PASSAGE_CHARACTERS, "characters")
    check_limit(max(text.count("\n"), text.count("\r")), MAX_WORKSHEET_LINES, "lines")


def parse_worksheet(
    text: str, default_title: str, passage: Lesson | None = None, key: ParsedAnswerKey | None = None
) -> ImportResult:
    """Parse the worksheet `text`. `passage` and `key` come from companion files."""
    key = key or ParsedAnswerKey()
    check_text_size(text + key.text)
    lines, simpler_sentences = extract_simpler_sentences(scan_lines(text))
    outline = build_outline(lines, has_passage=passage is None)
    omitted_lines: list[Line] = []
    notes = []
    sections = outline.sections
    parsed_questions = QuestionParser(outline.style, omitted_lines).parse_lines(sections["questions"])
    check_limit(len(parsed_questions), MAX_QUESTIONS, "questions")
    attach_answer_key(parsed_questions, parse_key_lines(sections["key"], outline.style, omitted_lines))
    try:
        attach_answer_key(parsed_questions, key.parse_answers(outline.style, omitted_lines))
    except LessonParseError as error:
        raise LessonParseError(f"in the separate key, {error}") from error
    questions = []
    for number, parsed_question in enumerate(parsed_questions, 1):
        if len(parsed_question.marked_indexes) > 1:
            notes.append(
                f"“{unescape_text(parsed_question.text)[:50]}” needs several options at "
                "once, so it was left out: make it a written question."
            )
        else:
            questions.append(parsed_question.to_question(number))
    if parsed_questions and not questions:
        raise LessonParseError(
            "its questions need several options at once, which the tutor lacks: make them written questions"
        )
    parsed_passage = parse_passage(sections["passage"], omitted_lines)
    if passage:
        omitted_lines += [Line(0, paragraph) for paragraph in parsed_passage.paragraphs]
        parsed_passage = replace(parsed_passage, title=passage.title, paragraphs=list(passage.paragraphs))
        simpler_sentences += passage.simpler_sentences
    lesson = build_lesson(
        parsed_passage.title or default_title,
        parsed_passage.paragraphs,
        questions,
        parse_glossary(sections["glossary"], omitted_lines),
        parsed_passage.settings,
        keep_line_breaks=True,
    )
    lesson = replace(
        lesson,
        brainstorm=parse_brainstorm(sections["brainstorm"]),
        roleplay=parse_roleplay(sections["roleplay"]),
        simpler_sentences=build_simpler_sentences(simpler_sentences),
    )
    return ImportResult(
        lesson,
        tuple(notes),
        tuple(unescape_text(line.text) for line in sorted(omitted_lines, key=lambda line: line.number)),
    )
