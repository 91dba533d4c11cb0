"""Agreement with people's three-way verdicts: python -m benchmarks.verdicts DATA [curve] [options] [rules]"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.data import BENCHMARK_DIRECTORY
from benchmarks.grading import ANSWER_DATASETS, grade_by_word_matching
from training.datasets.readers import Row, read_dataset
from tutor_cli.domain.enums import Verdict
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.models.batching import Matrix
from tutor_cli.models.cross_encoder import CrossEncoder
from tutor_cli.models.cross_encoder_inputs import CrossEncoderInput
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.grading.rules import RULES
from tutor_cli.services.batch_grading import parse_answer_row

THREE_WAY_DATASETS = ("answers/films-dev", "answers/quill-dev")
EXTENDED_DATASET = "answers/extended-dev"
EXAMPLE_COUNTS = (6, 12, 24, 48)
BLIND_EXAMPLE_COUNT = 24
FOLD_COUNT = 5

type Prediction = tuple[Row, str | None]  # a row and the verdict that it received


def memoize_cross_encoder(cross_encoder: CrossEncoder, cache: dict[CrossEncoderInput, Matrix]) -> None:
    """Store the logits of `cross_encoder` in `cache`, since every configuration grades the same answers."""
    compute_logits = cross_encoder.compute_logits

    def compute_cached_logits(inputs: Sequence[CrossEncoderInput]) -> Matrix:
        if missing := [model_input for model_input in inputs if model_input not in cache]:
            cache.update(zip(missing, compute_logits(missing), strict=True))
        return np.stack([cache[model_input] for model_input in inputs])

    patch.object(cross_encoder, "compute_logits", compute_cached_logits).start()


def format_agreement(predictions: Sequence[Prediction]) -> str:
    """Return the four rates for `predictions`. `unsure` counts as `partial`: both ask for more at no cost."""

    def compute_rate(expected: Verdict, actual: Verdict) -> float:
        return float(
            np.mean([verdict == actual for row, verdict in predictions if row["expected"] == expected])
        )

    exact_rate = np.mean([verdict == row["expected"] for row, verdict in predictions])
    merged_rate = np.mean(
        [
            (Verdict.PARTIAL if verdict == Verdict.UNSURE else verdict) == row["expected"]
            for row, verdict in predictions
        ]
    )
    return (
        f"exact {exact_rate:.1%} ({merged_rate:.1%} with unsure as partial)"
        f"  right accepted {compute_rate(Verdict.CORRECT, Verdict.CORRECT):.1%}"
        f"  wrong praised {compute_rate(Verdict.INCORRECT, Verdict.CORRECT):.1%}"
        f"  partial praised {compute_rate(Verdict.PARTIAL, Verdict.CORRECT):.1%}"
        f"  right called wrong {compute_rate(Verdict.CORRECT, Verdict.INCORRECT):.1%}"
    )


def group_by_question(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["item"]].append(row)
    return groups


def add_real_examples(rows: Sequence[Row], example_count: int) -> Iterator[Row]:
    """Yield each of `rows` with `example_count` marked answers to its question, sampled from other folds."""
    rng = random.Random(0)
    for question_rows in group_by_question(rows).values():
        for fold in range(FOLD_COUNT):
            other_rows = [row for index, row in enumerate(question_rows) if index % FOLD_COUNT != fold]
            examples = [
                {"student": row["student"], "verdict": row["expected"]}
                for row in rng.sample(other_rows, min(example_count, len(other_rows)))
            ]
            yield from (row | {"examples": examples} for row in question_rows[fold::FOLD_COUNT])


def add_blind_examples(rows: Sequence[Row]) -> Iterator[Row]:
    """Yield each of `rows` with model-written examples, whose writer saw no real answer."""
    examples = group_by_question(read_dataset(BENCHMARK_DIRECTORY, "cases/blind-examples"))
    for item, question_rows in group_by_question(rows).items():
        fields = [{"student": row["student"], "verdict": row["verdict"]} for row in examples[item]]
        yield from (row | {"examples": fields[:BLIND_EXAMPLE_COUNT]} for row in question_rows)


def grade_rows(rows: Iterator[Row] | Sequence[Row], backends: Backends) -> list[Prediction]:
    return [(row, parse_answer_row(row, backends).verdict) for row in rows]


def evaluate_example_curve(data_directory: Path, backends: Backends) -> None:
    for name in (*THREE_WAY_DATASETS, EXTENDED_DATASET):
        rows = read_dataset(data_directory, name)
        print(f"{name}, {len(rows)} answers")
        print("  word matching ", format_agreement([(row, grade_by_word_matching(row)) for row in rows]))
        print("  key alone     ", format_agreement(grade_rows(rows, backends)))
        if name in THREE_WAY_DATASETS:
            print("  24 blind      ", format_agreement(grade_rows(add_blind_examples(rows), backends)))
        for count in EXAMPLE_COUNTS:
            print(
                f"  {count:2} real       ",
                format_agreement(grade_rows(add_real_examples(rows, count), backends)),
            )


def load_option_rows(data_directory: Path) -> Iterator[tuple[Row, int]]:
    """Yield a row for each paraphrased option, with the index of that option."""
    cases = read_dataset(BENCHMARK_DIRECTORY, "cases/option-paraphrases")
    lessons = {
        (name, lesson["id"]): lesson
        for name in {case["set"] for case in cases}
        for lesson in read_dataset(data_directory, f"lessons/{name}")
    }
    for case in cases:
        lesson = lessons[case["set"], case["lesson"]]
        question = lesson["questions"][case["question"]]
        yield (
            question | {"passage": "\n\n".join(lesson["paragraphs"]), "student": case["student"]},
            case["option"],
        )


def evaluate_options(data_directory: Path, backends: Backends) -> None:
    right_count = misattributed_count = false_praise_count = baseline_count = 0
    cases = list(load_option_rows(data_directory))
    for row, option_index in cases:
        grade = parse_answer_row(row, backends).grade
        expected = Verdict.CORRECT if row["options"][option_index] in row["answers"] else Verdict.INCORRECT
        baseline_count += grade_by_word_matching(row) == expected
        if grade:
            right_count += grade.verdict == expected
            misattributed_count += grade.option not in (None, option_index)
            false_praise_count += grade.verdict == Verdict.CORRECT != expected
    print(
        f"options: {right_count} of {len(cases)} right verdicts (word matching {baseline_count}),"
        f" {misattributed_count} attributed to another option, {false_praise_count} falsely praised"
    )


def evaluate_rules(data_directory: Path, backends: Backends) -> None:
    """Print, for each rule, how many real answers it kept from false praise and from deserved praise."""
    counts = {name: [0, 0] for name in RULES}
    for dataset_name in (*THREE_WAY_DATASETS, EXTENDED_DATASET, *ANSWER_DATASETS):
        for row in read_dataset(data_directory, dataset_name):
            grade = parse_answer_row(row, backends).grade
            if grade and grade.rule:
                counts[grade.rule][row["expected"] == Verdict.CORRECT] += 1
    for name, (gain_count, loss_count) in counts.items():
        print(f"{name}: {gain_count} false praises prevented, {loss_count} right answers refused")


def main() -> None:
    evaluations = {"curve": evaluate_example_curve, "options": evaluate_options, "rules": evaluate_rules}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument("names", nargs="*", choices=evaluations)
    arguments = parser.parse_args()
    models = ModelRegistry()
    memoize_cross_encoder(models.judge, {})
    for name in arguments.names or evaluations:
        evaluations[name](arguments.data_directory, create_backends(models))


if __name__ == "__main__":
    main()
