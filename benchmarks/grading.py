"""Error rates of grading and dialogue act classification: python -m benchmarks.grading DATA [SET...] [--errors]"""

import argparse
import json
import random
import statistics
import time
from collections import Counter
from pathlib import Path

from jellyfish import soundex

from benchmarks.data import BENCHMARK_DIRECTORY
from training.datasets.readers import Row, read_dataset
from tutor_cli.domain.enums import Act, Verdict
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.pipeline import NluResult
from tutor_cli.services.batch_grading import parse_answer_row
from tutor_cli.text.lemmatization import is_known_word, load_lemma_table
from tutor_cli.text.lexical_overlap import get_discriminative_tokens
from tutor_cli.text.spelling_correction import correct_spelling
from tutor_cli.text.tokenization import tokenize

ANSWER_DATASETS = [f"answers/{name}-dev" for name in ("stories", "distractors", "typed", "children")]
# These run only with --test, once the thresholds are final.
TEST_DATASETS = [
    f"answers/{name}-test" for name in ("stories", "distractors", "typed", "narrative", "children")
]
OUTCOME_DATASETS = [
    "cases/reported-faults",
    "cases/student-lines",
    *sorted(f"cases/{path.stem}" for path in BENCHMARK_DIRECTORY.glob("cases/lines-*")),
]
ACT_DATASETS = sorted(f"cases/{path.stem}" for path in BENCHMARK_DIRECTORY.glob("cases/acts-*"))
CIMA_DATASET = "acts/cima-dev"
SPELLING_DATASET = "spelling"

_MIN_FUZZY_MATCH_CHARACTERS = 4


def _is_fuzzy_match(first: str, second: str) -> bool:
    """Return whether `first` and `second` are equal, or are long enough and match by prefix or Soundex."""
    if min(len(first), len(second)) < _MIN_FUZZY_MATCH_CHARACTERS:
        return first == second
    return first.startswith(second) or second.startswith(first) or soundex(first) == soundex(second)


def grade_by_word_matching(row: Row) -> Verdict:
    """Return CORRECT if the utterance in `row` matches at least half of an answer key's content tokens."""
    tokens = tokenize(row["student"])
    for answer in row["answers"]:
        key_tokens = get_discriminative_tokens(answer, row["question"])
        match_count = sum(
            any(_is_fuzzy_match(key_token, token) for token in tokens) for key_token in key_tokens
        )
        if match_count * 2 >= len(key_tokens):
            return Verdict.CORRECT
    return Verdict.INCORRECT


def _is_corrected_to(misspelling: str, answer_key: str) -> bool:
    """Return whether spelling correction maps `misspelling` to `answer_key`."""
    return tokenize(correct_spelling(misspelling, set(tokenize(answer_key)))) == tokenize(answer_key)


def _sample_similar_word(target: str, vocabulary: list[str], rng: random.Random) -> str:
    """Return a random word with the first two letters and about the length of `target`, or else any word."""
    candidates = [
        word
        for word in vocabulary
        if word[:2] == target[:2] and abs(len(word) - len(target)) < 2 and word != target
    ]
    return rng.choice(candidates or vocabulary)


def evaluate_spelling(data_directory: Path) -> None:
    """Print the true and false acceptance rates of spelling correction on holbrook-dev."""
    pairs = [
        (row["typed"].lower(), row["meant"].lower())
        for row in read_dataset(data_directory, "spelling/holbrook-dev")
    ]
    rng = random.Random(0)
    vocabulary = sorted(word for word in load_lemma_table() if word.isalpha() and word.islower())
    non_word_pairs = [
        (misspelling, target) for misspelling, target in pairs if not is_known_word(misspelling)
    ]
    random_pairs = [
        (misspelling, word)
        for misspelling, target in pairs
        if (word := rng.choice(pairs)[1]) not in (target, misspelling)
    ]
    similar_pairs = [
        (misspelling, word)
        for misspelling, target in pairs
        if (word := _sample_similar_word(target, vocabulary, rng)) != misspelling
    ]
    subsets = {
        "corrected, of all": pairs,
        "corrected, of non-words": non_word_pairs,
        "accepted for another row's word": random_pairs,
        "accepted for a word with the same start and length": similar_pairs,
    }
    for name, subset in subsets.items():
        acceptance_rate = statistics.mean(_is_corrected_to(*pair) for pair in subset)
        print(f"spelling/holbrook-dev  {name}: {acceptance_rate:.1%} of {len(subset)}")


def compare_result(dataset_name: str, result: NluResult, expected: str) -> tuple[str, bool]:
    """Return the label that `dataset_name` evaluates in `result`, and whether it agrees with `expected`."""
    if dataset_name in ACT_DATASETS:
        return result.act, result.act == expected
    if dataset_name == CIMA_DATASET:
        return result.act, (result.act == Act.ANSWER) == (expected == "guess")
    actual = "concern" if result.is_concern else result.verdict or "not_an_answer"
    if dataset_name in ANSWER_DATASETS + TEST_DATASETS:
        return actual, (actual == Verdict.CORRECT) == (expected == Verdict.CORRECT)
    return actual, actual == expected


def evaluate_dataset(data_directory: Path, name: str, backends: Backends, show_errors: bool) -> None:
    """Print the error rate, median latency and confusion counts for the dataset `name`."""
    is_bundled = (BENCHMARK_DIRECTORY / f"{name}.jsonl").exists()
    rows = read_dataset(BENCHMARK_DIRECTORY if is_bundled else data_directory, name)
    confusions = Counter[str]()
    durations = []
    for row in rows:
        start_time = time.perf_counter()
        result = parse_answer_row(row, backends)
        durations.append(time.perf_counter() - start_time)
        expected = row["expected"]
        actual, is_correct = compare_result(name, result, expected)
        if not is_correct:
            confusions[f"{expected} as {actual}"] += 1
            if show_errors:
                excerpts = [row["question"][-90:], row.get("answers", [])[:2], row["student"][:200]]
                print("  ", json.dumps([*excerpts, expected, actual, result.intent]))
    summary = f"{name}  {confusions.total() / len(rows):.1%} errors of {len(rows)}"
    if name in ANSWER_DATASETS + TEST_DATASETS + OUTCOME_DATASETS:
        baseline_error_count = sum(grade_by_word_matching(row) != row["expected"] for row in rows)
        summary += f", word matching {baseline_error_count / len(rows):.1%}"
    print(f"{summary}; median {statistics.median(durations) * 1000:.0f} ms; {dict(confusions.most_common())}")
    if name == CIMA_DATASET:
        print("   of", dict(Counter(row["expected"] for row in rows)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument(
        "name_filters", metavar="SET", nargs="*", help="substrings of the dataset names to run"
    )
    parser.add_argument("--errors", action="store_true", help="print each misclassified row")
    parser.add_argument("--test", action="store_true", help="run the test splits instead")
    parser.add_argument("--no-models", action="store_true")
    arguments = parser.parse_args()
    backends = create_backends(None if arguments.no_models else ModelRegistry())
    names = [*ANSWER_DATASETS, *OUTCOME_DATASETS, *ACT_DATASETS, CIMA_DATASET, SPELLING_DATASET]
    for name in TEST_DATASETS if arguments.test else names:
        if arguments.name_filters and not any(substring in name for substring in arguments.name_filters):
            continue
        if name == SPELLING_DATASET:
            evaluate_spelling(arguments.data_directory)
        else:
            evaluate_dataset(arguments.data_directory, name, backends, arguments.errors)


if __name__ == "__main__":
    main()
