"""Agreement of the reading level with ratings and stated levels: python -m benchmarks.readability DATA"""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, cycle, islice
from statistics import correlation, mean

from benchmarks.data import create_argument_parser
from training.datasets.readers import Row, read_dataset
from tutor_cli.domain.level import MAX_LEVEL, MIN_LEVEL
from tutor_cli.lesson_io.library import load_library
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.readability import Readability, estimate_readability

_ONESTOP_LEVELS = ("elementary", "intermediate", "advanced")
_LONG_PASSAGE_WORDS = 200_000


def estimate_paragraphs(paragraphs: Sequence[str]) -> Readability:
    """Return the reading level of `paragraphs`."""
    return estimate_readability(PassageIndex(paragraphs))


def print_level_counts(label: str, estimates: Iterable[Readability]) -> None:
    """Print how many of `estimates` have each level."""
    counts = Counter(estimate.level for estimate in estimates)
    print(
        f"{label}: levels 1/2/3 = {'/'.join(str(counts[level]) for level in range(MIN_LEVEL, MAX_LEVEL + 1))}"
    )


def print_correlations(rows: Sequence[Row]) -> None:
    """Print the correlation of each metric with the teachers' ratings in `rows`, and each level's mean rating."""
    ratings = [row["teacher_easiness"] for row in rows]
    estimates = [estimate_paragraphs(row["paragraphs"]) for row in rows]
    for metric in ("score", "level", "flesch_kincaid"):
        scores = [getattr(estimate, metric) for estimate in estimates]
        print(f"{metric}: r = {-correlation(ratings, scores):.3f} on {len(rows)} passages")
    for level in sorted({estimate.level for estimate in estimates}):
        level_ratings = [
            rating for rating, estimate in zip(ratings, estimates, strict=True) if estimate.level == level
        ]
        print(f"level {level}: {len(level_ratings)} passages, mean easiness {mean(level_ratings):.2f}")


def print_onestop_agreement(rows: Sequence[Row]) -> None:
    """Print the levels of each OneStopEnglish version, and how many pairs of versions are in order."""
    estimates = {row["id"]: estimate_paragraphs(row["paragraphs"]) for row in rows}
    articles = {row["id"].rpartition("/")[0] for row in rows}
    for level_name in _ONESTOP_LEVELS:
        print_level_counts(f"OneStop {level_name}", (estimates[f"{name}/{level_name}"] for name in articles))
    results = [
        estimates[f"{name}/{easier}"].score < estimates[f"{name}/{harder}"].score
        for name in articles
        for easier, harder in combinations(_ONESTOP_LEVELS, 2)
    ]
    print(f"OneStop: {sum(results)} of {len(results)} pairs of versions in order")


def print_long_passage_time(rows: Sequence[Row]) -> None:
    """Print the CPU time for a passage of about `_LONG_PASSAGE_WORDS` words from `rows`."""
    paragraphs = [paragraph for row in rows for paragraph in row["paragraphs"]]
    paragraph_count = round(_LONG_PASSAGE_WORDS / mean(len(paragraph.split()) for paragraph in paragraphs))
    passage = PassageIndex(list(islice(cycle(paragraphs), paragraph_count)))
    start_time = time.process_time()
    estimate_readability(passage)
    print(f"{_LONG_PASSAGE_WORDS} words: {time.process_time() - start_time:.2f} s, including the word tables")


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument(
        "--split", choices=("dev", "test"), default="dev", help="the split of the CLEAR corpus"
    )
    arguments = parser.parse_args()
    data_directory = arguments.data_directory
    print_long_passage_time(read_dataset(data_directory, "passages/clear-dev"))
    print_correlations(read_dataset(data_directory, f"passages/clear-{arguments.split}"))
    print_onestop_agreement(read_dataset(data_directory, "lessons/onestopqa-dev"))
    for name in ("mctest-dev", "fairytaleqa-dev", "race-dev"):
        rows = read_dataset(data_directory, f"lessons/{name}")
        print_level_counts(name, (estimate_paragraphs(row["paragraphs"]) for row in rows))
    lessons = load_library(print).values()
    for level in range(MIN_LEVEL, MAX_LEVEL + 1):
        estimates = (estimate_paragraphs(lesson.paragraphs) for lesson in lessons if lesson.level == level)
        print_level_counts(f"bundled level {level}", estimates)


if __name__ == "__main__":
    main()
