"""The lessons whose content fills the generated layouts."""

import json
from dataclasses import dataclass
from pathlib import Path

from tutor_cli.domain.lesson import Question
from tutor_cli.lesson_io.worksheet.parser import parse_worksheet

_BUNDLED_DIRECTORY = Path(__file__).parents[2] / "assets" / "passages"


@dataclass(frozen=True)
class Source:
    title: str
    paragraphs: tuple[str, ...]
    questions: tuple[Question, ...]


def load_sources(data_directory: Path) -> list[list[Source]]:
    """Return the bundled lessons and each training set of `data_directory`, as one list each."""
    bundled = [
        parse_worksheet(path.read_text("utf-8"), "").lesson
        for path in sorted(_BUNDLED_DIRECTORY.glob("*.md"))
    ]
    source_sets = [[Source(lesson.title, lesson.paragraphs, lesson.questions) for lesson in bundled]]
    for path in sorted(data_directory.glob("lessons/*-train.jsonl")):
        rows = map(json.loads, path.read_text("utf-8").splitlines())
        source_sets.append([_parse_source(row) for row in rows if row["questions"]])
    return source_sets


def _parse_source(row: dict) -> Source:
    paragraph_count = 6
    entries = [entry for entry in row["questions"] if max(entry.get("paragraphs") or [0]) < paragraph_count]
    questions = tuple(
        Question(entry["question"].strip(), tuple(entry["answers"][:1]), tuple(entry.get("options") or ()))
        for entry in entries or row["questions"]
    )
    title = "" if ".train." in row["title"] else row["title"]
    return Source(title, tuple(row["paragraphs"][:paragraph_count]), questions)
