"""Import of Moodle XML. Descriptions form the passage, and answers are literal."""

import html
import re
from dataclasses import replace

from markdown_it import MarkdownIt

from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.lesson_factory import MAX_QUESTIONS, check_limit
from tutor_cli.lesson_io.importers.gift import strip_wildcards
from tutor_cli.lesson_io.importers.quiz_builder import (
    MAX_QUIZ_CHARACTERS,
    MAX_QUIZ_TAGS,
    QuizBuilder,
    format_placeholder,
)
from tutor_cli.lesson_io.importers.quiz_interactions import (
    NUMBER_RANGE,
    Interaction,
    InteractionType,
    create_unsupported,
    parse_score,
    select_best_answers,
)
from tutor_cli.lesson_io.importers.xml_tree import Element, parse_xml
from tutor_cli.lesson_io.worksheet.answer_key_parser import ParsedAnswerKey
from tutor_cli.lesson_io.worksheet.parser import ImportResult

_CLOZE_PATTERN = re.compile(r"\{\d*:([A-Z_]+):((?:\\.|[^\\{}])*)\}")
_CLOZE_ANSWER_PATTERN = re.compile(r"(=|%(-?[\d.]+)%)?((?:\\.|[^\\#])*)")
_SELECTION_PATTERN = re.compile(r"\[\[([0-9]{1,3})\]\]")


def import_moodle_xml(
    text: str, default_title: str, passage: Lesson | None, key: ParsedAnswerKey
) -> list[ImportResult]:
    """Build the lessons in the Moodle XML `text`. `passage` and `key` come from companion files."""
    check_limit(text.count("<"), MAX_QUIZ_TAGS, "tags")
    root = parse_xml(text.strip().encode(), "utf-8")
    builder = QuizBuilder(default_title, passage)
    check_limit(
        sum(len(element.text or "") for element in root.iter("text")), MAX_QUIZ_CHARACTERS, "characters"
    )
    for question in root.iter("question"):
        question_type = question.get("type", "")
        markup = _get_markup(question.find("questiontext"))
        if question_type == "description":
            builder.add_item(markup)
        elif question_type in ("cloze", "multianswer"):
            _add_cloze(markup, builder)
        elif question_type in ("gapselect", "ddwtos"):
            _add_selections(question, markup, builder)
        elif question_type != "category":
            hints = [builder.read_text(_get_markup(hint)) for hint in question.iterfind("hint")]
            builder.add_item(markup, [replace(_read_interaction(question, builder), hints=hints)])
    return builder.build_results(key)


def _get_markup(element: Element | None) -> str:
    """Return the text of `element` as HTML, according to its `format` attribute."""
    if element is None or (text_element := element.find("text")) is None:
        return ""
    text = "".join(text_element.itertext())
    match element.get("format"):
        case "html":
            return text
        case "markdown":
            return str(MarkdownIt().render(text))
        case "plain_text":
            text = html.escape(text)
    return re.sub(r"\n\s*\n", "<p>", text.strip())


def _read_interaction(question: Element, builder: QuizBuilder) -> Interaction:
    question_type = question.get("type", "")
    answers = question.findall("answer")
    if question_type in ("shortanswer", "numerical"):
        scores = {
            answer.findtext("text", "").strip(): parse_score(answer.get("fraction")) for answer in answers
        }
        best_answers = select_best_answers(scores)
        if any(
            parse_score(answer.findtext("tolerance"))
            for answer in answers
            if answer.findtext("text", "").strip() in best_answers
        ):
            return NUMBER_RANGE
        return _create_short_answer(best_answers)
    scores = {
        builder.read_text(_get_markup(answer)): parse_score(answer.get("fraction")) for answer in answers
    }
    match question_type:
        case "essay":
            return Interaction(InteractionType.ESSAY)
        case "multichoice" | "truefalse" | "multichoiceset" | "oumultiresponse":
            is_single = question.findtext("single", str(question_type in ("multichoice", "truefalse")))
            return _create_choice(scores, is_single=is_single.strip().lower() in ("true", "1"))
        case "ordering":  # the fraction of an item is its position
            return Interaction(InteractionType.ORDER, answers=sorted(scores, key=scores.__getitem__))
        case "matching" | "match":
            pairs = [
                (builder.read_text(_get_markup(part)), builder.read_text(_get_markup(part.find("answer"))))
                for part in question.iterfind("subquestion")
            ]
            options = sorted({option for _, option in pairs})  # one without a prompt is a distractor
            return Interaction(InteractionType.MATCH, options, pairs=[pair for pair in pairs if pair[0]])
    return create_unsupported(question_type)


def _create_choice(scores: dict[str, float], *, is_single: bool) -> Interaction:
    if is_single:
        return Interaction(InteractionType.CHOICE, list(scores), select_best_answers(scores))
    answers = [option for option, score in scores.items() if score > 0]
    return Interaction(InteractionType.MULTIPLE_CHOICES, list(scores), answers)


def _create_short_answer(patterns: list[str]) -> Interaction:
    answers = [strip_wildcards(pattern) for pattern in patterns]
    if not all(answers):  # "*" accepts anything
        return Interaction(InteractionType.ESSAY)
    return Interaction(InteractionType.TEXT, answers=answers)


def _add_cloze(markup: str, builder: QuizBuilder) -> None:
    """Add an item whose answers are embedded in `markup`, as in "{1:SHORTANSWER:=goat}"."""
    interactions: list[Interaction] = []

    def replace_field(match: re.Match[str]) -> str:
        check_limit(len(interactions), MAX_QUESTIONS, "questions")
        interactions.append(_parse_cloze_field(match[1], match[2], builder))
        return format_placeholder(len(interactions) - 1)

    builder.add_item(_CLOZE_PATTERN.sub(replace_field, markup), interactions)


def _parse_cloze_field(field_type: str, body: str, builder: QuizBuilder) -> Interaction:
    scores = {}
    for source in re.split(r"(?<!\\)~", body):
        if (match := _CLOZE_ANSWER_PATTERN.match(source.strip())) and match[3]:
            text = builder.read_text(re.sub(r'\\([}#~/"\\])', r"\1", match[3]))
            scores[text] = 100 if match[1] == "=" else parse_score(match[2])
    if field_type.startswith(("MULTICHOICE", "MC", "MULTIRESPONSE", "MR")):
        return _create_choice(scores, is_single=field_type.startswith(("MULTICHOICE", "MC")))
    answers = select_best_answers(scores)
    if field_type.startswith(("SHORTANSWER", "SA", "MW")):
        return _create_short_answer(answers)
    if field_type not in ("NUMERICAL", "NM"):
        return create_unsupported(field_type)
    if any(parse_score(answer.partition(":")[2]) for answer in answers):
        return NUMBER_RANGE
    return _create_short_answer([answer.partition(":")[0] for answer in answers])


def _add_selections(question: Element, markup: str, builder: QuizBuilder) -> None:
    """Add an item in whose `markup` "[[2]]" is a gap for the second choice."""
    choices = [
        (choice.findtext("group", ""), builder.read_text(choice.findtext("text", "")))
        for choice in question
        if choice.tag in ("selectoption", "dragbox")
    ]
    interactions: list[Interaction] = []

    def replace_gap(match: re.Match[str]) -> str:
        if not 0 < int(match[1]) <= len(choices):
            return match[0]
        check_limit(len(interactions), MAX_QUESTIONS, "questions")
        group, answer = choices[int(match[1]) - 1]
        # The exported order follows the gaps, so it would reveal the answers.
        options = sorted({text for other_group, text in choices if other_group == group})
        interactions.append(Interaction(InteractionType.CHOICE, options, [answer]))
        return format_placeholder(len(interactions) - 1)

    builder.add_item(_SELECTION_PATTERN.sub(replace_gap, markup), interactions)
