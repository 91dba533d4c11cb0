"""Parsing of a worksheet's questions."""

import re
from dataclasses import dataclass, field

from tutor_cli.domain.key_syntax import POINTS_ANNOTATION
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.lesson_factory import EXAMPLE_VERDICTS, build_question
from tutor_cli.domain.suggestion import attach_suggestion
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.worksheet.labels import (
    DIGITS,
    LABEL_STYLES,
    LETTERS,
    Label,
    is_question_text,
    parse_field,
    parse_label,
)
from tutor_cli.lesson_io.worksheet.line_scanner import (
    BULLET_PATTERN,
    EXAMPLE_PATTERN,
    PART_HEADING_PATTERN,
    SIMPLER_FIELD,
    Line,
    decode_markup,
    join_wrapped_lines,
    unescape_text,
)
from tutor_cli.lesson_io.worksheet.option_parser import (
    ALPHABETS,
    Option,
    parse_checkbox_options,
    parse_labelled_options,
    split_trailing_options,
)

_INLINE_ANSWER_PATTERN = re.compile(
    r"\s(?:(?<!\\)[(\[](?:answer|ans|key)[:.]\s*(.+)[)\]]|(?:Answer:|ANSWER:|Ans[:.]|→|=>)\s*(.*))$",
    re.IGNORECASE,
)
_SELECT_ONE_PATTERN = re.compile(
    r"\W*(?:tick|circle|choose|check|select) (?:\W )?(?:only )?one(?: box| answer| option)?\W*", re.IGNORECASE
)
_ANSWER_LINE_PATTERN = re.compile(r"(?<=[?.!])\s+(?:[_…]{3,}|\.{4,})[\s_.…]*$")


def strip_marks_and_answer_lines(text: str) -> str:
    """Return a question's `text` without "(2 marks)" and without a trailing line to write on."""
    return POINTS_ANNOTATION.sub("", _ANSWER_LINE_PATTERN.sub("", POINTS_ANNOTATION.sub("", text)))


@dataclass
class ParsedQuestion:
    """The mutable state of a question during parsing."""

    line: Line
    label: str
    part: str
    text: str
    options: dict[int, Option] = field(default_factory=dict)
    alphabet: tuple[str, ...] = ()
    fields: list[tuple[str, str]] = field(default_factory=list)
    has_unlabelled_options: bool = False  # set by "Tick one."

    def get_values(self, name: str) -> list[str]:
        """Return the unescaped, non-empty values of the field `name`."""
        return [unescape_text(value) for field_name, value in self.fields if field_name == name and value]

    def get_examples(self) -> list[tuple[str, str, str]]:
        """Return the answer, verdict and feedback of each example. Feedback that follows no example is ignored."""
        examples: list[tuple[str, str, str]] = []
        is_example_open = False
        for name, value in self.fields:
            if name in EXAMPLE_VERDICTS:
                examples.append((unescape_text(value), name, ""))
                is_example_open = True
            elif name == "feedback" and is_example_open:
                student, verdict, feedback = examples[-1]
                examples[-1] = student, verdict, f"{feedback} {unescape_text(value)}".strip()
            else:
                is_example_open = False
        return examples

    @property
    def marked_indexes(self) -> list[int]:
        """The indexes of the starred options or, if there are none, of the only bold option."""
        starred_indexes = [index for index, option in self.options.items() if option.is_starred]
        bold_indexes = [index for index, option in self.options.items() if option.is_bold]
        return starred_indexes or (bold_indexes if len(bold_indexes) == 1 else [])

    def to_question(self, number: int) -> Question:
        """Build the `Question`. `number` identifies it in an error message if its label is not numeric."""
        answers = [decode_markup(value) for name, value in self.fields if name == "answer" and value]
        if self.alphabet and self.alphabet is not LETTERS:
            answer_labels = [re.sub(r"\).*", "", answer.lower()).strip("(. ") for answer in answers]
            answers = [
                get_option_letter(self.alphabet.index(label))
                if label in self.alphabet[: len(self.options)]
                else answer
                for label, answer in zip(answer_labels, answers, strict=True)
            ]
        try:
            if sorted(self.options) != list(range(len(self.options))):
                raise LessonParseError("has an option missing from its lettering")
            if (
                self.label.isalpha()
                and not self.options
                and any(re.fullmatch("[A-H]", answer) for answer in answers)
            ):
                raise LessonParseError("has a letter for its answer, but fewer than two options")
            question = build_question(
                unescape_text(strip_marks_and_answer_lines(self.text)),
                answers or [get_option_letter(index) for index in self.marked_indexes],
                [decode_markup(self.options[index].text) for index in sorted(self.options)],
                evidence=self.get_values("evidence"),
                hints=self.get_values("hint"),
                skill=" ".join(self.get_values("skill")),
                draft=any(value.lower() not in ("no", "false") for value in self.get_values("draft")),
                answer_mode=" ".join(self.get_values("answer mode")),
                wrong_options=self.get_values("wrong option"),
                examples=self.get_examples(),
                simpler_wording=" ".join(self.get_values(SIMPLER_FIELD)),
            )
            question = attach_suggestion(
                question,
                [
                    decode_markup(value)
                    for name, value in self.fields
                    if name == "unconfirmed answer" and value
                ],
                self.get_values("suggestion evidence"),
                next(iter(self.get_values("suggestion confidence")), None),
            )
            if any(
                self.options[index].is_starred and question.options[index] not in question.answers
                for index in self.marked_indexes
            ):
                raise LessonParseError("has one option starred and another in its key")
        except LessonParseError as error:
            raise LessonParseError(
                f"question {self.label if self.label[:1].isdigit() else number} {error}", self.line.number
            ) from error
        return question


class QuestionParser:
    def __init__(self, style: re.Pattern[str], omitted_lines: list[Line]) -> None:
        self.questions: list[ParsedQuestion] = []
        self._style = style
        self._omitted_lines = omitted_lines
        self._part = ""
        self._is_question_open = False  # whether the next line may belong to the last question

    def parse_lines(self, lines: list[Line]) -> list[ParsedQuestion]:
        """Return the questions in `lines`."""
        for line, next_line in zip(lines, [*lines[1:], None], strict=False):
            question = self.questions[-1] if self._is_question_open else None
            if not (question and self._add_field_or_options(question, line, next_line)):
                self._parse_text_line(question, line, next_line)
        return self.questions

    def _add_field_or_options(self, question: ParsedQuestion, line: Line, next_line: Line | None) -> bool:
        """Add `line` to `question` if it is a field or options, and return whether it was consumed."""
        if line.example_field:
            question.fields.append(line.example_field)
            return True
        # Before the first field, a line such as "Example (optional): ..." is part of the question's text.
        if question.fields and (example_match := EXAMPLE_PATTERN.fullmatch(line.text)):
            raise LessonParseError(
                f"this example has the verdict '{example_match[1]}'; expected 'correct', 'partial' or 'incorrect'",
                line.number,
            )
        text = BULLET_PATTERN.sub("", line.text)
        short_answer_match = not (next_line and next_line.text.startswith("B")) and re.fullmatch(
            r"A\d*:\s*(?!.*\sB:)(.*)", text
        )
        if parsed_field := parse_field(line) or (short_answer_match and ("answer", short_answer_match[1])):
            question.fields.append(parsed_field)
            return True
        is_sibling_bullet = (
            BULLET_PATTERN.match(question.line.text)
            and BULLET_PATTERN.match(line.text)
            and line.indent <= question.line.indent
        )
        if (
            question.get_values("answer")
            or line.heading_level
            or (is_sibling_bullet and is_question_text(text))
        ):
            return False
        if line.text.startswith("... ") and not line.starts_block:  # a quiz program's feedback
            self._omitted_lines.append(line)
            return True
        if (
            question.options
            and not question.alphabet
            and len(question.options) < 3
            and parse_labelled_options(text, line, set(), LETTERS)
        ):
            self._omitted_lines += [Line(line.number, option.text) for option in question.options.values()]
            question.options = {}  # the preceding bullets were notes, not options
        is_sibling_question = (
            parse_label(line, self._style)
            and self._style is not LABEL_STYLES[-1]
            and line.indent <= question.line.indent
        )
        if is_sibling_question and not (
            self._style is LABEL_STYLES[0] and self._is_numbered_option(question, line)
        ):
            return False
        for alphabet in [question.alphabet] if question.alphabet else ALPHABETS:
            if options := parse_labelled_options(text, line, set(question.options), alphabet):
                if alphabet is DIGITS and is_question_text(options[min(options)].text):
                    return False
                question.options, question.alphabet = question.options | options, alphabet
                return True
        if question.alphabet or parse_label(line, LABEL_STYLES[0]):
            return False
        if _SELECT_ONE_PATTERN.fullmatch(text) and not question.options:
            question.has_unlabelled_options = True
            return True
        is_unlabelled_option = question.has_unlabelled_options and not (
            line.starts_block and question.options and (is_question_text(text) or line.is_instruction)
        )
        new_options = parse_checkbox_options(line) or [
            Option(option_text) for option_text in text.split("\t") if is_unlabelled_option
        ]
        question.options |= dict(enumerate(new_options, len(question.options)))
        return bool(new_options)

    def _is_numbered_option(self, question: ParsedQuestion, line: Line) -> bool:
        """Return whether `line` is an option such as "(1)", whose label format differs from that of `question`."""

        def get_label_format(text: str) -> str:
            return re.sub(r"\d+", "0", BULLET_PATTERN.sub("", text).split()[0])[:3].rstrip("0")

        return get_label_format(line.text)[:2] != get_label_format(question.line.text)[:2] and (
            question.alphabet is DIGITS or not question.options
        )

    def _parse_text_line(self, question: ParsedQuestion | None, line: Line, next_line: Line | None) -> None:
        """Start a question at `line`, append `line` to `question`, or omit it."""
        if line.example_field:  # no question is open, so the example illustrates an instruction
            self._omitted_lines.append(line)
            return
        label = parse_label(line, self._style)
        precedes_answer = bool(
            next_line
            and not next_line.example_field
            and (parse_field(next_line) or parse_labelled_options(next_line.text, next_line, set(), LETTERS))
        )
        if label and self._is_question_start(label, question, line, precedes_answer=precedes_answer):
            self._start_question(label, line)
        elif question and not question.text:
            self._set_text(question, line.text, line)
        elif (
            (part := PART_HEADING_PATTERN.match(line.text))
            or line.heading_level
            or (line.is_instruction and self._is_separate_instruction(question, line))
        ):
            self._part, self._is_question_open = part[1].lower() if part else self._part, False
            self._omitted_lines.append(line)
        elif (
            not self._is_question_open
            and self._omitted_lines
            and self._omitted_lines[-1].number == line.number - 1
            and not parse_field(line)
        ):
            self._omitted_lines.append(line)
        elif question and self._is_continuation(question, line):
            self._append_continuation(question, line)
        elif line.text.endswith("?") or precedes_answer:
            self._start_question(Label("", line.text), line)
        elif parse_field(line) or re.match(r"\*?\(?[A-Za-z][.)] ", line.text):
            raise LessonParseError(
                "this option or answer is out of order, or belongs to no question", line.number
            )
        elif len(line.text.split()) > 60:
            raise LessonParseError(
                "there is more passage among the questions; put each passage in a file of its own",
                line.number,
            )
        else:
            self._omitted_lines.append(line)

    def _is_question_start(
        self, label: Label, question: ParsedQuestion | None, line: Line, *, precedes_answer: bool
    ) -> bool:
        if self._style is LABEL_STYLES[-1]:
            is_previous_complete = (
                not question
                or question.options
                or question.fields
                or line.starts_block
                or question.text.endswith(("?", "."))
            )
            return (
                bool(is_previous_complete)
                and (precedes_answer or is_question_text(line.text))
                and not parse_field(line)
                and not re.match(r"\w[.)] ", line.text)
            )
        previous_number = Label(self.questions[-1].label, "").number if self.questions else label.number
        return (
            line.starts_block or not question or label.number <= previous_number + 3
        )  # excludes a wrapped line that starts with "1987."

    def _start_question(self, label: Label, line: Line) -> None:
        self.questions.append(ParsedQuestion(line, label.name, self._part, ""))
        self._set_text(self.questions[-1], POINTS_ANNOTATION.sub("", f" {label.remainder}").strip(), line)
        self._is_question_open = True

    def _set_text(self, question: ParsedQuestion, text: str, line: Line) -> None:
        if answer := _INLINE_ANSWER_PATTERN.search(text):
            text = text[: answer.start()]
            question.fields.append(("answer", (answer[1] or answer[2]).strip("_ ")))
        question.text, question.options = split_trailing_options(text, line)
        question.alphabet = LETTERS if question.options else ()

    def _is_separate_instruction(self, question: ParsedQuestion | None, line: Line) -> bool:
        """Return whether the instruction `line` is not part of `question`."""
        return not question or (
            line.starts_block
            and (
                bool(question.options or question.fields)
                or bool(re.search(r"(?i)questions|statements|each", line.text))
            )
        )

    def _is_continuation(self, question: ParsedQuestion, line: Line) -> bool:
        """Return whether `line` continues the last field, the last option or the text of `question`."""
        if re.match(r"\*?\(?[A-Za-z][.)] ", line.text) or parse_field(line):
            return False
        if question.fields:
            return (not question.fields[-1][1] and not line.starts_block) or (
                not line.starts_block and (question.fields[-1][0] != "answer" or not line.text.endswith("?"))
            )
        if question.options:
            return not line.starts_block
        is_incomplete = not is_question_text(question.text) or question.text.endswith(":")
        return not line.starts_block or (
            is_incomplete
            and (not question.text.endswith(".") or is_question_text(line.text) or line.text[0] in '“"‘')
        )

    def _append_continuation(self, question: ParsedQuestion, line: Line) -> None:
        if question.fields:
            name, value = question.fields.pop()
            question.fields.append((name, join_wrapped_lines(value, line.text)))
        elif question.options:
            option = question.options[max(question.options)]
            option.text = join_wrapped_lines(option.text, line.text)
        else:
            self._set_text(question, join_wrapped_lines(question.text, line.text), line)
