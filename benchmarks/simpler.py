"""Write simpler wordings of real questions and hard sentences for a blind rating.

Usage: python -m benchmarks.simpler DATA OUTPUT.jsonl [--tuning] [--hard-questions]
"""

import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.data import create_argument_parser, sample_lessons
from tutor_cli.dialogue.question_description import describe_question
from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.generation.simplification.glossing import list_hard_words
from tutor_cli.generation.simplification.simplifier import PARAPHRASE_THRESHOLD, Simplifier
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.passage_index import PassageIndex

_DATASET_NAMES = ("fairytaleqa-dev", "mctest-dev", "onestopqa-dev", "race-dev")
_MAX_LESSONS = 1000
_ROWS_PER_KIND = 30
_MIN_LONG_QUESTION_WORDS = 12
_MIN_LONG_SENTENCE_WORDS = 22
_MIN_HARD_SENTENCE_WORDS = 12
_MIN_HARD_WORDS = 3

type Row = dict[str, str]


def is_hard_sentence(text: str) -> bool:
    word_count = len(text.split())
    has_hard_words = word_count >= _MIN_HARD_SENTENCE_WORDS and len(list_hard_words(text)) >= _MIN_HARD_WORDS
    return has_hard_words or word_count >= _MIN_LONG_SENTENCE_WORDS


def is_hard_question(question: Question) -> bool:
    return bool(list_hard_words(question.text)) or len(question.text.split()) >= _MIN_LONG_QUESTION_WORDS


def iter_lessons(data_directory: Path, is_tuning: bool, generator: random.Random) -> Iterator[Lesson]:
    """Yield random lessons from each dataset in turn. The tuning and rating halves share no title."""
    halves = []
    for name in _DATASET_NAMES:
        lessons = sample_lessons(data_directory, name, _MAX_LESSONS, seed=0)
        titles = list(dict.fromkeys(lesson.title for lesson in lessons))[is_tuning::2]
        halves.append([lesson for lesson in lessons if lesson.title in titles])
    while True:
        yield from map(generator.choice, halves)


def get_method(original: str, wording: str | None) -> str:
    if wording is None:
        return "fallback"
    return "line breaks only" if wording.split() == original.split() else "reworded"


def build_row(kind: str, original: str, wording: str | None, question: Question) -> Row:
    """Return a row. Without a `wording`, it has the reply that the student would get instead."""
    render = TemplateRenderer(0)
    fallback = describe_question(question, "", render, original) if kind == "question" else original
    return {
        "kind": kind,
        "original": original,
        "simpler": wording or fallback,
        "answer": parse_answer_key(question).display_text,
        "question": question.text,
        "method": get_method(original, wording),
    }


def count_accepted_mismatches(rows: list[Row], backends: Backends) -> int:
    """Return how often the judge accepts the wording of the next row as a paraphrase of a row's original."""
    return sum(
        backends.generation.score_paraphrase(row["original"], other["simpler"]) >= PARAPHRASE_THRESHOLD
        for row, other in zip(rows, [*rows[1:], rows[0]], strict=True)
    )


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("output_path", metavar="OUTPUT", type=Path)
    parser.add_argument(
        "--tuning", action="store_true", help="sample the lessons that the rules were tuned on"
    )
    parser.add_argument(
        "--hard-questions", action="store_true", help="omit short questions that have only A2 words"
    )
    arguments = parser.parse_args()
    backends = create_backends(ModelRegistry())
    generator = random.Random(arguments.seed)
    rows_by_kind: dict[str, dict[str, Row]] = {"question": {}, "sentence": {}}
    lessons = iter_lessons(arguments.data_directory, arguments.tuning, generator)
    for kind, rows_by_original in rows_by_kind.items():
        while len(rows_by_original) < _ROWS_PER_KIND:
            lesson = next(lessons)
            question = generator.choice(lesson.questions)
            simplifier = Simplifier([question, *lesson.questions], lesson.glossary, backends)
            sentences = [sentence.text for sentence in PassageIndex(lesson.paragraphs).sentences]
            if kind == "question" and (is_hard_question(question) or not arguments.hard_questions):
                original = question.text
                wording = simplifier.simplify_question(original)
            elif kind == "sentence" and (hard_sentences := list(filter(is_hard_sentence, sentences))):
                original = generator.choice(hard_sentences)
                wording = simplifier.simplify_statement(original)
            else:
                continue
            rows_by_original[original] = build_row(kind, original, wording, question)
    rows = [row for rows_by_original in rows_by_kind.values() for row in rows_by_original.values()]
    arguments.output_path.parent.mkdir(parents=True, exist_ok=True)
    lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
    arguments.output_path.write_text("".join(lines), encoding="utf-8")
    for (kind, method), count in sorted(Counter((row["kind"], row["method"]) for row in rows).items()):
        print(f"{kind}, {method}: {count} of {_ROWS_PER_KIND}")
    print(
        f"The judge accepted {count_accepted_mismatches(rows, backends)} of {len(rows)} mismatched wordings."
    )


if __name__ == "__main__":
    main()
