"""The items of a worksheet: each question or drill, with its options and the answers beside it."""

import re
from dataclasses import dataclass, field, replace

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.key_syntax import POINTS_ANNOTATION
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.lesson_factory import build_question
from tutor_cli.domain.question_builders import build_matching_questions
from tutor_cli.domain.truth_options import TRUTH_OPTIONS, parse_truth_option
from tutor_cli.lesson_io.layout.features import KEY_HEADING_PATTERN
from tutor_cli.lesson_io.layout.markers import Marker, MarkerType
from tutor_cli.lesson_io.layout.segments import Segment
from tutor_cli.lesson_io.worksheet.labels import LETTERS, parse_field
from tutor_cli.lesson_io.worksheet.line_scanner import Line, join_wrapped_lines
from tutor_cli.lesson_io.worksheet.option_parser import (
    ALPHABETS,
    Option,
    parse_checkbox_options,
    parse_labelled_options,
    parse_option,
    split_trailing_options,
)
from tutor_cli.lesson_io.worksheet.question_parser import strip_marks_and_answer_lines

TRUTH_CHOICE_PATTERN = re.compile(
    r"\b(?:true|t)\W{0,4}(?:or\W{1,3})?(?:false|f)\b|\byes\W{1,4}no\b", re.IGNORECASE
)

_TRUTH_INSTRUCTION_PATTERN = re.compile(
    rf"(?i:{TRUTH_CHOICE_PATTERN.pattern}|\btrue\b.*\bfalse\b)|\bYES\b.*\bNO\b"
)
_NOT_GIVEN_PATTERN = re.compile(r"not (?:given|stated|mentioned)|doesn.t say|\bNG\b", re.IGNORECASE)
_MATCHING_PATTERN = re.compile(r"\bmatch|\bheadings?\b", re.IGNORECASE)
ORDERING_PATTERN = re.compile(
    r"\b(?:put|number|arrange|place|write)\b.{0,80}\b(?:order|sequence)\b(?! to)"
    r"|\bre-?arrange\b.{0,30}\b(?:sentences|events|them)\b",
    re.IGNORECASE,
)
_SEVERAL_OPTIONS_PATTERN = re.compile(
    r"\b(?:tick|choose|select|circle|pick) (?:the )?(?:two|three|2|3|all)\b|all that apply", re.IGNORECASE
)
_INLINE_ANSWER_PATTERN = re.compile(
    r"\s(?:[(\[](?i:answer|ans|key)[:.]\s*(.+)[)\]]|(?:Answer:|ANSWER:|Ans[:.]|→|=>)\s*(.*))$"
)
_ANSWER_PREFIX_PATTERN = re.compile(
    r"(?-i:A)\d*:\s+|\W*(?:the )?(?:correct |right |sample )?(?:answer is:?|answer:|response:)\s+",
    re.IGNORECASE,
)
_TRAILING_TRUTH_PATTERN = re.compile(r"(?<=[.!])\s[(\[]?(T|F|NG|(?i:true|false|not given))[)\]]?$")
_RIGHT_COLUMN_PATTERN = re.compile(r"[\t_]\s?\(?([a-zA-Z])[.)]\s+(?=\S)")


@dataclass
class Item:
    """The mutable state of a question or a drill during assembly."""

    segment: Segment
    marker: Marker
    text: str = ""
    instruction: str = ""  # the headings and instructions directly above its section
    section_index: int = 0
    is_drill: bool = False
    is_stem: bool = False  # whether it only introduces sub-parts
    is_matching: bool = False
    options: dict[int, Option] = field(default_factory=dict)
    option_segments: list[Segment] = field(default_factory=list)
    option_labels: tuple[str, ...] = LETTERS
    inline_answers: list[str] = field(default_factory=list)  # as written
    fields: list[tuple[str, str]] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)  # verified; letters if there are options

    @property
    def option_texts(self) -> list[str]:
        return [self.options[index].text for index in sorted(self.options)]

    @property
    def is_truth_statement(self) -> bool:
        """Whether the item or its instruction asks for true or false."""
        if self.options:
            return all(map(parse_truth_option, self.option_texts))
        is_statement = "?" not in self.text and "___" not in self.text.rstrip("_")
        return bool(
            TRUTH_CHOICE_PATTERN.search(self.text)
            or (is_statement and _TRUTH_INSTRUCTION_PATTERN.search(self.instruction))
        )

    @property
    def answer_mode(self) -> AnswerMode:
        if len(self.options) > 2 and not self.is_matching:
            if ORDERING_PATTERN.search(self.text):
                return AnswerMode.ORDER
            if _SEVERAL_OPTIONS_PATTERN.search(self.text) and len(self.answers) != 1:
                return AnswerMode.ALL
        return AnswerMode.ALL if self.options and len(self.answers) > 1 else AnswerMode.ANY

    def append_text(self, segment: Segment) -> None:
        """Append `segment` to the last option or to the question, and parse any options or answer in it."""
        if self.options:
            option = self.options[max(self.options)]
            option.text = join_wrapped_lines(option.text, segment.full_text)
            return
        text = (
            join_wrapped_lines(self.text, segment.full_text) if segment is not self.segment else segment.text
        )
        if answer := _INLINE_ANSWER_PATTERN.search(text):
            text = text[: answer.start()]
            self.inline_answers.append(f"Answer: {answer[1] or answer[2]}")
        text, self.options = split_trailing_options(f" {text}", _build_line(segment))
        self.text = strip_marks_and_answer_lines(text).strip().rstrip("☐□ \t")
        if (truth := _TRAILING_TRUTH_PATTERN.search(self.text)) and not TRUTH_CHOICE_PATTERN.search(
            self.text[-20:]
        ):
            self.text = self.text[: truth.start()]
            self.inline_answers.append(f"Answer: {truth[1]}")

    def add_options(self, segment: Segment) -> list[Segment]:
        """Add the options in `segment`, and return the earlier segments that turn out to be notes.

        A list that is followed by a list of another type belongs to the question, unless it has bullets.
        """
        notes = []
        if self.option_segments and self.option_segments[0].marker.ordinal and not segment.marker.text:
            if not segment.text[:1].islower():
                return [segment]  # it lacks the label that the other options have
            self.append_text(segment)
            return []
        if (
            self.option_segments
            and segment.marker.text
            and segment.marker.ordinal < 2
            and segment.marker.type is not self.option_segments[0].marker.type
        ):
            if self.option_segments[0].marker.type is MarkerType.BULLET:
                notes = self.option_segments
            else:
                self.text = " ".join([self.text, *(other.full_text for other in self.option_segments)])
            self.options, self.option_segments = {}, []
        if self.option_segments and segment.marker.ordinal > len(self.options) + 3:
            return [segment]  # its label does not continue the list
        self.option_segments.append(segment)
        if answer := _INLINE_ANSWER_PATTERN.search(segment.text):
            self.inline_answers.append(f"Answer: {answer[1] or answer[2]}")
            segment = replace(segment, lines=(segment.text[: answer.start()],))
        self._parse_options(segment)
        return notes

    def _parse_options(self, segment: Segment) -> None:
        line = _build_line(segment)
        if segment.marker.ordinal:
            for labels in ALPHABETS:
                if options := parse_labelled_options(line.text, line, set(self.options), labels):
                    self.options |= options
                    self.option_labels = labels
                    return
        if segment.marker.type is MarkerType.CHECKBOX:
            new_options = parse_checkbox_options(line)
        else:
            is_truth_choice = TRUTH_CHOICE_PATTERN.fullmatch(segment.text)
            texts = TRUTH_OPTIONS[:2] if is_truth_choice else segment.text.lstrip("_ \t").split("\t")
            new_options = [parse_option(text.strip("☐□ "), line, is_checked=False) for text in texts]
        new_options = [option for option in new_options if option.text.strip("_.… ")]
        self.options |= dict(enumerate(new_options, max(self.options, default=-1) + 1))

    def add_field(self, segment: Segment) -> bool:
        """Add `segment` if it is a field such as "Hint: ...", and return whether it is one."""
        parsed_field = parse_field(Line(0, segment.text))
        if not parsed_field or parsed_field[0] not in ("evidence", "hint", "skill", "wrong option"):
            return False
        self.fields.append(parsed_field)
        return True

    def build_question(self) -> Question:
        """Return the finished question. Raise LessonParseError if it is invalid."""
        options, answers = self.option_texts, self.answers
        if self.is_matching:
            match = options[LETTERS.index(answers[0].lower())] if answers else ""
            return build_matching_questions([(self.text.strip("_ \t"), match)], options)[0]
        if not options and (self.is_truth_statement or answers == ["not given"]):
            if _NOT_GIVEN_PATTERN.search(" ".join([self.instruction, self.text[-30:], *answers])):
                options = list(TRUTH_OPTIONS)
            elif not TRUTH_CHOICE_PATTERN.search(self.text):
                options = list(TRUTH_OPTIONS[:2])
        return build_question(
            self.text,
            answers,
            options,
            evidence=self._get_values("evidence"),
            hints=self._get_values("hint"),
            skill=" ".join(self._get_values("skill")),
            wrong_options=self._get_values("wrong option"),
            answer_mode=self.answer_mode,
        )

    def get_marked_letters(self) -> list[str]:
        """Return the letters of the starred options or, if there are none, of the only emphasized option."""
        options = [self.options[index] for index in sorted(self.options)]
        starred = [get_option_letter(index) for index, option in enumerate(options) if option.is_starred]
        emphasized = [get_option_letter(index) for index, option in enumerate(options) if option.is_bold]
        if starred:
            return starred if len(starred) < len(options) else []
        return emphasized if len(emphasized) == 1 else []

    def _get_values(self, name: str) -> list[str]:
        return [value for field_name, value in self.fields if field_name == name]


def _build_line(segment: Segment) -> Line:
    separator = "\t" if segment.marker.text[-1:].isalnum() else " "
    text = f"{segment.marker.text}{separator}{segment.text}".strip()
    return Line(0, text, emphasized_spans=segment.emphasized_spans)


def strip_answer_prefix(text: str) -> str:
    """Return `text` without a prefix such as "Answer:", a line to write on, or its marks."""
    parsed_field = parse_field(Line(0, text))
    if parsed_field and parsed_field[0] == "answer":
        text = parsed_field[1]
    elif ": " in text[:25] and KEY_HEADING_PATTERN.fullmatch(text.partition(": ")[0]):
        text = text.partition(": ")[2]
    elif prefix := _ANSWER_PREFIX_PATTERN.match(text):
        text = text[prefix.end() :]
    text = re.sub(r"(?i)\s(?:pts|points|marks?):\s?\d.*", "", text)
    return POINTS_ANNOTATION.sub("", text).strip("_… \t")


def resolve_matching(items: list[Item], loose_options: list[Segment]) -> None:
    """Give the `items` of one section a shared column of options, if they form a matching task.

    `loose_options` are the options above the first item.
    """
    if len(items) < 2 or len(items) > len(LETTERS):
        return
    pool = Item(items[0].segment, Marker())
    columns = [_RIGHT_COLUMN_PATTERN.search(item.text) for item in items]
    if sum(map(bool, columns)) >= max(2, len(items) - 1):
        for item, column in zip(items, columns, strict=True):
            if column:
                pool.options[LETTERS.index(column[1].lower())] = Option(item.text[column.end() :])
                item.text = item.text[: column.start()].strip("_ \t")
        pool.options |= dict(enumerate(items[-1].options.values(), len(pool.options)))
    elif not _MATCHING_PATTERN.search(items[0].instruction):
        return
    elif all(len(item.options) == 1 for item in items[:-1]):
        pool.options = dict(enumerate(option for item in items for option in item.options.values()))
    elif not any(item.options for item in items[:-1]):
        pool = replace(pool, options=items[-1].options, option_labels=items[-1].option_labels)
        for segment in loose_options:
            pool.add_options(segment)
    if len(pool.options) >= 2:
        for item in items:
            item.options, item.option_labels, item.is_matching = pool.options, pool.option_labels, True


def resolve_subparts(items: list[Item]) -> None:
    """Give each lettered sub-part the number of its stem, and the stem's text if it needs it."""
    stem = None
    for item in items:
        if item.marker.type is MarkerType.NUMBER:
            stem = item
        elif item.marker.parent:
            stem = None
        elif (
            item.marker.ordinal
            and stem
            and stem.section_index == item.section_index
            and not item.marker.parent
        ):
            item.marker = replace(item.marker, parent=stem.marker.ordinal)
            stem.is_stem = stem.is_stem or not (stem.options or stem.text.endswith("?"))
            if stem.is_stem and len(item.text.split()) < 6 and not item.text.endswith("?"):
                item.text = f"{stem.text} {item.text}".strip()
