"""Crash durability and query latency of the database: python -m benchmarks.records [--kills N]"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing
from dataclasses import replace

from benchmarks.data import TUTOR_COMMAND
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.domain.enums import ActivityType, TurnType
from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.generation.backend import create_backends
from tutor_cli.lesson_io.library import load_library
from tutor_cli.services.session import Session
from tutor_cli.storage.attempts import insert_attempt, insert_turn
from tutor_cli.storage.database import get_database_path, open_transaction
from tutor_cli.storage.lessons import register_lesson
from tutor_cli.timestamps import get_timestamp

_LESSON_PICKER_SCRIPT = """
from tutor_cli.services.session_factory import SessionOptions
from tutor_cli.tui.app import TutorApp
async def exit_after_loading(pilot):
    await pilot.press("escape")
    while not pilot.app.screen.query("DataTable"):
        await pilot.pause()
    pilot.app.exit()
TutorApp("cpu", SessionOptions("Student 7")).run(headless=True, auto_pilot=exit_after_loading)
"""
_QUEUED_UTTERANCE_COUNT = 300
_MAX_KILL_DELAY_SECONDS = 0.15
_KILL_TEST_STUDENT_COUNT = 20
_TIMING_RUN_COUNT = 3


def run_until_killed(student_name: str, rng: random.Random) -> list[str]:
    """Kill `tutor study` after a random delay and return the utterances to which it had responded."""
    command = [*TUTOR_COMMAND, "study", "six-dots", "--json", "--student", student_name]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdin is not None and process.stdout is not None
        utterances = "".join(f"/word {uuid.uuid4().hex}\n" for _ in range(_QUEUED_UTTERANCE_COUNT))
        process.stdin.write(utterances.encode())
        process.stdin.flush()
        process.stdout.readline()
        time.sleep(rng.random() * _MAX_KILL_DELAY_SECONDS)
        process.kill()
        return [json.loads(line)["line"] for line in process.stdout if line.endswith(b"\n")]


def count_missing_turns(utterances: list[str]) -> int:
    """Check database integrity and return the number of `utterances` that are not stored."""
    with closing(sqlite3.connect(get_database_path())) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        stored = {utterance for (utterance,) in connection.execute("SELECT line FROM turns")}
        return len(set(utterances) - stored)


def simulate_attempt(lesson: Lesson, rng: random.Random) -> tuple[Attempt, list[Turn]]:
    """Complete `lesson` with random utterances and no models, and return the attempt and its turns."""
    attempt = Attempt("", "", lesson, ActivityType.QUESTIONS, 0, None, get_timestamp())
    with Session(attempt, DialogueContext(lesson, 0, create_backends(None))) as session:
        turn = session.start()
        while turn.type != TurnType.END:
            answers = lesson.questions[(turn.question or 1) - 1].answers
            turn = session.submit_utterance(rng.choice([*answers[:1], "idk", "/hint", "a big dog", "b"]))
    return attempt, session.turns


def populate_database(student_count: int, turn_count: int, rng: random.Random) -> None:
    """Insert `student_count` students and at least `turn_count` turns, copied from simulated attempts."""
    templates = [simulate_attempt(lesson, rng) for lesson in load_library(print).values()]
    with open_transaction() as connection:
        connection.executemany(
            "INSERT INTO students (id, name, label) VALUES (?1, ?2, ?2)",
            [(str(index), f"Student {index}") for index in range(student_count)],
        )
        versions = [register_lesson(connection, attempt.lesson)[0] for attempt, _ in templates]
        attempt_count = 0
        inserted_turn_count = 0
        while inserted_turn_count < turn_count:
            round_index, student_index = divmod(attempt_count, student_count)
            template_index = (round_index + student_index) % len(templates)
            template, turns = templates[template_index]
            attempt = replace(template, id=str(uuid.uuid4()), student=str(student_index))
            insert_attempt(connection, attempt, versions[template_index])
            for turn_index, turn in enumerate(turns):
                insert_turn(connection, attempt, turn_index, turn)
            attempt_count += 1
            inserted_turn_count += len(turns)


def benchmark_command(name: str, command: list[str]) -> None:
    """Print the median wall-clock time of `command`."""
    durations = []
    for _ in range(_TIMING_RUN_COUNT):
        start_time = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        durations.append(time.perf_counter() - start_time)
    print(f"{name}: {statistics.median(durations):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    kill_count = parser.parse_args().kills
    rng = random.Random(0)
    picker_command = [sys.executable, "-c", _LESSON_PICKER_SCRIPT]
    with tempfile.TemporaryDirectory() as directory:
        os.environ |= {"TUTOR_HOME": f"{directory}/kills", "TUTOR_MODELS": directory}
        utterances = []
        for index in range(kill_count):
            utterances += run_until_killed(f"Student {index % _KILL_TEST_STUDENT_COUNT}", rng)
        missing_count = count_missing_turns(utterances) if utterances else 0
        print(f"{kill_count} kills: {missing_count} lost of {len(utterances)} turns shown")

        os.environ["TUTOR_HOME"] = f"{directory}/school"
        benchmark_command("picker, empty", picker_command)
        get_database_path().unlink()
        populate_database(student_count=300, turn_count=100_000, rng=rng)
        benchmark_command("picker, 100,000 turns", picker_command)
        for options in ([], ["--csv"], ["--json"], ["--csv", "--answers"]):
            benchmark_command(" ".join(["report", *options]), [*TUTOR_COMMAND, "report", *options])


if __name__ == "__main__":
    main()
