"""Readers for the model-written text in `training/text/` and for the public datasets."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tutor_cli.models.cross_encoder_inputs import GradeLabel

type Row = dict[str, Any]

TEXT_DIRECTORY = Path(__file__).parent.parent / "text"

_HOLDOUT_MODULUS = 9
_LABEL_BY_TAG = {"+": GradeLabel.YES, "~": GradeLabel.PARTLY, "-": GradeLabel.NO}


def read_dataset(directory: Path, name: str) -> list[Row]:
    """Return the rows of the JSON Lines file `name` (without its extension) in `directory`."""
    with (directory / f"{name}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def is_held_out(group: str) -> bool:
    """Return whether `group` is excluded from cross-encoder training, for fitting the classifier heads."""
    return zlib.crc32(group.encode()) % _HOLDOUT_MODULUS == 0


def read_text_lines(pattern: str) -> Iterator[str]:
    """Yield the stripped, non-empty lines of the files in `TEXT_DIRECTORY` that match the glob `pattern`."""
    for path in sorted(TEXT_DIRECTORY.glob(pattern)):
        yield from filter(None, map(str.strip, path.read_text(encoding="utf-8").splitlines()))


def read_text_table(pattern: str, column_count: int) -> list[list[str]]:
    """Return the `a | b | c` rows with `column_count` cells from the files that match `pattern`."""
    rows = ([cell.strip() for cell in line.split(" | ")] for line in read_text_lines(pattern))
    return [cells for cells in rows if len(cells) == column_count]


@dataclass
class GradedQuestion:
    """A question with its passage, evidence sentence indexes, answer keys and labelled student answers."""

    sentences: list[str]
    question: str
    evidence: list[int]
    keys: list[str] = field(default_factory=list)
    answers: list[tuple[GradeLabel, str]] = field(default_factory=list)


def load_graded_questions() -> list[GradedQuestion]:
    """Return the questions in `answers/*.txt` that have at least one answer key."""
    questions: list[GradedQuestion] = []
    sentences: list[str] = []
    for line in read_text_lines("answers/*.txt"):
        tag, _, content = line.partition(" ")
        if tag == "P:":
            sentences = content.split(" | ")
        elif tag == "Q:":
            question, _, references = content.partition(" @")
            numbers = references.replace(",", " ").replace("@", " ").split()
            indexes = [int(number) - 1 for number in numbers if number.isdigit()]
            evidence = [index for index in indexes if index < len(sentences)]
            questions.append(GradedQuestion(sentences, question, evidence))
        elif tag == "K:":
            questions[-1].keys.append(content)
        elif tag in _LABEL_BY_TAG and content:
            questions[-1].answers.append((_LABEL_BY_TAG[tag], content))
    return [graded for graded in questions if graded.keys]


@dataclass
class QuestionSource:
    """A sentence and the (answer, question) pairs written for it."""

    previous_sentence: str
    sentence: str
    pairs: list[tuple[str, str]] = field(default_factory=list)


def load_question_sources() -> list[list[QuestionSource]]:
    """Return the sentences in `questions/*.txt`, grouped by passage."""
    passages: list[list[QuestionSource]] = []
    for line in read_text_lines("questions/*.txt"):
        tag, _, content = line.partition(" ")
        if tag == "T:":
            passages.append([])
        elif tag == "S:":
            passage = passages[-1]
            previous_sentence = passage[-1].sentence if passage else ""
            passage.append(QuestionSource(previous_sentence, content))
        elif tag == ">":
            answer, _, question = content.partition(" | ")
            if question and answer in passages[-1][-1].sentence:
                passages[-1][-1].pairs.append((answer, question))
    return passages
