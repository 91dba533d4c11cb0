"""Generation of question sections, drills and answer keys."""

import re
from dataclasses import dataclass, field

from training.layouts.document import Document, format_marker
from training.layouts.passages import add_boilerplate, sample_sentence, sample_term, sample_words
from training.layouts.sources import Source
from tutor_cli.lesson_io.layout.labeller import Label

_QUESTION_STYLES = {
    "{n}. ": 40, "{n}) ": 7, "({n}) ": 3, "Q{n}. ": 5, "Q{n}: ": 2, "Question {n}: ": 2, "Question {n}\n": 3,
    "{n}\t": 3, "{n} ": 2, "{a}) ": 4, "({a}) ": 4, "{a}. ": 2, "({i}) ": 2, "{i}. ": 1, "1.{n} ": 2, "Q: ": 6,
    "- ": 2, "": 18,
}  # fmt: skip
_OPTION_STYLES = {
    "{A}. ": 10, "{a}) ": 10, "{A}) ": 5, "({a}) ": 4, "({A}) ": 4, "{a}. ": 4, "{a}: ": 1, "{n}. ": 6, "({n}) ": 1,
    "({i}) ": 1, "- ": 3, "☐ ": 2, "[ ] ": 3, "": 6,
}  # fmt: skip
_SECTION_TYPES = {
    "mixed": 7,
    "open": 6,
    "choice": 7,
    "truth": 3,
    "gap": 1.5,
    "matching": 1.5,
    "ordering": 1.0,
    "discussion": 1.2,
}
_GAPS = ("_____", "__________", "………", "........", "(   )")


@dataclass
class Section:
    """The heading of a section, and the ordinal, question and answer of each of its items."""

    heading: str
    style: str
    entries: list[tuple[int, str, str]] = field(default_factory=list)


def _sample_weighted(document: Document, weights: dict) -> str:
    return document.rng.choices(list(weights), list(weights.values()))[0]


class ExerciseWriter:
    """Adds exercises to a document, in one style of numbering, options and answers."""

    def __init__(self, document: Document, *, has_inline_answers: bool) -> None:
        rng = document.rng
        self.document = document
        self.sections: list[Section] = []
        self._style = _sample_weighted(document, _QUESTION_STYLES)
        self._option_style = _sample_weighted(document, _OPTION_STYLES)
        if not self._style and document.sample_flag(0.3):
            self._option_style = "{n}. "
        if self._option_style == self._style and self._style not in ("", "{n}. "):
            self._option_style = "{A}. "
        self._options_per_line = (
            rng.choices([1, 2, 6, 0], [14, 1, 3, 1])[0]
            if "{" in self._option_style
            else rng.choice([1, 1, 1, 6])
        )
        self._answer_prefix = document.sample_phrase("answer_prefix") if has_inline_answers else None
        if has_inline_answers and self._style == "Q: " and document.sample_flag(0.8):
            self._answer_prefix = "A:"
            self._option_style = rng.choice(["- ", self._option_style])
        self._answer_heading = document.sample_phrase("answer_heading") if document.sample_flag(0.2) else ""
        self._answer_rate = rng.choice([1, 1, 1, 0.6])
        self._answer_space = rng.choice(["", "", "", "_" * 40, "…" * 30, "Answer: ________"]) * (
            not has_inline_answers
        )
        self._marks = rng.choice([""] * 8 + [" (# marks)", " [#]", "\t(# mark)", "\n(# marks)"])
        self._is_bold = document.has_bold and document.sample_flag(0.25)
        self._has_explanations = document.sample_flag(0.25)
        self._is_continuous = document.sample_flag(0.5) and "{n}" in self._style
        self._part_style = rng.choice(
            [
                "",
                "",
                "",
                "Part {A}: ",
                "Part {n}: ",
                "Section {A} - ",
                "{A}. ",
                "{I}. ",
                "Exercise {n}. ",
                "Task {n} ",
            ]
        )
        self._ordinal = 0

    def add_section(self, source: Source, other: Source, *, is_first: bool) -> None:
        """Add questions about `source`. `other` supplies unrelated words."""
        document = self.document
        section_type = _sample_weighted(document, _SECTION_TYPES)
        self._start_section(
            section_type, source, is_optional=is_first and section_type in ("mixed", "open", "choice")
        )
        if section_type == "matching":
            self._add_matching(source, other)
        elif section_type == "ordering":
            if document.sample_flag(0.5):
                self._add_question(document.sample_phrase("ordering_question"))
            else:
                document.add_line(document.sample_phrase("ordering_question"), Label.INSTRUCTION)
            style = document.rng.choice(["___ ", "{a}) ", "- ", "☐ ", "{A}. ", "{n}. ", "{n}. ", "{i}) "])
            for ordinal in range(1, document.rng.randint(4, 9)):
                document.add_line(
                    format_marker(style, ordinal) + sample_sentence(document, source, 10),
                    Label.OPTION,
                    starts_block=False,
                    depth=1,
                )
            self._add_answer("", "3, 1, 4, 2")
        else:
            suffix = document.sample_phrase("truth_suffix")
            for _ in range(document.rng.choice([1, 2, 3, 4, 5, 5, 6, 8, 10])):
                item_type = section_type
                if section_type == "mixed":
                    item_type = document.rng.choice(
                        ["open", "open", "open", "choice", "choice", "truth", "gap", "discussion", "parts"]
                    )
                self._add_item(item_type, source, other, suffix)
                if document.sample_flag(0.015):
                    add_boilerplate(document, "footer", 2)

    def add_drill(self, other: Source) -> None:
        """Add an exercise that is unrelated to the passage."""
        document = self.document
        self._start_section("drill", other, is_optional=False)
        form = document.rng.choice(["gap", "gap", "sentence", "word", "choice"])
        style = self._style.replace("\n", " ") or "{n}. "
        for _ in range(document.rng.randint(2, 8)):
            self._ordinal += 1
            text = (
                sample_term(document, other) + " ______"
                if form == "word"
                else sample_sentence(document, other, 12)
            )
            if form in ("gap", "choice"):
                text = self._insert_gap(text)[0]
            if form != "choice" and document.sample_flag(0.5):
                cue = (
                    document.sample_phrase("drill_cue")
                    if form == "sentence"
                    else sample_term(document, other)
                )
                text += f" ({cue})"
            document.add_line(format_marker(style, self._ordinal) + text, Label.DRILL, starts_block=False)
            if form == "choice":
                options = [f"{letter}. {sample_term(document, other)}" for letter in "ABCD"]
                for line in options if self._options_per_line == 1 else ["\t".join(options)]:
                    document.add_line(line, Label.DRILL, starts_block=False, depth=1)
            elif form == "sentence":
                document.add_line(self._answer_space, Label.BOILERPLATE, starts_block=False)
            self.sections[-1].entries.append(
                (self._ordinal, text, "B" if form == "choice" else sample_words(document, other, 3))
            )

    def _start_section(self, section_type: str, source: Source, *, is_optional: bool) -> None:
        document = self.document
        heading = format_marker(self._part_style, len(self.sections) % 8 + 1) + document.sample_phrase(
            f"{section_type}_heading"
        )
        if section_type != "drill" and document.sample_flag(0.1):
            heading = sample_words(document, source, document.rng.randint(1, 2)).title()
        has_heading = document.sample_flag(0.6)
        if has_heading:
            document.add_heading(heading, level=document.rng.choice([2, 3]))
        if document.sample_flag(0.35) or not (has_heading or is_optional):
            prefix = "" if has_heading else format_marker(self._part_style, len(self.sections) % 8 + 1)
            document.add_line(
                prefix + document.sample_phrase(f"{section_type}_instruction"),
                Label.INSTRUCTION,
                is_bold=document.has_bold and document.sample_flag(0.4),
            )
        if section_type == "truth" and document.sample_flag(0.2):
            for text in document.sample_phrase("truth_legend").split("~"):
                document.add_line(text, Label.INSTRUCTION, starts_block=False)
        if section_type == "gap" and document.sample_flag(0.3):
            document.add_line(
                document.rng.choice(["\t", ", ", " / "]).join(
                    sample_term(document, source) for _ in range(5)
                ),
                Label.INSTRUCTION,
            )
        self.sections.append(Section(heading, self._style))
        if not self._is_continuous:
            self._ordinal = 0

    def _insert_gap(self, sentence: str) -> tuple[str, str]:
        words = sentence.rstrip(".").split()
        index = self.document.rng.randrange(len(words))
        return " ".join([*words[:index], self.document.rng.choice(_GAPS), *words[index + 1 :]]) + ".", words[
            index
        ]

    def _add_item(self, item_type: str, source: Source, other: Source, truth_suffix: str) -> None:
        document = self.document
        question = document.rng.choice(source.questions)
        text = question.text
        answer = question.answers[0] if question.answers else "Answers will vary."
        if item_type == "truth":
            text = sample_sentence(document, source)
            answer = document.sample_phrase("truth_value")
            self._add_question(
                f"True or false: {text}"
                if document.sample_flag(0.08)
                else f"{text} {truth_suffix.partition('~')[0]}"
            )
            for option in truth_suffix.split("~")[1:]:
                document.add_line(option, Label.OPTION, starts_block=False, depth=1)
        elif item_type == "gap":
            text, answer = self._insert_gap(sample_sentence(document, source))
            if "{" not in self._style and document.sample_flag(0.5):
                text = re.sub(r"(?=___|……|\.{4})", f"({self._ordinal + 1}) ", text, count=1)
            self._add_question(text)
        elif item_type == "choice":
            text, answer = self._add_choice(text, question.options, source, other)
        elif item_type == "parts":
            self._add_question(document.sample_phrase("parts_stem"), Label.INSTRUCTION)
            style = "({i}) " if "{a}" in self._style else document.rng.choice(["({a}) ", "{a}) ", "{i}) "])
            has_terms = document.sample_flag(0.4)
            for ordinal in range(1, document.rng.randint(3, 5)):
                text = (
                    sample_term(document, source) if has_terms else document.rng.choice(source.questions).text
                )
                document.add_line(
                    format_marker(style, ordinal) + text, Label.QUESTION, starts_block=False, depth=1
                )
                document.add_line(self._answer_space, Label.BOILERPLATE, starts_block=False)
        else:
            if item_type == "discussion" or document.sample_flag(0.25):
                template = document.sample_phrase(
                    "discussion_question" if item_type == "discussion" else "open_question"
                )
                text = template.replace("@", sample_words(document, source, document.rng.randint(1, 4)))
            if document.sample_flag(0.12):
                text = f"{sample_sentence(document, source, 25)} {text}"
            elif document.sample_flag(0.06):
                text = " ".join(
                    [
                        text,
                        *(
                            document.rng.choice(source.questions).text
                            for _ in range(document.rng.randint(1, 3))
                        ),
                    ]
                )
            elif document.sample_flag(0.08):
                text = f"{text} {document.sample_phrase('follow_up')}"
            if document.sample_flag(0.3):
                answer = " ".join(
                    sample_sentence(document, source, 30) for _ in range(document.rng.choice([1, 1, 2, 4]))
                )
            if document.sample_flag(0.1):
                answer = document.sample_phrase("quantity")
            self._add_question(text.rstrip("?") if document.sample_flag(0.03) else text)
            if document.sample_flag(0.04):
                document.add_line(document.sample_phrase("follow_up"), Label.CONTINUATION, starts_block=False)
            document.add_line(self._answer_space, Label.BOILERPLATE, starts_block=False)
        self._add_answer(text, answer)
        if self._answer_prefix and self._has_explanations:
            document.add_line(
                f"{document.sample_phrase('explanation_prefix')} {sample_sentence(document, source, 30)}",
                Label.EXPLANATION,
                starts_block=False,
                depth=1,
            )

    def _add_choice(
        self, text: str, options: tuple[str, ...], source: Source, other: Source
    ) -> tuple[str, str]:
        """Add a multiple-choice question, and return its text and answer."""
        document = self.document
        rng = document.rng
        if document.sample_flag(0.35):
            text = rng.choice(
                [
                    document.sample_phrase("choice_stem").replace("@", sample_term(document, source)),
                    sample_sentence(document, source, 12).rstrip(".")
                    + rng.choice(["", ":", "...", " ______."]),
                ]
            )
        if not options or document.sample_flag(0.3):
            word_count = rng.choice([1, 2, 4, 7, 12, 16])
            ending = "." * document.sample_flag(0.4)
            options = tuple(
                sample_words(
                    document,
                    rng.choice([source, source, other]),
                    rng.randint(1 + word_count // 2, word_count + 1),
                )
                + ending
                for _ in range(rng.choice([2, 3, 3, 4, 4, 4, 5]))
            )
            if document.sample_flag(0.6):
                options = tuple(option[0].upper() + option[1:] for option in options)
            if document.sample_flag(0.08):
                options = (*options[:-1], document.sample_phrase("last_option"))
        if document.sample_flag(0.1):
            options = tuple(document.sample_phrase("quantity") for _ in options)
        labelled = [
            format_marker(self._option_style, ordinal) + option for ordinal, option in enumerate(options, 1)
        ]
        if self._options_per_line:
            self._add_question(text)
            if document.sample_flag(0.04):
                document.add_line(document.sample_phrase("select_one"), Label.INSTRUCTION, starts_block=False)
            for start in range(0, len(labelled), self._options_per_line):
                document.add_line(
                    "\t".join(labelled[start : start + self._options_per_line]),
                    Label.OPTION,
                    starts_block=False,
                    depth=1,
                )
        else:
            self._add_question(f"{text} {' '.join(labelled)}")
        index = rng.randrange(len(options))
        letter = "ABCDEFGH"[index]
        return text, rng.choice(
            [
                letter,
                letter,
                letter,
                letter.lower(),
                f"({letter}) {options[index]}",
                labelled[index],
                str(index + 1) if "{n}" in self._option_style else letter,
            ]
        )

    def _add_matching(self, source: Source, other: Source) -> None:
        document = self.document
        count = document.rng.randint(3, 6)
        style = document.rng.choice(["{a}) ", "{A}. ", "{a}. "])
        meanings = [
            format_marker(style, ordinal) + sample_words(document, other, document.rng.randint(2, 8))
            for ordinal in range(1, count + 1)
        ]
        layout = document.rng.choice(["columns", "columns", "below", "above"])
        word_count = document.rng.choice([1, 1, 3, 6])
        is_row = layout == "columns" and document.sample_flag(0.5)
        gap = document.rng.choice(["", "", " ___"])
        if is_row and document.sample_flag(0.6):
            document.add_line(document.sample_phrase("matching_columns"), Label.BOILERPLATE, is_row=True)
        for meaning in meanings if layout == "above" else ():
            document.add_line(meaning, Label.OPTION, starts_block=False)
        for meaning in meanings:
            self._ordinal += 1
            prompt = (
                sample_term(document, source)
                if word_count == 1
                else sample_words(document, source, word_count).capitalize()
            )
            right_column = f"\t{meaning}" if layout == "columns" else ""
            document.add_line(
                f"{self._ordinal}. {prompt}{gap}{right_column}",
                Label.QUESTION,
                starts_block=False,
                is_row=is_row,
            )
            self.sections[-1].entries.append((self._ordinal, prompt, document.rng.choice("abcde")))
        for meaning in meanings if layout == "below" else ():
            document.add_line(meaning, Label.OPTION, starts_block=False)

    def _add_question(self, text: str, label: Label = Label.QUESTION) -> None:
        self._ordinal += 1
        marks = self._marks.replace("#", str(self.document.rng.randint(1, 4)))
        marker = format_marker(self._style, self._ordinal)
        if label is Label.QUESTION and marker and self.document.sample_flag(0.04):
            self.document.add_line(
                marker.replace("\n", " ") + self.document.sample_phrase("question_lead"), label
            )
            marker, label = "", Label.CONTINUATION
        for index, line in enumerate((marker + text + marks).split("\n")):
            line_label = Label.BOILERPLATE if index and line == marks.strip() else label
            self.document.add_line(line, line_label, starts_block=not index, is_bold=self._is_bold)

    def _add_answer(self, question: str, answer: str) -> None:
        self.sections[-1].entries.append((self._ordinal, question, answer))
        if self._answer_prefix is not None and self.document.sample_flag(self._answer_rate):
            self.document.add_line(self._answer_heading, Label.BOILERPLATE, is_bold=self.document.has_bold)
            if (
                not self._answer_prefix
                and re.match(r"\(?[A-Ha-h]\b", answer)
                and self.document.sample_flag(0.6)
            ):
                answer = answer.lstrip("(")[0].upper()
            self.document.add_line(
                f"{self._answer_prefix} {answer}", Label.ANSWER, starts_block=False, depth=1
            )


def add_key(document: Document, sections: list[Section], source: Source) -> None:
    """Add the answers of `sections` as a list."""
    rng = document.rng
    layout = rng.choices(["list", "compact", "repeated", "field", "table"], [10, 5, 3, 3, 2])[0]
    has_explanations = document.sample_flag(0.25)
    is_bold = document.has_bold and document.sample_flag(0.25)
    note_rate = rng.choice([0, 0, 0.1, 0.6])
    separator = rng.choice(["\t", " ", ", ", "; "])
    if layout == "compact" and document.sample_flag(0.45):
        style = rng.choice(["{n}. ", "{n}) ", "({n}) ", "{n}-", "{n} ", "{I}. "])
        entries = [
            format_marker(style, ordinal) + answer[:40]
            for section in sections
            for ordinal, _, answer in section.entries
        ]
        document.add_line(
            f"{document.sample_phrase('key_heading').rstrip(':')}: {separator.join(entries[:12])}", Label.KEY
        )
        return
    if document.sample_flag(0.99):
        document.add_heading(document.sample_phrase("key_heading"))
    has_headings = len(sections) > 1 and document.sample_flag(0.75)
    part_style = rng.choice(["", "Part {A}: ", "Exercise {n}: ", "Text {n}: "])
    field_format = document.sample_phrase("key_field")
    has_headings = has_headings and not (layout == "compact" and part_style)
    for section in sections:
        if has_headings:
            document.add_heading(
                rng.choice(
                    [section.heading, section.heading, document.sample_phrase("passage_heading"), "Part B"]
                ),
                level=3,
            )
        style = section.style.replace("\n", " ") if "{" in section.style else "{n}. "
        if layout == "compact" and section.entries and document.sample_flag(0.25):
            letters = "".join(rng.choice("ABCD") for _ in section.entries[:5])
            first_ordinal = section.entries[0][0]
            document.add_line(
                f"{first_ordinal}{rng.choice('-–—')}{first_ordinal + len(letters) - 1} {letters}", Label.KEY
            )
            continue
        if layout == "compact":
            entries = [format_marker(style, ordinal) + answer for ordinal, _, answer in section.entries]
            prefix = "" if has_headings else format_marker(part_style, sections.index(section) + 1)
            document.add_line(prefix + separator.join(entries), Label.KEY)
            continue
        for ordinal, question, answer in section.entries:
            marker = format_marker(style, ordinal)
            if layout == "repeated":
                is_same_line = len(answer) < 6
                document.add_line(marker + question + f" {answer}" * is_same_line, Label.KEY, is_bold=is_bold)
                if not is_same_line:
                    document.add_line(
                        rng.choice(["- ", "Answer: ", "", "→ "]) + answer,
                        Label.KEY,
                        starts_block=False,
                        depth=1,
                    )
            elif layout == "field":
                document.add_line(
                    format_marker(field_format, ordinal).replace("@", answer), Label.KEY, is_bold=is_bold
                )
            elif layout == "table":
                document.add_line(f"{ordinal}\t{answer}", Label.KEY, is_row=True)
            else:
                note = f" ({sample_sentence(document, source, 9)})" if document.sample_flag(note_rate) else ""
                document.add_line(marker + answer + note, Label.KEY, starts_block=False, is_bold=is_bold)
                for _ in range(rng.randint(2, 5) * document.sample_flag(0.05)):
                    document.add_line(
                        f"- {sample_words(document, source, rng.randint(2, 12)).capitalize()}",
                        Label.KEY,
                        starts_block=False,
                        depth=1,
                    )
            if has_explanations and document.sample_flag(0.8):
                text = " ".join(sample_sentence(document, source, 25) for _ in range(rng.randint(1, 3)))
                text = (
                    f"- ({text})"
                    if document.sample_flag(0.2)
                    else f"{document.sample_phrase('explanation_prefix')} {text}"
                )
                document.add_line(text, Label.EXPLANATION, starts_block=document.sample_flag(0.5), depth=1)
        if document.sample_flag(0.08):
            document.add_line(document.sample_phrase("marking_note"), Label.EXPLANATION)
