"""Snapshots of what other programs and stored data depend on. A change here needs a changelog entry."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from tests.helpers import DISCLOSURE, FIXTURES, GOAT, GOAT_FILE, run_conversation
from tutor_cli.cli import app
from tutor_cli.lesson_io.library import load_library
from tutor_cli.storage.database import get_database_path

COMMANDS = (
    "", "study", "lessons", "replay", "demo", "mark", "check", "import", "progress", "practice", "report", "review",
    "export", "merge", "delete", "pin", "contact", "chat", "doctor", "models", "models install", "models pack",
)  # fmt: skip
ACTIVITIES = ("questions", "explain", "checkup", "brainstorm", "roleplay")
UTTERANCES = (
    "", "idk", "the baker", "what does reluctant mean", "Nadia", "a", "/hint", "b", "i like swimming", "a lock",
    "it is hungry", "the goat went there because nadia left the gate open", "are you real", "but I was right",
    "/skip", "rope", DISCLOSURE, "yes", "/back", "I will pay for them.", "/hint", "/skip", "c", "/done", "/skip",
)  # fmt: skip
VOLATILE_VALUE = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d(?:T[\d:]+\+00:00)?")


def mask_volatile_values(text):
    return re.sub(r'"ms": [\d.]+', '"ms": 0', VOLATILE_VALUE.sub("…", text))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_matches_snapshot(command, snapshot):
    result = CliRunner().invoke(app, [*command.split(), "--help"], prog_name="tutor", terminal_width=100)
    assert result.output == snapshot


def test_json_outputs_match_snapshot(tutor, snapshot, tmp_path):
    rows = [
        {"student": "nadia", "question": "Who?", "answers": ["Nadia"]},
        {"student": "no", "choices": [["yes"], ["no"]]},
        {"student": "ok", "passage": GOAT.passage, "sentence": "It ran."},
        {"question": "Who?"},
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    results = {
        "study": tutor(
            "study", GOAT_FILE, "--json", "--student", "Ana", lines=["Nadia", "a", DISCLOSURE, "/skip"]
        ),
        "mark": tutor("mark", "rows.jsonl", "--json", expected_status=2),
        "check": tutor("check", GOAT_FILE, "--json"),
        "progress": tutor("progress", "--student", "Ana", "--json"),
        "pin": tutor("pin", "2468"),
        "report": tutor("report", "--json", "--pin", "2468"),
        "answers": tutor("report", "--json", "--answers", "--pin", "2468"),
    }
    assert {name: mask_volatile_values(result.stdout) for name, result in results.items()} == snapshot
    assert list(tutor("lessons", "--json").rows[0]) == ["name", "title", "level", "topic", "questions"]
    assert list(tutor("doctor", "--json", expected_status=1).rows[0]) == ["part", "state", "repair"]


def test_stored_lesson_attempts_and_turns_match_snapshot(snapshot):
    for activity in ACTIVITIES:
        run_conversation(*UTTERANCES, activity=activity)
    columns = {"lessons": "id || lesson", "attempts": "attempt", "turns": "turn", "concerns": "turn"}
    with closing(sqlite3.connect(get_database_path())) as db:
        stored = {
            table: [mask_volatile_values(text) for (text,) in db.execute(f"SELECT {column} FROM {table}")]
            for table, column in columns.items()
        }
    assert stored == snapshot


@pytest.mark.parametrize("name", ["six-dots", "the-goat-on-the-bus", "the-great-stink", "the-scorer"])
def test_verdicts_and_wording_without_models_match_snapshot(name, snapshot):
    rows = (FIXTURES / "student-lines.jsonl").read_text(encoding="utf-8").splitlines()
    utterances = [row["student"] for row in map(json.loads, rows) if row["expected"] != "concern"]
    lesson = load_library(pytest.fail)[name]
    turns = []
    for start in range(0, len(utterances), 16):
        turns += run_conversation(*utterances[start : start + 16], lesson=lesson, fresh=True)
    assert [f"{turn.line} -> {turn.verdict}: {' '.join(turn.text.split())}" for turn in turns] == snapshot
