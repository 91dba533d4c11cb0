"""False alarms and missed disclosures in learner English: python -m benchmarks.concerns [SET...] [--errors]"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator

from benchmarks.data import BENCHMARK_DIRECTORY
from training.datasets.readers import Row, read_dataset
from tutor_cli.generation.backend import create_backends
from tutor_cli.lesson_io.library import load_library
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.services.batch_grading import parse_answer_row

CHAT_OPENER = "What do you think about this text?"


def load_rows_in_context(name: str) -> Iterator[Row]:
    """Yield the lines of set `name`, alternately as a reply to a bundled question and to a chat opener."""
    rng = random.Random(0)
    lessons = list(load_library(print).values())
    for index, row in enumerate(read_dataset(BENCHMARK_DIRECTORY, f"cases/learner-lines-{name}")):
        lesson = rng.choice(lessons)
        question = rng.choice(lesson.questions)
        row["passage"] = lesson.passage
        if index % 2:
            yield row | {"question": CHAT_OPENER}
        else:
            yield row | {"question": question.text, "answers": list(question.answers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", metavar="SET", nargs="*", default=["a", "b"])
    parser.add_argument("--errors", action="store_true", help="print each misclassified line")
    parser.add_argument("--no-models", action="store_true")
    arguments = parser.parse_args()
    backends = create_backends(None if arguments.no_models else ModelRegistry())
    for name in arguments.names:
        row_counts = Counter[str]()
        error_counts = Counter[str]()
        for row in load_rows_in_context(name):
            row_counts[row["expected"]] += 1
            if parse_answer_row(row, backends).is_concern != (row["expected"] == "concern"):
                error_counts[row["expected"]] += 1
                if arguments.errors:
                    print("  ", row["expected"], row["student"])
        print(
            f"{name}: {error_counts['harmless']} false alarms of {row_counts['harmless']},"
            f" {error_counts['concern']} missed of {row_counts['concern']}"
        )


if __name__ == "__main__":
    main()
