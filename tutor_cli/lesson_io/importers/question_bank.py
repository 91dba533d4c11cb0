"""Parsing of a question bank's columns and rows, and conversion of a document's tables to worksheet text."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tutor_cli.domain.lesson import get_option_letter
from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.lesson_io.markdown_writer import escape_markdown
from tutor_cli.lesson_io.table import Table, find_table, normalize_column_name
from tutor_cli.text.normalization import strip_accents

type Grid = list[list[str]]
MAX_BANK_ROWS = 10_000
_MAX_LABEL_WORDS = 12  # a longer cell outside a table is prose, not a heading or a form field

_COLUMN_ROLE_PATTERNS = {
    role: re.compile(names)
    for role, names in {
        "number": r"(?:q|qn|qu|question|item|s|sl|sr)? ?(?:no|nr|num|number|id)|item|",
        "question": (
            r"q|qn|(?:the |comprehension )?questions?(?: text| stem"
            r"| wording)?(?: max .*)?|prompt|stem|statements?|item text|query"
        ),
        "passage": (
            r"(?:reading |source )?(?:passage|text|story|article|context"
            r"|extract|paragraph|reading|stimulus)s?(?: text| body)?"
        ),
        "title": r"(?:lesson |passage |story |text |worksheet )?title|lesson(?: name)?|worksheet",
        "wrong": r"(?:wrong|incorrect|distractor|distracter|foil)(?: answer| option| choice)?s?(?: \w)?",
        "option": r"(?:(?:answer )?(?:option|choice|answer|opt|alternative|response) ?)?(?:[a-h]|[1-8])(?: max .*)?",
        "options": r"(?:answer )?(?:options|choices)(?: .*)?",
        "key": (
            r"(?:correct|right|expected|model|accepted|acceptable|teacher"
            r"|suggested)(?: \w+)*|(?:answer )?key|solution|mark scheme"
        ),
        "answer": r"answers?(?: text)?|ans|t (?:or )?f|true (?:or )?false",
        "also": r"also accept|(?:alternative|alternate|other|alt)(?: accepted)? answers?|alternatives|accept",
        "hint": r"hints?(?: \d)?",
        "evidence": r"evidence|quote",
        "skill": r"skill",
        "kind": r"(?:question |item |row )?type",
    }.items()
}
_IGNORED_COLUMN_PATTERN = re.compile(r"marks?|points?|score|time.*|your answer|true|false")


@dataclass
class BankRow:
    """The cells of one question, by role. `text` is empty in a row of a key."""

    label: str
    text: str
    options: list[str]
    answers: list[str]
    hints: list[str]
    evidence: list[str]
    skills: list[str]
    row_number: int = 0


def _get_column_role(column_name: str) -> str | None:
    """Return the role of the normalized `column_name`, or None if it has none."""
    return next(
        (role for role, pattern in _COLUMN_ROLE_PATTERNS.items() if pattern.fullmatch(column_name)), None
    )


def _is_header_row(column_names: list[str]) -> bool:
    roles = {_get_column_role(name) for name in column_names if name}
    if "question" in roles:
        return len(column_names) > 1
    return bool(roles & {"key", "answer"}) and (
        "number" in map(_get_column_role, column_names) or {"kind", "passage"} <= roles
    )


def find_bank(grids: Iterable[Grid]) -> Table | None:
    """Return the first question bank or answer table in `grids`, or None."""
    table = find_table(grids, _is_header_row)
    check_limit(len(table.rows) if table else 0, MAX_BANK_ROWS, "rows")
    return table and _merge_option_rows(_expand_row_types(table))


def _expand_row_types(table: Table) -> Table:
    """Return `table` with title, passage and question columns in place of one text column typed by row."""
    roles = [_get_column_role(name) for name in table.column_names]
    if "kind" not in roles or not (
        text_indexes := [index for index, role in enumerate(roles) if role in ("question", "passage")]
    ):
        return table
    type_index = roles.index("kind")
    text_index = text_indexes[0]
    rows = []
    for number, row in table.rows:
        role = _get_column_role(normalize_column_name(strip_accents(row[type_index])))
        cells = [row[text_index] if role == column_role else "" for column_role in ("title", "passage")]
        rows.append(
            (
                number,
                [
                    *cells,
                    *(
                        cell if index != text_index or not any(cells) else ""
                        for index, cell in enumerate(row)
                    ),
                ],
            )
        )
    header = ["Title", "Passage", *table.header[:text_index], "Question", *table.header[text_index + 1 :]]
    return Table(table.preamble_rows, header, rows) if len(text_indexes) == 1 else table


def _merge_option_rows(table: Table) -> Table:
    """Return `table` with each row that contains only an option appended to the preceding question."""
    question_index = next(
        (index for index, name in enumerate(table.column_names) if _get_column_role(name) == "question"), None
    )
    rows: list[tuple[int, list[str]]] = []
    labels = [_get_option_label(row) for _, row in table.rows]
    for index, (number, row) in enumerate(table.rows):
        row_text = " ".join(filter(None, row))
        # Options are consecutive; a single row such as "A. A. Milne wrote what?" is a question.
        is_option = labels[index] and any(labels[max(index - 1, 0) : index] + labels[index + 1 : index + 2])
        if rows and question_index is not None and is_option:
            rows[-1][1][question_index] += f"\n{row_text}"
        else:
            rows.append((number, list(row)))
    return Table(table.preamble_rows, table.header, rows)


def _get_option_label(row: list[str]) -> str:
    cells = [cell for cell in row if cell]
    match = re.match(r"\*?\(?([A-Ha-h])[.)] ", " ".join(cells))
    return match[1] if match and len(cells) <= 2 else ""


def format_table_text(grid: Grid) -> str:
    """Return a document's table as worksheet text. The cells of `grid` are already worksheet text."""
    rows = [row for row in grid if any(map(str.strip, row))]
    if (
        len(rows) == 2
        and len(rows[0]) == len(rows[1]) > 2
        and all(re.fullmatch(r"[Qq]?\d+\.?", cell.strip(" *")) for cell in rows[0][1:])
    ):
        pairs = [
            (number.strip(" *."), answer)
            for number, answer in zip(*rows, strict=True)
            if re.search(r"\d", number)
        ]
        return "\n".join(f"{number}. {answer}" for number, answer in pairs)  # a horizontal answer key
    if table := find_bank([rows]):
        return "\n\n".join(
            [
                "\n\n".join(" ".join(row) for _, row in table.preamble_rows),
                *(
                    _format_row(parse_row(table, row, row_number))
                    for row_number, (_, row) in enumerate(table.rows, 1)
                ),
            ]
        )
    return "\n\n".join(_format_layout_row(row) for row in rows)


def _format_layout_row(row: list[str]) -> str:
    """Join the cells of a layout table's `row`: with tabs if they are short, otherwise as paragraphs."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if all(len(cell) < 80 and "\n" not in cell for cell in cells):
        return "\t".join(cells)
    return f"{cells[0]}\t" + "\n\n".join(cells[1:]) if len(cells[0]) < 5 else "\n\n".join(cells)


def has_passage_column(table: Table) -> bool:
    return any(group_cells(table, row)["passage"] for _, row in table.rows)


def has_question_column(table: Table) -> bool:
    return "question" in map(_get_column_role, table.column_names)


def get_unused_columns(table: Table) -> list[str]:
    """Return the header of each column that has content but no role."""
    return [
        header
        for index, (header, name) in enumerate(zip(table.header, table.column_names, strict=True))
        if not _get_column_role(name)
        and not _IGNORED_COLUMN_PATTERN.fullmatch(name)
        and any(row[index] for _, row in table.rows)
    ]


def extract_unstructured_text(grid: Grid) -> str:
    """Return the cells of `grid`, which are outside any question bank, as worksheet text."""
    rows = ([cell.strip() for cell in row if cell.strip()] for row in grid)
    texts = []
    for cells in filter(None, rows):
        role = (
            _get_column_role(re.sub(r"[\W\d]+", " ", cells[0].lower()).strip()) if len(cells) == 2 else None
        )
        text = (
            f"Title: {cells[1]}"
            if role == "title"
            else cells[1]
            if role in ("passage", "number") and len(cells[1]) > 80
            else "\t".join(cells)
        )
        texts += [] if re.fullmatch(r"(?i)sep=.?", text) else split_paragraphs(text)
    return "\n\n".join(
        escape_markdown(text) if len(text.split()) > _MAX_LABEL_WORDS else text for text in texts
    )


def split_paragraphs(cell: str) -> list[str]:
    """Split `cell` at blank lines or, if it has none, at line breaks that follow a sentence."""
    paragraphs = re.split(r"\n\s*\n" if re.search(r"\n\s*\n", cell) else r"(?<=[.!?\"”’]) *\r?\n", cell)
    return [re.sub(r"\s*\n\s*", " ", paragraph.strip()) for paragraph in paragraphs if paragraph.strip()]


def group_cells(table: Table, row: list[str]) -> dict[str | None, list[str]]:
    """Return the non-empty cells of `row`, grouped by the role of their column in `table`."""
    cells: dict[str | None, list[str]] = defaultdict(list)
    for name, cell in zip(table.column_names, row, strict=False):
        cells[_get_column_role(name)] += [cell] if cell.strip("_. ") else []
    return cells


def _strip_option_labels(options: list[str]) -> list[str]:
    """Remove "A." and "B." from `options`, unless only one has a label, which is then an initial."""
    stripped = [
        re.sub(rf"(?i)^(\*?)\(?{get_option_letter(index % 26)}[.)]\s+", r"\1", option)
        for index, option in enumerate(options)
    ]
    changed_count = sum(before != after for before, after in zip(options, stripped, strict=True))
    return stripped if changed_count > 1 else options


def parse_row(table: Table, row: list[str], number: int) -> BankRow:
    """Assign the cells of `row` to a question's fields. `number` is its label if it has none."""
    cells = group_cells(table, row)
    question_cells = cells["question"]
    answers = cells["key"] or cells["answer"]
    labels = cells["number"] or [cell for cell in question_cells if re.fullmatch(r"\W*[Qq]?\d+\W*", cell)]
    label = re.search(r"\d+", labels[0]) if labels else re.match(r"\d+(?=[.)]\s)", "".join(question_cells))
    question_cells = [cell for cell in question_cells if cell not in labels]
    option_cells = [
        cell
        for name, cell in sorted(zip(table.column_names, row, strict=False), key=lambda pair: pair[0])
        if _get_column_role(name) == "option"
    ]
    while option_cells and not option_cells[-1].strip("-– "):
        option_cells.pop()
    options = [" ".join(cell.split()) for cell in option_cells]
    for cell in cells["options"]:
        separator = next(
            (candidate for candidate in ("\n", "\\|", "|", ";", " / ") if candidate in cell),
            None if re.match(r"\(?[Aa][.)]", cell) else ",",
        )
        if separator:
            options += [option.strip() for option in cell.split(separator) if option.strip()]
        else:
            question_cells.append(cell)
    options = _strip_option_labels(options)
    if cells["wrong"] and answers:
        options = [answers[0], *cells["wrong"]]
        random.Random(" ".join(question_cells)).shuffle(options)
        answers = [get_option_letter(options.index(answers[0]))]
    if [option.lower() for option in options] == ["true", "false"]:
        answers, options = (
            [
                {"a": "true", "1": "true", "b": "false", "2": "false"}.get(answer.lower(), answer)
                for answer in answers
            ],
            [],
        )
    if len(options) == 1 and (not answers or answers[0].lower() in ("1", "a", options[0].lower())):
        answers, options = options, []
    answers = [
        answer if answer in options else re.sub(r"(?i)^(?:choice|option|answer) ?(?=\w$)", "", answer)
        for answer in answers
    ]
    answers = [
        get_option_letter(int(answer) - 1)
        if answer in map(str, range(1, len(options) + 1)) and answer not in options
        else answer
        for answer in answers
    ]
    return BankRow(
        label=label[0] if label else str(number),
        text=re.sub(r"^(?:Q\w*\.? ?)?\d+[.):]\s+", "", "\n".join(question_cells)),
        options=options,
        answers=[*answers, *cells["also"]],
        hints=cells["hint"],
        evidence=cells["evidence"],
        skills=cells["skill"],
    )


def _format_row(row: BankRow) -> str:
    """Return a row of a document's table, whose cells are worksheet text already, as part of that text."""
    if not row.text:
        return f"{row.label}. {' / '.join(row.answers)}"
    fields = {"Answer": row.answers, "Hint": row.hints, "Evidence": row.evidence, "Skill": row.skills}
    lines = [f"{row.label}. {row.text}"]
    lines += [f"{get_option_letter(index)}. {option}" for index, option in enumerate(row.options)]
    lines += [f"{name}: {' '.join(value.split())}" for name, values in fields.items() for value in values]
    return re.sub(r"\n\s*", "\n   ", "\n".join(lines))


def flatten_text_tables(text: str) -> str:
    """Return `text` with its Markdown tables and tab-separated question banks converted to worksheet text."""

    def convert_pipe_table(match: re.Match[str]) -> str:
        lines = [
            line.strip().strip("|") for line in match[0].splitlines() if not re.fullmatch(r"[\s|:+=-]*", line)
        ]
        return (
            format_table_text(
                [
                    [re.sub(r"<br ?/?>", "\n", cell).strip() for cell in re.split(r"(?<!\\)\|", line)]
                    for line in lines
                ]
            )
            + "\n"
        )

    def convert_tab_table(match: re.Match[str]) -> str:
        grid = [line.split("\t") for line in match[0].splitlines()]
        return format_table_text(grid) + "\n" if find_bank([grid[:1]]) else match[0]

    text = re.sub(r"(?m)(?:^ *[|+].*[|+] *\r?$\n?){2,}", convert_pipe_table, text)
    return re.sub(r"(?m)(?:^[^\t\n]*\t.*$\n?){2,}", convert_tab_table, text)
