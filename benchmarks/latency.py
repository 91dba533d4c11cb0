"""End-to-end latency and memory use of `tutor study`: python -m benchmarks.latency DATA (Linux only)"""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.data import BENCHMARK_DIRECTORY, TUTOR_COMMAND, create_argument_parser
from training.datasets.readers import Row, read_dataset
from tutor_cli.domain.enums import ActivityType, TurnType
from tutor_cli.domain.lesson import Lesson
from tutor_cli.lesson_io.importers.json_lesson import parse_json_lesson
from tutor_cli.lesson_io.library import load_library

type UtteranceGenerator = Callable[[Row], str]  # returns the reply to a JSON turn

_INCORRECT_UTTERANCES = (
    "idk",
    "what does strange mean",
    "i think it was somebody else",
    "because it was too cold",
)
_CORRECT_ANSWER_RATE = 0.6
_IDLE_INTERVAL_SECONDS = 3
_CPU_TIME_FIELDS = slice(13, 15)  # utime and stime in /proc/PID/stat
_HELP_RUN_COUNT = 5
_LONG_PASSAGE_WORDS = 50_000


class TutorProcess:
    """A `tutor study --json` subprocess and its latest turn."""

    def __init__(self, lesson_name: str, *options: str) -> None:
        command = [*TUTOR_COMMAND, "study", lesson_name, "--json", "--fresh", *options]
        start_time = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.turn = self._read_turn()
        self.startup_seconds = time.perf_counter() - start_time

    def _read_turn(self) -> Row:
        assert self.process.stdout is not None
        turn: Row = json.loads(self.process.stdout.readline())
        return turn

    def measure_latencies(
        self, generate_utterance: UtteranceGenerator, max_turns: int, delay_seconds: float = 1
    ) -> Iterator[float]:
        """Submit up to `max_turns` utterances, `delay_seconds` apart, and yield each latency in milliseconds."""
        for _ in range(max_turns):
            if self.turn["type"] == TurnType.END:
                return
            time.sleep(delay_seconds)
            start_time = time.perf_counter()
            print(generate_utterance(self.turn), file=self.process.stdin, flush=True)
            self.turn = self._read_turn()
            yield (time.perf_counter() - start_time) * 1000

    def _read_cpu_ticks(self) -> int:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return sum(map(int, fields[_CPU_TIME_FIELDS]))

    def measure_idle_cpu(self) -> float:
        """Return the fraction of one core that the process uses while it waits for input."""
        time.sleep(_IDLE_INTERVAL_SECONDS)
        start_ticks = self._read_cpu_ticks()
        time.sleep(_IDLE_INTERVAL_SECONDS)
        return (self._read_cpu_ticks() - start_ticks) / os.sysconf("SC_CLK_TCK") / _IDLE_INTERVAL_SECONDS

    def close(self) -> float:
        """Close standard input, wait for the process to exit, and return its peak memory in MB."""
        assert self.process.stdin is not None
        self.process.stdin.close()
        _, _, resource_usage = os.wait4(self.process.pid, 0)
        return resource_usage.ru_maxrss * 1024 / 1e6


def create_utterance_generator(
    activity: ActivityType, lesson_name: str, lesson: Lesson, rng: random.Random
) -> UtteranceGenerator:
    """Return a function that generates a simulated student's reply to a turn of `activity`."""
    dataset_name = {ActivityType.BRAINSTORM: "cases/ideas-a", ActivityType.ROLEPLAY: "cases/scenes"}.get(
        activity
    )
    rows = read_dataset(BENCHMARK_DIRECTORY, dataset_name) if dataset_name else []
    open_responses = [row["student"] for row in rows if row["lesson"] == lesson_name]
    if not open_responses:
        open_responses = [row["student"] for row in read_dataset(BENCHMARK_DIRECTORY, "cases/explanations")]

    def generate_utterance(turn: Row) -> str:
        if not turn["question"]:
            return str(rng.choice(open_responses))
        if lesson.questions and rng.random() < _CORRECT_ANSWER_RATE:
            answers = lesson.questions[turn["question"] - 1].answers
            return f"i think {answers[0] if answers else 'so'}"
        return rng.choice(_INCORRECT_UTTERANCES)

    return generate_utterance


def benchmark_lessons(
    title: str, activity: ActivityType, lessons: dict[str, Lesson], max_turns: int, rng: random.Random
) -> None:
    """Run `activity` on each of `lessons` and print startup time, reply latency and peak memory."""
    processes = []
    latencies_ms: list[float] = []
    for name, lesson in lessons.items():
        process = TutorProcess(name, "--activity", activity)
        processes.append(process)
        latencies_ms += process.measure_latencies(
            create_utterance_generator(activity, name, lesson, rng), max_turns
        )
    startup_seconds = statistics.median(process.startup_seconds for process in processes)
    peak_memory_mb = max(process.close() for process in processes)
    p95_ms = statistics.quantiles(latencies_ms, n=20, method="inclusive")[-1]
    print(
        f"{title}: opens in {startup_seconds:.2f} s; {len(latencies_ms)} replies, "
        f"median {statistics.median(latencies_ms):.0f} ms, 95% {p95_ms:.0f} ms; {peak_memory_mb:.0f} MB",
        flush=True,
    )


def benchmark_help_command() -> None:
    start_time = time.perf_counter()
    for _ in range(_HELP_RUN_COUNT):
        subprocess.run([*TUTOR_COMMAND, "--help"], capture_output=True, check=True)
    print(f"--help: {(time.perf_counter() - start_time) / _HELP_RUN_COUNT:.2f} s")


def benchmark_long_session(lesson_name: str, words: list[str], rng: random.Random) -> None:
    """Print the latency at the start and end of 1,000 definition requests for `words`, then the idle CPU use."""
    process = TutorProcess(lesson_name)
    latencies_ms = list(
        process.measure_latencies(lambda _: f"what does {rng.choice(words)} mean", 1000, delay_seconds=0)
    )
    print(
        f"1,000 turns: median {statistics.median(latencies_ms[:100]):.0f} ms "
        f"at first, {statistics.median(latencies_ms[-100:]):.0f} ms at last"
    )
    print(f"CPU while idle: {process.measure_idle_cpu():.1%}")
    process.close()


def write_lesson_files(rows: dict[str, Row], output_directory: Path) -> dict[str, Lesson]:
    """Write `rows`, keyed by file name, to `output_directory` and return the parsed lessons by path."""
    lessons = {}
    for file_name, row in rows.items():
        path = output_directory / file_name
        path.write_text(json.dumps(row))
        lessons[str(path)] = parse_json_lesson(row, "")
    return lessons


def build_long_passage(rows: list[Row]) -> list[str]:
    """Return the leading paragraphs of `rows`, up to the first that reaches `_LONG_PASSAGE_WORDS` words."""
    paragraphs = []
    word_count = 0
    for paragraph in (paragraph for row in rows for paragraph in row["paragraphs"]):
        paragraphs.append(paragraph)
        word_count += len(paragraph.split())
        if word_count >= _LONG_PASSAGE_WORDS:
            return paragraphs
    raise ValueError(f"rows contain {word_count} words, expected at least {_LONG_PASSAGE_WORDS}")


def main() -> None:
    arguments = create_argument_parser(__doc__).parse_args()
    rng = random.Random(arguments.seed)
    library = load_library(print)
    lesson_names_by_activity = {
        ActivityType.QUESTIONS: [name for name, lesson in library.items() if lesson.questions],
        ActivityType.EXPLAIN: list(library),
        ActivityType.CHECKUP: list(library),
        ActivityType.BRAINSTORM: [name for name, lesson in library.items() if lesson.brainstorm],
        ActivityType.ROLEPLAY: [name for name, lesson in library.items() if lesson.roleplay],
    }
    with tempfile.TemporaryDirectory() as directory:
        os.environ["TUTOR_HOME"] = directory
        benchmark_help_command()
        for activity, names in lesson_names_by_activity.items():
            lessons = {name: library[name] for name in rng.sample(names, 2)}
            benchmark_lessons(activity, activity, lessons, max_turns=10, rng=rng)

        exam_rows = rng.sample(read_dataset(arguments.data_directory, "lessons/race-dev"), 3)
        lessons = write_lesson_files(
            {f"{index}.json": row for index, row in enumerate(exam_rows)}, Path(directory)
        )
        benchmark_lessons("race-dev", ActivityType.QUESTIONS, lessons, max_turns=8, rng=rng)

        story_rows = read_dataset(arguments.data_directory, "lessons/fairytaleqa-train")
        long_passage = build_long_passage(story_rows)
        for title, paragraphs, questions in (
            ("300 words, drafted", long_passage[:2], []),
            ("50,000 words, drafted", long_passage, []),
            ("50,000 words", long_passage, story_rows[0]["questions"]),
        ):
            row = {"title": "Tales", "paragraphs": paragraphs, "questions": questions}
            lessons = write_lesson_files({"book.json": row}, Path(directory))
            benchmark_lessons(title, ActivityType.QUESTIONS, lessons, max_turns=16, rng=rng)

        benchmark_long_session(next(iter(library)), long_passage[0].split(), rng)


if __name__ == "__main__":
    main()
