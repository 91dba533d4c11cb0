"""Import of Moodle's GIFT format. Descriptions form the passage, and answers are literal."""

import re
from dataclasses import dataclass, replace

from tutor_cli.domain.key_syntax import escape_answer
from tutor_cli.domain.lesson import GAP, Lesson, Question, get_option_letter
from tutor_cli.domain.lesson_factory import (
    MAX_PASSAGE_CHARACTERS,
    MAX_QUESTIONS,
    build_lesson,
    build_question,
    check_limit,
)
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.importers.quiz_interactions import (
    Interaction,
    InteractionType,
    add_key_answers,
    build_questions,
    label_questions,
)
from tutor_cli.lesson_io.worksheet.answer_key_parser import ParsedAnswerKey
from tutor_cli.lesson_io.worksheet.parser import ImportResult
from tutor_cli.text.sanitization import strip_markup

_ANSWER_BLOCK_PATTERN = re.compile(r"(?<!\\)\{((?:\\.|[^\\{}])*)\}", re.DOTALL)
_FORMAT_PREFIX_PATTERN = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_BLOCK_TAG_PATTERN = re.compile(
    r"</?(?:p|div|h[1-6]|li|ul|ol|table|tr|blockquote|pre)\b[^<>]*>", re.IGNORECASE
)
_SPACING_TAG_PATTERN = re.compile(r"<(?:br|td|th|img)\b[^<>]*>", re.IGNORECASE)
_TRUTH_VALUES = {"T": "true", "TRUE": "true", "F": "false", "FALSE": "false"}


class _UnsupportedQuestionError(Exception):
    """A question type is unsupported. The message completes a sentence whose subject is the question."""


@dataclass(frozen=True)
class _Answer:
    sign: str  # "=", "~", or "" where there is none
    is_correct: bool  # has full credit
    has_credit: bool  # has full or partial credit
    source: str  # with its GIFT escapes, and without its weight and feedback


def is_gift(text: str) -> bool:
    """Return whether `text` contains a GIFT answer block."""
    return bool(
        re.search(r"(?<!\\)\{\s*(?:[=~#][^{}]{1,2000}|(?:T|F|TRUE|FALSE)(?:\s*#[^{}]{0,2000})?)\s*\}", text)
    )


def import_gift(text: str, default_title: str, passage: Lesson | None, key: ParsedAnswerKey) -> ImportResult:
    """Build the lesson in the GIFT `text`. `passage` and `key` come from companion files."""
    check_limit(len(text), MAX_PASSAGE_CHARACTERS, "characters")
    check_limit(text.count("{"), 2 * MAX_QUESTIONS, "braces")
    paragraphs: list[str] = []
    labelled_questions: dict[str, Question] = {}
    question_count = 0
    notes: list[str] = []
    text = re.sub(r"(?m)^[ \t]*(?://|\$CATEGORY:).*\n?", "", re.sub(r"\r\n?", "\n", text))
    text = _ANSWER_BLOCK_PATTERN.sub(lambda match: " ".join(match[0].split()), text)
    for block in filter(str.strip, re.split(r"\n\s*\n", text)):
        block = re.sub(r"^\s*::.*?(?<!\\)::", "", block, flags=re.DOTALL)
        format_match = _FORMAT_PREFIX_PATTERN.match(block)
        text_format = format_match[1] if format_match else "moodle"
        prefix, *remaining_parts = _ANSWER_BLOCK_PATTERN.split(block)
        if not remaining_parts:
            if re.search(r"(?<!\\)[{}]", block):
                raise LessonParseError(
                    f"“{_decode_text(block, text_format)[:40]}” has a brace with no partner"
                )
            paragraphs += _decode_paragraphs(block, text_format)
            continue
        question_count += 1
        question_text = _decode_question_text(prefix, remaining_parts[-1], text_format)
        try:
            if len(remaining_parts) > 2:
                raise _UnsupportedQuestionError("has several gaps")
            parts = _build_questions(question_text, remaining_parts[0].strip(), text_format)
            labelled_questions |= label_questions(question_count, parts)
        except _UnsupportedQuestionError as error:
            notes.append(f"“{question_text[:50]}” {error}, so it was left out: make it a written question.")
        except LessonParseError as error:
            raise LessonParseError(f"question {question_count} {error}") from error
    if notes and not labelled_questions:
        raise LessonParseError(notes[0].replace(", so it was left out", "").rstrip("."))
    questions = list(add_key_answers(labelled_questions, key).values())
    if passage:
        lesson = build_lesson(passage.title, passage.paragraphs, questions)
        lesson = replace(lesson, simpler_sentences=passage.simpler_sentences)
        return ImportResult(lesson, tuple(notes), tuple(paragraphs))
    return ImportResult(build_lesson(default_title, paragraphs, questions), tuple(notes))


def _decode_paragraphs(source: str, text_format: str) -> list[str]:
    """Return the paragraphs that Moodle displays. A format prefix in `source` overrides `text_format`."""
    if match := _FORMAT_PREFIX_PATTERN.match(source):
        text_format = match[1]
        source = source[match.end() :]
    source = " ".join(source.split())
    text = re.sub(r"\\([~=#{}:\\n])", lambda match: "\n" if match[1] == "n" else match[1], source)
    if text_format == "markdown":
        from markdown_it import MarkdownIt

        text = MarkdownIt().render(text)
    if text_format != "plain":
        text = strip_markup(_BLOCK_TAG_PATTERN.sub("\n", _SPACING_TAG_PATTERN.sub(" ", text)))
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def _decode_text(source: str, text_format: str) -> str:
    return " ".join(_decode_paragraphs(source, text_format))


def _decode_question_text(prefix: str, suffix: str, text_format: str) -> str:
    """Return the question, with a gap for its braces unless they end it."""
    stem = _decode_text(prefix, text_format)
    ending = _decode_text(suffix, text_format)
    if re.search(r"\w", ending) or (ending == "." and not re.search(r"[?.:!]\W*$", stem)):
        return f"{stem} {GAP} {ending}"
    return stem


def _parse_answers(body: str) -> list[_Answer]:
    answers = []
    for sign, source in re.findall(r"([=~]|^)((?:\\.|[^\\=~])+)", body):
        is_correct = has_credit = sign != "~"
        if weight := re.match(r"\s*%(-?[\d.]+)%", source):
            is_correct = bool(re.fullmatch(r"100(?:\.0*)?", weight[1]))
            has_credit = bool(re.match(r"[0.]*[1-9]", weight[1]))
            source = source[weight.end() :]
        if source := re.split(r"(?<!\\)#", source)[0].strip():
            answers.append(_Answer(sign, is_correct, has_credit, source))
    return answers


def _build_questions(text: str, body: str, text_format: str) -> list[Question]:
    """Build the questions for `body`, the content of a question's braces. Matching gives one for each pair."""
    body = re.split(r"(?<!\\)####", body)[0]
    answers = _parse_answers(body.removeprefix("#"))
    is_choice = any(answer.sign == "~" for answer in answers)  # Moodle tests for this before "->"
    credit_count = sum(answer.has_credit for answer in answers)
    if is_choice and credit_count > 1 and not any(answer.is_correct for answer in answers):
        options = [_decode_text(answer.source, text_format) for answer in answers]
        key = [option for option, answer in zip(options, answers, strict=True) if answer.has_credit]
        interaction = Interaction(InteractionType.MULTIPLE_CHOICES, options, key)
    elif not is_choice and len(answers) > 1 and all("->" in answer.source for answer in answers):
        sides = (answer.source.partition("->") for answer in answers)
        pairs = [
            (_decode_text(prompt, text_format), _decode_text(option, "plain")) for prompt, _, option in sides
        ]
        options = sorted({option for _, option in pairs})  # one without a prompt is a distractor
        interaction = Interaction(InteractionType.MATCH, options, pairs=[pair for pair in pairs if pair[0]])
    else:
        return [_build_single_question(text, body, answers, text_format)]
    try:
        return build_questions(text, interaction)
    except LessonParseError as error:
        raise _UnsupportedQuestionError(str(error)) from error


def _build_single_question(text: str, body: str, answers: list[_Answer], text_format: str) -> Question:
    correct_sources = [answer.source for answer in answers if answer.is_correct]
    if not answers:
        return build_question(text, [], [], skill="opinion")
    if not correct_sources:
        raise _UnsupportedQuestionError("has no answer with full credit")
    if body.startswith("#"):
        if not all(re.fullmatch(r"-?\d+(?:\.\d+)?(?::0+(?:\.0+)?)?", source) for source in correct_sources):
            raise _UnsupportedQuestionError("accepts a range of numbers")
        return build_question(text, [source.partition(":")[0] for source in correct_sources], [])
    if any(answer.sign == "~" for answer in answers):
        letters = [get_option_letter(index) for index, answer in enumerate(answers) if answer.is_correct]
        return build_question(text, letters, [_decode_text(answer.source, text_format) for answer in answers])
    if any("->" in source for source in correct_sources):
        raise _UnsupportedQuestionError("is an incomplete matching question")
    if not answers[0].sign and correct_sources[0] in _TRUTH_VALUES:
        return build_question(text, [_TRUTH_VALUES[correct_sources[0]]], [])
    short_answers = [strip_wildcards(_decode_text(source, "plain")) for source in correct_sources]
    if not all(short_answers):  # "*" accepts anything
        return build_question(text, [], [], skill="opinion")
    return build_question(text, [escape_answer(answer) for answer in short_answers], [])


def strip_wildcards(answer: str) -> str:
    """Remove the "*" wildcards around `answer`: marking allows extra words and inflections without them."""
    return re.sub(r"^\*+|(?<![\\*])\*+$", "", answer).replace("\\*", "*").strip()
