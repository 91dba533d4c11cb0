"""The questions of a learning platform's quiz, in a form that is independent of its export format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.key_syntax import escape_answer
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.lesson_factory import build_question
from tutor_cli.domain.question_builders import build_matching_questions, build_ordering_question
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.importers.bank_lessons import apply_key
from tutor_cli.lesson_io.importers.question_bank import BankRow
from tutor_cli.lesson_io.worksheet.answer_key_parser import ParsedAnswerKey
from tutor_cli.lesson_io.worksheet.labels import LABEL_STYLES
from tutor_cli.lesson_io.worksheet.parser import check_text_size


class InteractionType(Enum):
    CHOICE = auto()
    MULTIPLE_CHOICES = auto()  # every answer is required
    TEXT = auto()
    ESSAY = auto()
    ORDER = auto()
    MATCH = auto()
    UNSUPPORTED = auto()


@dataclass(frozen=True)
class Interaction:
    """One place where a student responds. Every field is plain text."""

    type: InteractionType
    options: Sequence[str] = ()
    answers: Sequence[str] = ()  # the correct options or texts; for ORDER, in the correct order
    pairs: Sequence[tuple[str, str]] = ()  # for MATCH, each prompt and its option
    prompt: str = ""
    hints: Sequence[str] = ()
    description: str = ""  # for UNSUPPORTED, the predicate of a sentence whose subject is the question


def create_unsupported(type_name: str) -> Interaction:
    return Interaction(
        InteractionType.UNSUPPORTED, description=f"has the unsupported type “{type_name[:40]}”"
    )


NUMBER_RANGE = Interaction(InteractionType.UNSUPPORTED, description="accepts a range of numbers")


def select_best_answers(scores: Mapping[str, float]) -> list[str]:
    """Return the answers that have the highest of `scores`, if that is positive."""
    best_score = max(scores.values(), default=0)
    return [answer for answer, score in scores.items() if score == best_score > 0]


def parse_score(text: str | None) -> float:
    """Return the number `text`, or 0 if it is not one."""
    try:
        return float(text or 0)
    except ValueError:
        return 0


def build_questions(text: str, interaction: Interaction) -> list[Question]:
    """Return the questions that ask `interaction`. Raise `LessonParseError` if it is invalid or unsupported."""
    options, answers, hints = interaction.options, interaction.answers, interaction.hints
    match interaction.type:
        case InteractionType.UNSUPPORTED:
            raise LessonParseError(interaction.description)
        case InteractionType.ESSAY:
            return [build_question(text, [], [], skill="opinion")]
        case InteractionType.TEXT:
            return [build_question(text, [escape_answer(answer) for answer in answers], [], hints=hints)]
        case InteractionType.MATCH if interaction.pairs:
            return build_matching_questions(interaction.pairs, options)
        case InteractionType.ORDER if answers and (not options or options == answers):
            return [build_ordering_question(text, answers)]
    if not options:
        raise LessonParseError("has no options")
    if sorted(option.lower() for option in options) == ["false", "true"] and len(answers) == 1:
        return [build_question(text, [answers[0].lower()], [], hints=hints)]
    mode = AnswerMode.ANY
    if interaction.type is InteractionType.ORDER:
        mode = AnswerMode.ORDER
    elif interaction.type is InteractionType.MULTIPLE_CHOICES and len(answers) > 1:
        mode = AnswerMode.ALL
    build_question(text, [], options)  # an invalid number of options has no letters
    letters = [get_option_letter(options.index(answer)) for answer in answers]
    return [build_question(text, letters, options, hints=hints, answer_mode=mode)]


def label_questions(number: int, questions: Sequence[Question]) -> dict[str, Question]:
    """Return the `questions` of the interaction `number`, by their labels in a separate key."""
    if len(questions) == 1:
        return {str(number): questions[0]}
    return {f"{number}.{part_number}": question for part_number, question in enumerate(questions, 1)}


def add_key_answers(questions: Mapping[str, Question], key: ParsedAnswerKey) -> dict[str, Question]:
    """Return `questions`, which are indexed by label, with the answers of a separate `key` added to their own."""
    check_text_size(key.text)
    rows = []
    for label, question in questions.items():
        answers = list(question.answers)
        if question.options:
            answers = [get_option_letter(question.options.index(answer)) for answer in answers]
        rows.append(BankRow(label, question.text, list(question.options), answers, [], [], []))
    keyed_rows = apply_key(rows, key.parse_answers(LABEL_STYLES[0], []))
    return {
        row.label: question
        if keyed_row == row
        else build_question(
            row.text, keyed_row.answers, row.options, hints=question.hints, answer_mode=question.answer_mode
        )
        for question, row, keyed_row in zip(questions.values(), rows, keyed_rows, strict=True)
    }
