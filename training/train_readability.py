"""Write the word frequencies and the reading level formula: python -m training.train_readability DATA_DIRECTORY.

No training set has difficulty ratings, so the formula is a fixed weighting of standardized features. Its
thresholds are the midpoints between the mean scores of texts whose stated levels are adjacent.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import batched
from pathlib import Path
from statistics import fmean, stdev

from training.datasets.readers import read_dataset
from tutor_cli.lesson_io.loader import import_file
from tutor_cli.nlu.readability import READABILITY_MODEL_PATH, ReadabilityModel
from tutor_cli.nlu.readability_features import (
    ReadabilityFeatures,
    count_words,
    extract_readability_features,
    split_words,
    strip_clitic,
)
from tutor_cli.paths import get_resource_path
from tutor_cli.text.lemmatization import lemmatize
from tutor_cli.text.sentence_segmentation import split_sentences
from tutor_cli.text.word_frequency import WORD_FREQUENCIES_PATH

STORY_DATASETS = ("passages/storybooks-train", "lessons/mctest-train", "lessons/fairytaleqa-train")
ARTICLE_DATASETS = ("lessons/squad2-train", "lessons/xquad-train")
# The weight of each standardized feature, selected on `passages/clear-dev`.
FEATURE_WEIGHTS = ReadabilityFeatures(word_level=0.4, word_rarity=0.4, sentence_length=0.2)
# The groups on both sides of each threshold. The bundled lessons alone would put almost all real articles
# at level 3, so OneStopEnglish's elementary and advanced versions also represent levels 2 and 3.
GROUPS_BY_THRESHOLD = (("bundled 1", "bundled 2"), ("bundled 2", "elementary", "bundled 3", "advanced"))
_EXCERPT_WORDS = 300
_MIN_EXCERPT_COUNT = 2
_DECIMAL_PLACES = 4


def load_passages(data_directory: Path, dataset_names: Iterable[str]) -> list[list[str]]:
    """Return the paragraphs of each passage of `dataset_names`."""
    return [row["paragraphs"] for name in dataset_names for row in read_dataset(data_directory, name)]


def write_word_frequencies(passages: Iterable[Sequence[str]]) -> None:
    """Write, for each lemma, the number of excerpts of `passages` that contain it."""
    excerpt_counts: Counter[str] = Counter()
    for paragraphs in passages:
        for excerpt in batched(split_words("\n".join(paragraphs)), _EXCERPT_WORDS, strict=False):
            excerpt_counts.update({lemmatize(strip_clitic(word)) for word in set(excerpt)})
    lines = [
        f"{lemma}\t{count}\n"
        for lemma, count in sorted(excerpt_counts.items())
        if count >= _MIN_EXCERPT_COUNT
    ]
    WORD_FREQUENCIES_PATH.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {len(lines)} lemmas to {WORD_FREQUENCIES_PATH}")


def extract_features(paragraphs: Sequence[str]) -> ReadabilityFeatures:
    """Return the readability features of `paragraphs`."""
    return extract_readability_features(count_words(paragraphs), split_sentences(paragraphs))


def standardize_features(passages: Iterable[Sequence[str]]) -> ReadabilityModel:
    """Return a model without thresholds that weights the features after standardizing them over `passages`."""
    columns = list(zip(*map(extract_features, passages), strict=True))
    return ReadabilityModel(
        means=[fmean(column) for column in columns],
        coefficients=[
            weight / stdev(column) for weight, column in zip(FEATURE_WEIGHTS, columns, strict=True)
        ],
        level_thresholds=[],
        vocabulary_thresholds=[],
    )


def load_reference_groups(data_directory: Path) -> dict[str, list[ReadabilityFeatures]]:
    """Return the features of the bundled lessons and of OneStopEnglish's articles, by stated level."""
    groups: dict[str, list[ReadabilityFeatures]] = defaultdict(list)
    for path in sorted(get_resource_path("assets/passages").glob("*.md")):
        lesson = import_file(path)[0].lesson
        groups[f"bundled {lesson.level}"].append(extract_features(lesson.paragraphs))
    for row in read_dataset(data_directory, "lessons/onestopqa-dev"):
        groups[row["level"]].append(extract_features(row["paragraphs"]))
    return groups


def compute_thresholds(
    groups: Mapping[str, Sequence[ReadabilityFeatures]], score: Callable[[ReadabilityFeatures], float]
) -> list[float]:
    """Return, for each of `GROUPS_BY_THRESHOLD`, the mean of the mean `score` of its `groups`."""
    return [fmean(fmean(map(score, groups[name])) for name in names) for names in GROUPS_BY_THRESHOLD]


def main() -> None:
    """Write `WORD_FREQUENCIES_PATH`, and then `READABILITY_MODEL_PATH`, whose features depend on it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    data_directory = parser.parse_args().data_directory
    stories = load_passages(data_directory, STORY_DATASETS)
    write_word_frequencies(stories)
    formula = standardize_features(stories + load_passages(data_directory, ARTICLE_DATASETS))
    groups = load_reference_groups(data_directory)
    model = replace(
        formula,
        level_thresholds=compute_thresholds(groups, formula.score_features),
        vocabulary_thresholds=compute_thresholds(
            groups, lambda features: formula.score_vocabulary(features.word_level, features.word_rarity)
        ),
    )
    lines = [
        f"# Written by training.train_readability. Features: {', '.join(ReadabilityFeatures._fields)}.\n",
        *(
            f"{name} = {[round(value, _DECIMAL_PLACES) for value in values]}\n"
            for name, values in asdict(model).items()
        ),
    ]
    READABILITY_MODEL_PATH.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {READABILITY_MODEL_PATH}")


if __name__ == "__main__":
    main()
