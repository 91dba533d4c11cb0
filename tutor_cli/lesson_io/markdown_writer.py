"""Serialization of a lesson to Markdown that parses back to an equal lesson, with its text escaped."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from tutor_cli.domain.activity_script import Idea, RoleplayScript
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Lesson, Question, get_option_letter
from tutor_cli.domain.lesson_factory import protect_answer
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.worksheet.line_scanner import (
    ESCAPABLE_CHARACTER_CLASS,
    PART_HEADING_PATTERN,
    is_boilerplate,
    is_instruction,
)
from tutor_cli.lesson_io.worksheet.parser import parse_worksheet
from tutor_cli.lesson_io.worksheet.passage_parser import is_worksheet_metadata
from tutor_cli.lesson_io.worksheet.section_splitter import classify_heading

type Escaper = Callable[[str], str]

_DEFAULT_HINT_COUNT = 3
_SPECIAL_CHARACTER_PATTERN = re.compile(
    r"""
      [\\*|<>\[`~{] | &(?=[#\w]) | ^\# | \#$         # Markdown, HTML and GIFT
    | ^[-+](?![^-\s]) | ^_+(?=[_\s]*$)               # a bullet or a horizontal rule
    | (?<=[^\s_])_+ | (?<!_)(?!___(?!\w))_+          # underscores, except for a gap after a space
    | (?<=[.?!]\ )___$                               # a final gap, which looks like a line to write on
    | [（）．：？→←✓✔✅]                               # full-width punctuation and answer markers
    | (?:(?<=\b[A-Ha-h])|(?<=\bAns)|(?<=\bAnswer))[.):\]](?!$)  # the end of a label
    | \((?=\s*\d|(?i:ans|key|correct|right))         # a score or an inline answer
    """,
    re.VERBOSE,
)


def escape_markdown(text: str) -> str:
    """Escape the characters of `text` that are markup, or that commonly look like a worksheet's labels."""
    return _SPECIAL_CHARACTER_PATTERN.sub(
        lambda match: "".join(f"\\{character}" for character in match[0]), text
    )


def _escape_all_punctuation(text: str) -> str:
    """Escape the start of `text` and all its punctuation, so that no rule of the worksheet parser applies."""
    return _escape_first_character(re.sub(ESCAPABLE_CHARACTER_CLASS, r"\\\g<0>", text))


def _escape_first_character(text: str) -> str:
    return text if text.startswith("\\") else f"\\{text}"


def format_markdown(lesson: Lesson) -> str:
    """Return `lesson` as Markdown, with minimal escaping unless that would parse to a different lesson."""
    minimally_escaped = _format_lesson(lesson, escape_markdown)
    parsed = _try_parse_markdown(minimally_escaped)
    if parsed == lesson:
        return minimally_escaped
    fully_escaped = _format_lesson(lesson, _escape_all_punctuation)
    # A drafted question is not normalized yet, so it can differ from its parsed form in both files.
    return minimally_escaped if parsed == _try_parse_markdown(fully_escaped) else fully_escaped


def _try_parse_markdown(markdown: str) -> Lesson | None:
    try:
        return parse_worksheet(markdown, "").lesson
    except LessonParseError:
        return None


def _format_lesson(lesson: Lesson, escape: Escaper) -> str:
    settings = [f"Level: {lesson.level}"] if lesson.level else []
    settings += _format_fields({"Topic": [lesson.topic]}, escape)
    if lesson.hints != _DEFAULT_HINT_COUNT:
        settings.append(f"Hints: {lesson.hints}")
    if not lesson.chat:
        settings.append("Chat: off")
    blocks = [_format_title(escape(lesson.title)), "\n".join(settings)]
    blocks += (_format_lines(paragraph, escape) for paragraph in lesson.paragraphs)
    if lesson.questions:
        blocks.append("## Questions")
        blocks += (
            _format_question(number, question, escape) for number, question in enumerate(lesson.questions, 1)
        )
    if lesson.glossary:
        entries = (f"- {escape(word)}: {escape(meaning)}" for word, meaning in lesson.glossary)
        blocks += ["## Glossary", "\n".join(entries)]
    if lesson.simpler_sentences:
        entries = (
            f"- Sentence: {escape(sentence)}\n  Simpler wording: {escape(wording)}"
            for sentence, wording in lesson.simpler_sentences
        )
        blocks += ["## Simpler sentences", "\n".join(entries)]
    if lesson.brainstorm:
        lines = [f"Question: {escape(lesson.brainstorm.name)}", *_format_idea(lesson.brainstorm, escape)]
        blocks += ["## Brainstorm", "\n".join(lines)]
    if lesson.roleplay:
        blocks += ["## Role-play", *_format_roleplay(lesson.roleplay, escape)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _is_structural_text(text: str) -> bool:
    """Return whether `text` would be parsed as a heading, an instruction or boilerplate."""
    return bool(
        classify_heading(text)
        or PART_HEADING_PATTERN.match(text)
        or is_instruction(text)
        or is_boilerplate(text)
    )


def _format_title(title: str) -> str:
    """Return a heading for the escaped `title`, or a `Title:` line if a heading would be misread."""
    if _is_structural_text(title) or is_worksheet_metadata(title) or ":" in title or "\\" in title:
        return f"Title: {title}"
    return f"# {title}"


def _format_lines(paragraph: str, escape: Escaper) -> str:
    """Return `paragraph` escaped, with a backslash before each of its line breaks."""
    first_line, *other_lines = map(escape, paragraph.split("\n"))
    other_lines = [
        line if re.match(r"[^\W\d]+,? ", line) else _format_paragraph(line) for line in other_lines
    ]
    return "\\\n".join([_format_paragraph(first_line), *other_lines])


def _format_paragraph(text: str) -> str:
    """Prefix a backslash to the escaped `text` if it could be read as a heading, instruction or question."""
    is_sentence = re.match(r"[\"“‘']?[^\W\d]{2}|[AI] \w", text) and text.endswith((".", '"', "”", "!"))
    has_label = re.match(r"(?i)[ivx]+[.)]|(?:no|q\w*)\W*\d|[^.]{0,40}[:=]|[^.]{0,25}\s[-–—]\s", text)
    if is_sentence and not has_label and not _is_structural_text(text):
        return text
    return _escape_first_character(text)


def _format_fields(fields: Mapping[str, Iterable[str]], escape: Escaper) -> list[str]:
    return [f"{name}: {escape(value)}" for name, values in fields.items() for value in values if value]


def _format_question(number: int, question: Question, escape: Escaper) -> str:
    lines = [f"{number}. {escape(question.text)}"]
    lines += (
        f"{get_option_letter(index)}. {escape(option)}" for index, option in enumerate(question.options)
    )
    lines += _format_key(question, escape)
    fields = {
        "Wrong option": question.wrong_options,
        "Skill": [question.skill],
        "Evidence": question.evidence,
        "Hint": question.hints,
        "Simpler wording": [question.simpler_wording],
    }
    lines += _format_fields(fields, escape)
    if question.draft:
        lines.append("Draft: yes")
    for example in question.examples:
        example_fields = {f"Example ({example.verdict})": [example.student], "Feedback": [example.feedback]}
        lines += _format_fields(example_fields, escape)
    return "\n   ".join(lines)


def _format_key(question: Question, escape: Escaper) -> Iterator[str]:
    """Yield the lines for the answer mode, the key and the suggested key of `question`."""
    if question.answer_mode != AnswerMode.ANY:
        yield f"Answer mode: {question.answer_mode}"
    for name, answers in {
        "Answer": question.answers,
        "Unconfirmed answer": question.suggested_answers,
    }.items():
        if not question.options:
            yield from (f"{name}: {escape(protect_answer(answer, question.text))}" for answer in answers)
            continue
        letters = [get_option_letter(question.options.index(answer)) for answer in answers]
        if question.answer_mode == AnswerMode.ANY:
            yield from (f"{name}: {letter}" for letter in letters)
        elif letters:
            yield f"{name}: {', '.join(letters)}"
    yield from _format_fields({"Suggestion evidence": question.suggestion_evidence}, escape)
    if question.suggestion_confidence is not None:
        yield f"Suggestion confidence: {question.suggestion_confidence}"


def _format_idea(idea: Idea, escape: Escaper) -> Iterator[str]:
    """Yield the lines below the name of `idea`: its fields, then its children."""
    yield from _format_fields(
        {"Example": idea.examples, "Comment": [idea.comment], "Nudge": [idea.nudge]}, escape
    )
    for child in idea.under:
        yield f"- {escape(child.name)}"
        yield from (f"  {line}" for line in _format_idea(child, escape))


def _format_roleplay(roleplay: RoleplayScript, escape: Escaper) -> Iterator[str]:
    header = {"Character": [roleplay.character], "Setting": [roleplay.setting], "Debrief": [roleplay.debrief]}
    yield "\n".join(_format_fields(header, escape))
    for scene in roleplay.scenes:
        lines = [f"Scene: {escape(scene.name)}", f"Says: {escape(scene.says)}"]
        for choice in scene.choices:
            choice_lines = [
                f"- Choice: {escape(choice.wordings[0])}",
                *_format_fields({"Also": choice.wordings[1:]}, escape),
                f"Score: {choice.score}",
                *_format_fields({"Feedback": [choice.feedback], "Next": [choice.next]}, escape),
            ]
            lines.append("\n  ".join(choice_lines))
        yield "\n".join(lines)
