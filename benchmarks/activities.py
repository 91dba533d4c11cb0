"""Accuracy of choice matching and idea matching.

Usage: python -m benchmarks.activities DATA [--errors] [--no-models]
"""

from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.data import BENCHMARK_DIRECTORY, create_argument_parser, load_scene_rows
from training.datasets.readers import read_dataset
from tutor_cli.domain.activity_script import Idea
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.lesson_io.library import load_library
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.choice_matcher import CHOICE_THRESHOLD, find_best_choice
from tutor_cli.nlu.idea_matcher import IdeaMatch, match_ideas
from tutor_cli.nlu.passage_index import PassageIndex

_MAX_PRINTED_ERRORS = 25
_CHOICE_THRESHOLDS = (0.3, 0.35, 0.4, 0.45, 0.5, 0.55)
_SIMILARITY_THRESHOLDS = [step / 20 for step in range(20)]


class Prediction(NamedTuple):
    utterance: str
    expected: object
    actual: object


def print_accuracy(name: str, predictions: list[Prediction], show_errors: bool) -> None:
    """Print the accuracy of `predictions` and, if `show_errors` is set, the first mismatches."""
    errors = [prediction for prediction in predictions if prediction.expected != prediction.actual]
    print(f"{name}: {1 - len(errors) / len(predictions):.1%} correct of {len(predictions)}")
    if show_errors:
        for error in errors[:_MAX_PRINTED_ERRORS]:
            print(f"   {error.utterance} | expected {error.expected} | actual {error.actual}")


def match_idea_by_tf_idf(utterance: str, ideas: list[Idea]) -> tuple[float, str]:
    """Return the highest TF-IDF cosine between `utterance` and `ideas`, and that idea's name (the baseline)."""
    names = [idea.name for idea in ideas for _ in idea.wordings]
    wordings = [wording for idea in ideas for wording in idea.wordings]
    vectorizer = TfidfVectorizer().fit(wordings)
    similarities = (vectorizer.transform(wordings) @ vectorizer.transform([utterance]).T).toarray()[:, 0]
    return similarities.max(), names[similarities.argmax()]


def evaluate_choices(data_directory: Path, backends: Backends, show_errors: bool) -> None:
    datasets = {name: read_dataset(data_directory, f"choices/{name}") for name in ("clinc-dev", "hint3-dev")}
    datasets["scenes"] = load_scene_rows()
    for name, rows in datasets.items():
        matches = [
            find_best_choice(row["student"], row["choices"], backends.nlu, row.get("question", ""))
            for row in rows
        ]
        for threshold in sorted({CHOICE_THRESHOLD, *_CHOICE_THRESHOLDS}):
            predictions = [
                Prediction(
                    row["student"],
                    row["expected"],
                    match.index + 1 if match.probability >= threshold else None,
                )
                for row, match in zip(rows, matches, strict=True)
            ]
            if threshold == CHOICE_THRESHOLD:
                print_accuracy(f"{name}, at the threshold of `tutor mark`", predictions, show_errors)
            else:
                print_accuracy(f"{name}, at {threshold}", predictions, show_errors=False)
        for band in ("confident", "uncertain", "rejected"):
            results = [
                row["expected"] == match.index + 1
                for row, match in zip(rows, matches, strict=True)
                if match.band == band
            ]
            print(f"   {band}: {len(results)}, whose best choice is the expected one in {sum(results)}")


def _get_match_label(match: IdeaMatch) -> str | None:
    """Return `match` in the format of a test case's `expected` field: an idea name, "nonsense" or None."""
    if match.fit == "good":
        return match.path[-1].name
    return "nonsense" if match.fit == "nonsense" else None


def evaluate_ideas(backends: Backends, show_errors: bool) -> None:
    lessons = load_library(print)
    for path in sorted(BENCHMARK_DIRECTORY.glob("cases/ideas-*")):
        predictions = []
        baseline_results = []
        poor_results = []
        for row in read_dataset(path.parent, path.stem):
            lesson = lessons[row["lesson"]]
            if lesson.brainstorm is None:
                raise ValueError(f"lesson {row['lesson']!r} has no brainstorm activity")
            matches = match_ideas(
                row["student"], lesson.brainstorm, PassageIndex(lesson.paragraphs), backends.nlu
            )
            poor_results += [
                match.path[-1].name == row["expected"] for match in matches if match.fit == "poor"
            ]
            labels = [_get_match_label(match) for match in matches]
            actual = row["expected"] if row["expected"] in labels else labels[0]
            predictions.append(Prediction(row["student"], row["expected"], actual))
            leaves = [leaf_path[-1] for leaf_path in lesson.brainstorm.iter_leaf_paths()]
            baseline_results.append((row["expected"], *match_idea_by_tf_idf(row["student"], leaves)))
        print_accuracy(path.stem, predictions, show_errors)
        false_match_count = sum(
            prediction.actual not in (prediction.expected, None, "nonsense") for prediction in predictions
        )
        print(f"   wrong leaf accepted: {false_match_count}")
        print(f"   uncertain: {len(poor_results)}, whose leaf is the expected one in {sum(poor_results)}")
        best_correct_count = max(
            sum(
                expected == (name if similarity > threshold else None)
                for expected, similarity, name in baseline_results
            )
            for threshold in _SIMILARITY_THRESHOLDS
        )
        print(f"   TF-IDF, at its best threshold: {best_correct_count / len(baseline_results):.1%}")


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--no-models", action="store_true")
    arguments = parser.parse_args()
    backends = create_backends(None if arguments.no_models else ModelRegistry())
    evaluate_choices(arguments.data_directory, backends, arguments.errors)
    evaluate_ideas(backends, arguments.errors)


if __name__ == "__main__":
    main()
