"""Accuracy of explanation scoring, and its rejection of empty, absurd and contradictory explanations.

Usage: python -m benchmarks.explanations DATA [--blind] [--errors] [--no-models]

The threshold sweep uses the honest cases and the training passages that the cross-encoder never saw.
`--blind` scores cases/unsound.jsonl instead, which must not be used to select a threshold.
"""

from collections import Counter
from math import inf
from pathlib import Path

from benchmarks.data import BENCHMARK_DIRECTORY, create_argument_parser
from training.datasets.choices import load_explanations
from training.datasets.readers import is_held_out, read_dataset
from tutor_cli.generation.backend import create_backends
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.explanation_scorer import (
    UNSOUND_PROBABILITY_THRESHOLD,
    Assessment,
    ExplanationTarget,
    score_explanation,
)
from tutor_cli.nlu.passage_index import index_passage

_TWO_STARS = 2
_SWEPT_THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5)


def score_row(row: dict[str, str], backend: NluBackend, threshold: float) -> Assessment:
    """Return the assessment of `row`, which has the format of a row for `tutor mark`."""
    passage = index_passage(row["passage"])
    indexes = passage.find_quoted_sentences(row["sentence"])
    previous_sentences = (
        ExplanationTarget.from_passage(indexes[0], passage).previous_sentences if indexes else ()
    )
    target = ExplanationTarget(row["sentence"], previous_sentences, passage, row.get("title", ""))
    return score_explanation(row["student"], target, backend, threshold)


def apply_threshold(assessment: Assessment, threshold: float) -> int:
    """Return the quality of `assessment` if explanations are rejected from the probability `threshold`."""
    return assessment.quality if assessment.unsound_probability < threshold else 0


def evaluate_honest_cases(data_directory: Path, backend: NluBackend, show_errors: bool) -> None:
    """Print the accuracy on both sets of cases, and a sweep of the rejection threshold."""
    results = []
    for name, directory in (("shared cases", data_directory), ("benchmark cases", BENCHMARK_DIRECTORY)):
        rows = read_dataset(directory, "cases/explanations")
        counts: Counter[str] = Counter()
        for row in rows:
            assessment = score_row(row, backend, inf)
            results.append((row["quality"], assessment))
            quality = apply_threshold(assessment, UNSOUND_PROBABILITY_THRESHOLD)
            strategies = assessment.strategies if quality == assessment.quality else ()
            counts["exact quality"] += quality == row["quality"]
            counts["off by two or more"] += abs(quality - row["quality"]) > 1
            counts["same strategies"] += set(strategies) == set(row["strategies"])
            if show_errors and quality != row["quality"]:
                print(f"   {row['student']} | expected {row['quality']} | actual {quality} | {assessment}")
        print(f"{name}, of {len(rows)}: {dict(counts)}", flush=True)
    unsound_assessments = [
        score_explanation(example.utterance, example.target, backend, inf)
        for example in load_explanations()
        if example.quality == 0 and is_held_out(example.group)
    ]
    for threshold in _SWEPT_THRESHOLDS:
        exact_count = sum(apply_threshold(result, threshold) == expected for expected, result in results)
        overrated_count = sum(
            apply_threshold(result, threshold) >= _TWO_STARS for result in unsound_assessments
        )
        print(
            f"threshold {threshold}: {exact_count} of {len(results)} cases exact; "
            f"{overrated_count} of {len(unsound_assessments)} training rows of quality 0 get two stars"
        )


def evaluate_unsound_cases(backend: NluBackend) -> None:
    """Print the number of unsound explanations of each kind that get two stars or more."""
    rows = read_dataset(BENCHMARK_DIRECTORY, "cases/unsound")
    overrated_counts = Counter(
        row["kind"]
        for row in rows
        if score_row(row, backend, UNSOUND_PROBABILITY_THRESHOLD).quality >= _TWO_STARS
    )
    for kind, row_count in Counter(row["kind"] for row in rows).items():
        print(f"{kind}: {overrated_counts[kind]} of {row_count} get two stars or more")


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--blind", action="store_true")
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--no-models", action="store_true")
    arguments = parser.parse_args()
    backend = create_backends(None if arguments.no_models else ModelRegistry()).nlu
    if arguments.blind:
        evaluate_unsound_cases(backend)
    else:
        evaluate_honest_cases(arguments.data_directory, backend, arguments.errors)


if __name__ == "__main__":
    main()
