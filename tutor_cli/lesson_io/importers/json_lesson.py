"""Validation and serialization of a lesson in JSON."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from tutor_cli.domain.lesson import AnswerExample, Lesson, Question
from tutor_cli.domain.lesson_factory import (
    MAX_QUESTIONS,
    build_lesson,
    build_question,
    build_simpler_sentences,
    check_example_count,
    check_limit,
    normalize_spacing,
)
from tutor_cli.domain.suggestion import attach_suggestion
from tutor_cli.errors import LessonParseError


def _coerce_to_strings(value: object) -> list[object]:
    """Return `value` as a list, with each number or Boolean as its text. Null is an empty list."""
    if value is None:
        return []
    items = value if isinstance(value, list) else [value]
    return [str(item) if isinstance(item, int | float) else item for item in items]


type _StringList = Annotated[list[str], BeforeValidator(_coerce_to_strings)]

_CONFIG = ConfigDict(strict=True, defer_build=True)
_STRING_LIST_ADAPTER: TypeAdapter[list[str]] = TypeAdapter(_StringList, config=_CONFIG)


class _ExampleSchema(BaseModel):
    """The fields of an example answer. Unknown fields are ignored."""

    model_config = _CONFIG

    student: str
    verdict: str
    feedback: str | None = None

    @model_validator(mode="before")
    @classmethod
    def normalize_fields(cls, entry: object) -> object:
        return normalize_keys(entry) if isinstance(entry, dict) else entry

    @field_validator("student", mode="before")
    @classmethod
    def coerce_student(cls, value: object) -> object:
        return str(value) if isinstance(value, int | float) else value


class _QuestionSchema(BaseModel):
    """The fields of a question. Unknown fields, and a `skill` or `draft` of the wrong type, are ignored."""

    model_config = _CONFIG

    question: _StringList = []
    answers: _StringList = Field([], validation_alias=AliasChoices("answers", "answer"))
    options: _StringList = []
    evidence: _StringList = []
    hints: _StringList = []
    skill: str = ""
    draft: bool = False
    wrong_options: _StringList = []
    examples: object = None  # validated by `_parse_examples`
    simpler_wording: _StringList = []
    answer_mode: _StringList = []
    suggested_answers: _StringList = []
    suggestion_evidence: _StringList = []
    suggestion_confidence: _StringList = []

    @model_validator(mode="before")
    @classmethod
    def normalize_fields(cls, entry: object) -> object:
        """Normalize the keys of `entry`, and remove an empty `answers` so that its alias is used."""
        if not isinstance(entry, dict):
            return entry
        fields = normalize_keys(entry)
        if fields.get("answers") in (None, []):
            fields.pop("answers", None)
        return fields

    @field_validator("skill", mode="before")
    @classmethod
    def coerce_skill(cls, value: object) -> str:
        return value if isinstance(value, str) else ""

    @field_validator("draft", mode="before")
    @classmethod
    def coerce_draft(cls, value: object) -> bool:
        return value is True


class _SimplerSentenceSchema(BaseModel):
    """A passage sentence and its simpler wording. Unknown fields are ignored."""

    model_config = _CONFIG

    sentence: str
    simpler_wording: str

    @model_validator(mode="before")
    @classmethod
    def normalize_fields(cls, entry: object) -> object:
        return normalize_keys(entry) if isinstance(entry, dict) else entry


class _LessonSchema(BaseModel):
    """The fields of a lesson. Unknown fields, and a setting or glossary of the wrong type, are ignored."""

    model_config = _CONFIG

    questions: list[object] = []  # validated one at a time, after the check against `MAX_QUESTIONS`
    title: _StringList = []
    paragraphs: _StringList = Field([], validation_alias=AliasChoices("paragraphs", "passage", "text"))
    glossary: list[tuple[str, str]] = []
    level: str | None = None
    topic: str | None = None
    hints: str | None = None
    chat: str | None = None
    simpler_sentences: list[_SimplerSentenceSchema] | None = None

    @field_validator("questions", mode="before")
    @classmethod
    def coerce_questions(cls, value: object) -> object:
        return value or []

    @field_validator("paragraphs", mode="before")
    @classmethod
    def split_passage(cls, value: object) -> object:
        """Split a passage that is one string into a paragraph for each line."""
        return value.splitlines() if isinstance(value, str) else value

    @field_validator("glossary", mode="before")
    @classmethod
    def parse_glossary(cls, value: object) -> list[tuple[str, str]]:
        """Return the entries of the object `value` that have both a word and a meaning."""
        if not isinstance(value, dict):
            return []
        entries = (
            (normalize_spacing(word), normalize_spacing(str(meaning))) for word, meaning in value.items()
        )
        return [entry for entry in entries if all(entry)]

    @field_validator("level", "topic", "hints", "chat", mode="before")
    @classmethod
    def coerce_setting(cls, value: object) -> str | None:
        return str(value) if isinstance(value, str | int) else None


def parse_json_lesson(entry: dict[str, Any], default_title: str) -> Lesson:
    """Return the lesson in `entry`, or raise a `LessonParseError` that names the question and the field."""
    try:
        schema = _LessonSchema.model_validate(normalize_keys(entry))
    except ValidationError as error:
        field_name = _get_invalid_field(error)
        if field_name == "questions":
            raise LessonParseError("'questions' must be a list") from error
        if field_name == "simpler_sentences":
            raise LessonParseError(
                "'simpler_sentences' must be a list of objects with text in 'sentence' and 'simpler_wording'"
            ) from error
        raise LessonParseError(f"the lesson {_describe_invalid_field(field_name)}") from error
    check_limit(len(schema.questions), MAX_QUESTIONS, "questions")
    questions = []
    for number, question_entry in enumerate(schema.questions, 1):
        try:
            questions.append(parse_json_question(question_entry))
        except LessonParseError as error:
            raise LessonParseError(f"question {number} {error}") from error
    title = normalize_spacing(" ".join(schema.title)) or default_title
    optional_settings = {
        "level": schema.level,
        "topic": schema.topic,
        "hints": schema.hints,
        "chat": schema.chat,
    }
    settings = {name: value for name, value in optional_settings.items() if value is not None}
    lesson = build_lesson(
        title, schema.paragraphs, questions, schema.glossary, settings, keep_line_breaks=True
    )
    pairs = [(item.sentence, item.simpler_wording) for item in schema.simpler_sentences or ()]
    return replace(lesson, simpler_sentences=build_simpler_sentences(pairs))


def parse_json_question(entry: object) -> Question:
    """Return the question in `entry`, or raise a `LessonParseError` that names the invalid field."""
    try:
        schema = _QuestionSchema.model_validate(entry)
    except ValidationError as error:
        if field_name := _get_invalid_field(error):
            raise LessonParseError(_describe_invalid_field(field_name)) from error
        raise LessonParseError("must be an object with 'question' and 'answers'") from error
    question = build_question(
        " ".join(schema.question),
        schema.answers,
        schema.options,
        evidence=schema.evidence,
        hints=schema.hints,
        skill=schema.skill,
        draft=schema.draft,
        wrong_options=schema.wrong_options,
        examples=_parse_examples(schema.examples),
        simpler_wording=" ".join(schema.simpler_wording),
        prefer_letter=False,
        answer_mode=" ".join(schema.answer_mode),
    )
    return attach_suggestion(
        question,
        schema.suggested_answers,
        schema.suggestion_evidence,
        " ".join(schema.suggestion_confidence) or None,
        prefer_letter=False,
    )


def _parse_examples(entries: object) -> list[tuple[str, str, str]]:
    """Return the answer, verdict and feedback of each object in the list `entries`. Null is an empty list."""
    if entries is None:
        return []
    if not isinstance(entries, list):
        raise LessonParseError("needs a list of objects with 'student' and 'verdict' in 'examples'")
    check_example_count(len(entries))
    examples = []
    for number, entry in enumerate(entries, 1):
        try:
            schema = _ExampleSchema.model_validate(entry)
        except ValidationError as error:
            field_name = _get_invalid_field(error)
            expected = f"text in '{field_name}'" if field_name else "an object with 'student' and 'verdict'"
            raise LessonParseError(f"needs {expected} for example {number}") from error
        examples.append((schema.student, schema.verdict, schema.feedback or ""))
    return examples


def normalize_keys(entry: dict[str, Any]) -> dict[str, Any]:
    """Return `entry` with its keys stripped and in lower case."""
    return {name.strip().lower(): value for name, value in entry.items()}


def get_string_list(entry: dict[str, Any], field_name: str) -> list[str]:
    """Return `entry[field_name]` as a list of strings, which is empty if the field is missing or null."""
    try:
        return _STRING_LIST_ADAPTER.validate_python(entry.get(field_name))
    except ValidationError as error:
        raise LessonParseError(_describe_invalid_field(field_name)) from error


def _get_invalid_field(error: ValidationError) -> str:
    """Return the name of the first invalid field in `error`, or "" if the input is not an object."""
    location = error.errors()[0]["loc"]
    return str(location[0]) if location else ""


def _describe_invalid_field(field_name: str) -> str:
    return f"has something other than text in '{field_name}'"


def serialize_lesson(lesson: Lesson) -> dict[str, Any]:
    """Return the JSON object for `lesson`. The names and the order of its fields are public."""
    return {
        "title": lesson.title,
        "level": lesson.level,
        "topic": lesson.topic,
        "hints": lesson.hints,
        "paragraphs": lesson.paragraphs,
        "questions": [_serialize_question(question) for question in lesson.questions],
        "glossary": dict(lesson.glossary),
        "chat": lesson.chat,
        "simpler_sentences": [
            {"sentence": sentence, "simpler_wording": wording}
            for sentence, wording in lesson.simpler_sentences
        ],
    }


def _serialize_question(question: Question) -> dict[str, Any]:
    return {
        "question": question.text,
        "answers": question.answers,
        "options": question.options,
        "evidence": question.evidence,
        "hints": question.hints,
        "skill": question.skill,
        "draft": question.draft,
        "wrong_options": question.wrong_options,
        "examples": [_serialize_example(example) for example in question.examples],
        "simpler_wording": question.simpler_wording,
        "answer_mode": question.answer_mode.value,
        "suggested_answers": question.suggested_answers,
        "suggestion_evidence": question.suggestion_evidence,
        "suggestion_confidence": question.suggestion_confidence,
    }


def _serialize_example(example: AnswerExample) -> dict[str, str]:
    fields = {"student": example.student, "verdict": example.verdict.value}
    if example.feedback:
        fields["feedback"] = example.feedback
    return fields
