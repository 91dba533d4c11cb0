"""Construction of validated, normalized lessons and questions. Every importer uses these functions."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.enums import Verdict
from tutor_cli.domain.key_syntax import (
    POINTS_ANNOTATION,
    is_open_ended,
    parse_literal,
    quote_literal,
    split_alternatives,
)
from tutor_cli.domain.lesson import (
    DEFAULT_HINTS,
    GAP,
    MAX_HINTS,
    AnswerExample,
    Lesson,
    Question,
    assign_question_ids,
)
from tutor_cli.domain.level import MAX_LEVEL, MIN_LEVEL
from tutor_cli.domain.option_resolution import resolve_option_list, resolve_options
from tutor_cli.errors import LessonParseError
from tutor_cli.text.question_detection import contains_question_word
from tutor_cli.text.sanitization import sanitize_line

MAX_PASSAGE_WORDS = 200_000
MAX_PASSAGE_CHARACTERS = 3_000_000
MAX_QUESTIONS = 1000
MAX_SIMPLER_SENTENCES = 2000
MAX_EXAMPLES = 200  # per question
MAX_FIELD_CHARACTERS = 2000  # characters in a question, an option or an answer
BOOLEANS_BY_SETTING_VALUE = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}
MAX_TITLE_CHARACTERS = 200  # also the limit for a topic
_MAX_OPTIONS = 26  # one per letter
_MAX_NORMALIZATION_PASSES = 20

EXAMPLE_VERDICTS = {
    verdict.value: verdict for verdict in (Verdict.CORRECT, Verdict.PARTIAL, Verdict.INCORRECT)
}

_GAP_NOTATION = re.compile(r"\?[ ]_+\? | (?<!\w)_+(?!\w) | _{2,} | …{2,} | \.{5,}", re.VERBOSE)
_GAP_WITH_QUESTION_MARKS = re.compile(r"\?+ ?(_+) ?\?*")
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[.,?!;](?: |$))")
_UNSPACED_SENTENCE_BOUNDARY = re.compile(r"(?<=[a-z]{2}[.?!])(?=[A-Z][a-z ])")
_TRUE_OR_FALSE = re.compile(r"\btrue\b|\bT ?(?:/|or) ?F\b", re.IGNORECASE)


def check_limit(count: int, limit: int, unit_name: str) -> None:
    """Raise LessonParseError if `count` exceeds `limit`. Importers call this before any expensive parsing."""
    if count > limit:
        raise LessonParseError(f"there are more than the limit of {limit:,} {unit_name}")


def _normalize_until_stable(text: str, normalize: Callable[[str], str]) -> str:
    """Return the fixed point of `normalize`, so that a lesson is unchanged when it is built a second time."""
    for _ in range(_MAX_NORMALIZATION_PASSES):
        normalized = normalize(text)
        if normalized == text:
            break
        text = normalized
    return text


def _normalize_spacing_once(text: str) -> str:
    text = _SPACE_BEFORE_PUNCTUATION.sub("", sanitize_line(text))
    return _UNSPACED_SENTENCE_BOUNDARY.sub(" ", text)


def _normalize_question_text(text: str) -> str:
    """Return `text` with normalized spacing, and with each gap written as `GAP`."""
    text = sanitize_line(text)
    if not contains_question_word(text):
        # In exam files, an encoding error has replaced the spaces around a gap with question marks.
        text = _GAP_WITH_QUESTION_MARKS.sub(r" \1 ", text)
    return normalize_spacing(_GAP_NOTATION.sub(f" {GAP} ", text)).replace("?.", "?")


def _normalize_title(text: str) -> str:
    return normalize_spacing(normalize_spacing(text)[:MAX_TITLE_CHARACTERS])


def _normalize_tag(text: str) -> str:
    """Return the skill or topic `text` in lower case, normalized and truncated like a title."""
    return _normalize_until_stable(text, lambda tag: _normalize_title(tag).lower())


def normalize_spacing(text: str) -> str:
    """Return `text` as one sanitized line, with extra and missing spaces around punctuation corrected."""
    return _normalize_until_stable(text, _normalize_spacing_once)


def _normalize_fields(texts: Iterable[str]) -> tuple[str, ...]:
    """Return `texts` with normalized spacing, omitting those that become empty."""
    return tuple(filter(None, map(normalize_spacing, texts)))


def _contains_alphanumeric(text: str) -> bool:
    return any(character.isalnum() for character in text)


def build_question(
    text: str,
    answers: Sequence[str],
    options: Sequence[str],
    *,
    evidence: Sequence[str] = (),
    hints: Sequence[str] = (),
    skill: str = "",
    draft: bool = False,
    wrong_options: Sequence[str] = (),
    examples: Sequence[tuple[str, str, str]] = (),
    simpler_wording: str = "",
    prefer_letter: bool = True,
    answer_mode: str = AnswerMode.ANY,
) -> Question:
    """Return a normalized question. Raise LessonParseError if a field is invalid.

    `answers` use the syntax of `key_syntax`; the other fields are plain text. If `prefer_letter` is true, the
    answer "B" denotes the second option even if the text of another option is "B". Each of `examples` is a
    student's answer, the name of its verdict, and its feedback or "". If `answer_mode` is "all" or "order", an
    answer may also list several options, as "B, A and C" does.
    """
    _check_field_lengths([text, *answers, *options, *hints, simpler_wording])
    text = _normalize_until_stable(text, _normalize_question_text)
    if not _contains_alphanumeric(text) and GAP not in text:
        raise LessonParseError("has no text")
    options = tuple(map(normalize_spacing, options))
    if len(options) == 1 or len(options) > _MAX_OPTIONS or not all(options):
        raise LessonParseError(f"needs from 2 to {_MAX_OPTIONS} options, none of them empty")
    answers = _normalize_fields(_strip_points_annotation(answer, options) for answer in answers)
    mode = _parse_answer_mode(answer_mode, options)
    if any(is_open_ended(answer) and answer not in options for answer in answers):
        key = []
        skill = skill or "opinion"
    elif mode != AnswerMode.ANY:
        key = resolve_option_list(answers, options, mode, prefer_letter=prefer_letter)
    elif options:
        key = [
            option
            for answer in answers
            for option in resolve_options(answer, options, prefer_letter=prefer_letter)
        ]
    else:
        key = [
            protect_answer(normalize_spacing(alternative), text)
            for answer in answers
            for alternative in _split_answer(answer, text)
        ]
    hints = _normalize_fields(hints)
    simpler_wording = _normalize_until_stable(simpler_wording, _normalize_question_text)
    _check_field_lengths(
        [text, *key, *options, *hints, simpler_wording]
    )  # normalization can lengthen a field
    return Question(
        text=text,
        answers=tuple(dict.fromkeys(key)),
        options=options,
        evidence=_normalize_fields(evidence),
        hints=hints,
        skill=_normalize_tag(skill),
        draft=draft,
        wrong_options=_normalize_fields(wrong_options),
        examples=_build_examples(examples),
        simpler_wording=simpler_wording,
        answer_mode=mode,
    )


def _parse_answer_mode(name: str, options: tuple[str, ...]) -> AnswerMode:
    """Return the mode called `name`, which defaults to "any". Raise LessonParseError if `options` is unfit."""
    name = sanitize_line(name).lower() or AnswerMode.ANY
    if name not in AnswerMode:
        raise LessonParseError(
            f"has the answer mode '{name[:MAX_TITLE_CHARACTERS]}'; expected 'any', 'all' or 'order'"
        )
    if name != AnswerMode.ANY and (not options or len(set(options)) < len(options)):
        raise LessonParseError(f"needs distinct options for the answer mode '{name}'")
    return AnswerMode(name)


def check_example_count(example_count: int) -> None:
    """Raise LessonParseError if one question's `example_count` exceeds `MAX_EXAMPLES`."""
    if example_count > MAX_EXAMPLES:
        raise LessonParseError(f"has {example_count:,} examples, more than the limit of {MAX_EXAMPLES}")


def _build_examples(examples: Sequence[tuple[str, str, str]]) -> tuple[AnswerExample, ...]:
    check_example_count(len(examples))
    return tuple(_build_example(number, *fields) for number, fields in enumerate(examples, 1))


def _build_example(number: int, student: str, verdict_name: str, feedback: str) -> AnswerExample:
    """Return a normalized example. The 1-based `number` identifies it in an error message."""
    _check_field_lengths([student, verdict_name, feedback])
    verdict = EXAMPLE_VERDICTS.get(verdict_name.strip().lower())
    if verdict is None:
        raise LessonParseError(
            f"has the verdict '{sanitize_line(verdict_name)}' in example {number}; "
            "expected 'correct', 'partial' or 'incorrect'"
        )
    example = AnswerExample(normalize_spacing(student), verdict, normalize_spacing(feedback))
    if not example.student:
        raise LessonParseError(f"has an empty answer in example {number}")
    _check_field_lengths([example.student, example.feedback])  # normalization can lengthen a field
    return example


def _check_field_lengths(fields: Iterable[str]) -> None:
    if any(len(field) > MAX_FIELD_CHARACTERS for field in fields):
        raise LessonParseError(f"has a part longer than the limit of {MAX_FIELD_CHARACTERS} characters")


def _strip_points_annotation(answer: str, options: tuple[str, ...]) -> str:
    """Return `answer` without an annotation such as "(2 marks)", unless it is a literal or one of `options`."""
    if normalize_spacing(answer) in options or parse_literal(answer) is not None:
        return answer
    return POINTS_ANNOTATION.sub("", answer)


def _split_answer(answer: str, question_text: str) -> list[str]:
    """Return the alternatives of `answer`, with each spelling of true and false normalized."""
    truth_by_spelling = {"true": "true", "false": "false"}
    is_statement = "?" not in question_text or _TRUE_OR_FALSE.search(question_text)
    if is_statement and "letter" not in question_text and GAP not in question_text:
        truth_by_spelling |= {"t": "true", "f": "false"}
    # Splitting removes a passage reference such as "(line 2)", which may be the whole answer.
    alternatives = list(filter(None, split_alternatives(answer))) or [answer]
    return [
        truth_by_spelling.get(alternative.lower().rstrip("."), alternative) for alternative in alternatives
    ]


def protect_answer(answer: str, question_text: str) -> str:
    """Return `answer`, quoted as a literal if `build_question` would split, shorten or discard it."""
    if is_open_ended(answer) or _split_answer(answer, question_text) != [answer]:
        return quote_literal(answer)
    return answer


def build_lesson(
    title: str,
    paragraphs: Iterable[str],
    questions: Sequence[Question],
    glossary: Iterable[tuple[str, str]] = (),
    settings: Mapping[str, str] | None = None,
    *,
    keep_line_breaks: bool = False,
) -> Lesson:
    """Return a normalized lesson with question ids. Raise LessonParseError if it is invalid or too large.

    `settings` can have the keys "chat", "hints", "level" and "topic". If `keep_line_breaks` is true, each
    line break in a paragraph is kept, as verse requires.
    """
    settings = settings or {}
    paragraphs = list(paragraphs)
    check_limit(sum(map(len, paragraphs)), MAX_PASSAGE_CHARACTERS, "characters")
    check_limit(sum(len(paragraph.split()) for paragraph in paragraphs), MAX_PASSAGE_WORDS, "words")
    check_limit(len(questions), MAX_QUESTIONS, "questions")
    lines = (paragraph.split("\n") if keep_line_breaks else [paragraph] for paragraph in paragraphs)
    paragraphs = tuple(filter(None, ("\n".join(_normalize_fields(group)) for group in lines)))
    if not any(map(_contains_alphanumeric, paragraphs)):
        message = "there is no passage to read"
        if questions:
            message += "; give the file that has it with --passage"
        raise LessonParseError(message)
    hint_count = _parse_bounded_integer(settings.get("hints", str(DEFAULT_HINTS)), 0, MAX_HINTS)
    if hint_count is None:
        raise LessonParseError(f"'Hints' must be a number from 0 to {MAX_HINTS}")
    is_chat_enabled = BOOLEANS_BY_SETTING_VALUE.get(settings.get("chat", "on").strip().lower())
    if is_chat_enabled is None:
        raise LessonParseError("'Chat' must be on or off")
    return Lesson(
        title=_normalize_title(title),
        paragraphs=paragraphs,
        questions=assign_question_ids(questions),
        glossary=tuple((normalize_spacing(word), normalize_spacing(meaning)) for word, meaning in glossary),
        level=_parse_bounded_integer(settings.get("level", ""), MIN_LEVEL, MAX_LEVEL),
        topic=_normalize_tag(settings.get("topic", "")),
        hints=hint_count,
        chat=is_chat_enabled,
    )


def build_simpler_sentences(pairs: Sequence[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Return the normalized sentence and wording of each of `pairs`. Raise LessonParseError if one is invalid."""
    check_limit(len(pairs), MAX_SIMPLER_SENTENCES, "simpler sentences")
    normalized_pairs = []
    for number, (sentence, wording) in enumerate(pairs, 1):
        try:
            _check_field_lengths([sentence, wording])
            pair = normalize_spacing(sentence), normalize_spacing(wording)
            _check_field_lengths(pair)  # normalization can lengthen a field
        except LessonParseError as error:
            raise LessonParseError(f"simpler sentence {number} {error}") from error
        if not all(pair):
            raise LessonParseError(f"simpler sentence {number} has an empty sentence or wording")
        normalized_pairs.append(pair)
    return tuple(normalized_pairs)


def _parse_bounded_integer(text: str, minimum: int, maximum: int) -> int | None:
    """Return the integer from `minimum` to `maximum` that `text` spells exactly, or None."""
    return int(text) if text in map(str, range(minimum, maximum + 1)) else None
