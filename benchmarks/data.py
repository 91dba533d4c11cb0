"""Dataset loaders and command-line arguments shared by the benchmarks."""

import argparse
import random
import sys
from pathlib import Path

from training.datasets.readers import Row, read_dataset
from tutor_cli.domain.lesson import Lesson
from tutor_cli.lesson_io.importers.json_lesson import parse_json_lesson
from tutor_cli.lesson_io.library import load_library

BENCHMARK_DIRECTORY = Path(__file__).parent
TUTOR_COMMAND = [sys.executable, "-m", "tutor_cli"]


def create_argument_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the `data_directory` and `--seed` arguments."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    return parser


def sample_lessons(data_directory: Path, dataset_name: str, count: int, seed: int) -> list[Lesson]:
    """Return up to `count` lessons from `dataset_name`, sampled with `seed`."""
    rows = read_dataset(data_directory, f"lessons/{dataset_name}")
    sampled_rows = random.Random(seed).sample(rows, min(count, len(rows)))
    return [parse_json_lesson(row, row["id"]) for row in sampled_rows]


def load_scene_rows() -> list[Row]:
    """Return the role-play test cases, each with the `choices` of its scene in the bundled lessons."""
    lessons = load_library(print)
    rows = read_dataset(BENCHMARK_DIRECTORY, "cases/scenes")
    for row in rows:
        script = lessons[row["lesson"]].roleplay
        scene = script.get_scene(row["scene"]) if script else None
        if scene is None:
            raise ValueError(f"lesson {row['lesson']!r} has no scene {row['scene']!r}")
        row["choices"] = [list(choice.wordings) for choice in scene.choices]
        row["question"] = scene.says
    return rows
