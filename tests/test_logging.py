"""`tutor --verbose` logs diagnostics, and never a student's name or utterances."""

import json
import logging
import os
import re
import sqlite3
import sys
from contextlib import closing

import pytest
from pydantic import TypeAdapter, ValidationError

from tests.helpers import DISCLOSURE, GOAT_FILE
from tutor_cli.cli.debug_log import LOG_FILE_NAME, RedactingFormatter
from tutor_cli.errors import StorageError
from tutor_cli.storage.database import get_database_path

STUDENT_NAME = "Zephyrine"
PIN = "86420975"
UTTERANCES = (
    "the xylophonist did it",
    "what does quokka mean",
    "/word marzipan",
    DISCLOSURE,
    "/back",
    "/skip",
)
PRIVATE_STRINGS = (STUDENT_NAME.lower(), PIN, "xylophonist", "quokka", "marzipan", "dad hits")
LOGGER_NAME_PATTERN = re.compile(r"^[\d-]+ [\d:,]+ [A-Z]+ ([\w.]+): ", re.MULTILINE)


def assert_private_log(log_text):
    """Assert that `log_text` has records after the startup one, all of this package, and no private string."""
    logger_names = set(LOGGER_NAME_PATTERN.findall(log_text))
    assert logger_names - {"tutor_cli.cli.commands.root"}
    assert {name.partition(".")[0] for name in logger_names} == {"tutor_cli"}
    assert [string for string in PRIVATE_STRINGS if string in log_text.lower()] == []


def format_record(message, *arguments, error=None):
    exc_info = (type(error), error, error.__traceback__) if error else None
    record = logging.LogRecord("tutor_cli.example", logging.DEBUG, "", 0, message, arguments, exc_info)
    return RedactingFormatter().format(record)


def test_nothing_is_logged_without_verbose(tutor):
    result = tutor("study", "no-such-lesson", expected_status=2)
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("activity", ["questions", "explain", "brainstorm"])
def test_verbose_study_logs_no_private_text(tutor, activity):
    options = ("--json", "--activity", activity, "--student", STUDENT_NAME, "--save", f"{STUDENT_NAME}.jsonl")
    result = tutor("--verbose", "study", GOAT_FILE, *options, lines=UTTERANCES)
    assert len(result.rows) == len(UTTERANCES) + 1
    assert_private_log(result.stderr)


def test_verbose_report_logs_no_private_text(tutor):
    tutor("study", GOAT_FILE, "--json", "--student", STUDENT_NAME, lines=UTTERANCES)
    tutor("pin", PIN)
    result = tutor("--verbose", "report", "--answers", "--student", STUDENT_NAME, "--pin", PIN)
    assert STUDENT_NAME in result.stdout
    assert DISCLOSURE in result.stdout
    assert_private_log(result.stderr)


def test_verbose_mark_logs_no_private_text(tutor, tmp_path):
    rows = [{"student": utterance, "question": "Who?", "answers": ["Nadia"]} for utterance in UTTERANCES]
    rows.append({"student": {STUDENT_NAME: UTTERANCES[0]}, "question": "Who?", "answers": ["Nadia"]})
    lines = [*map(json.dumps, rows), f'{{"student": "{UTTERANCES[0]}']
    (tmp_path / "rows.jsonl").write_text("\n".join(lines), encoding="utf-8")
    result = tutor("--verbose", "mark", "rows.jsonl", "--json", expected_status=2)
    assert len(result.rows) == len(lines)
    assert_private_log(result.stderr)


def test_verbose_error_logs_cause_chain_without_quoted_input(tutor):
    tutor("study", GOAT_FILE, "--json", "--student", STUDENT_NAME, lines=UTTERANCES[:1])
    with closing(sqlite3.connect(get_database_path())) as connection, connection:
        connection.execute("UPDATE turns SET turn = ?", (json.dumps({"line": UTTERANCES[0]}),))
    result = tutor("--verbose", "study", GOAT_FILE, "--json", "--student", STUDENT_NAME, expected_status=2)
    assert re.search(r"^Caused by \S+ValidationError\n  at tutor_cli\.", result.stderr, re.MULTILINE)
    assert_private_log(result.stderr)


def test_formatter_omits_message_of_every_chained_exception():
    with pytest.raises(ValidationError) as validation_info:
        TypeAdapter(dict[str, int]).validate_python({STUDENT_NAME: UTTERANCES[0]})
    key_error = KeyError(UTTERANCES[1])
    key_error.__context__ = validation_info.value
    error = StorageError(f"{STUDENT_NAME} has no conversation.")
    error.__cause__ = key_error
    log_text = format_record("Failed: %s, %r", error, key_error, error=error)
    assert "Failed: tutor_cli.errors.StorageError, 'KeyError'" in log_text
    assert re.findall(r"Caused by (?:\S+\.)?(\w+)", log_text) == ["KeyError", "ValidationError"]
    assert_private_log(log_text)


def test_formatter_keeps_error_number_and_omits_file_name():
    log_text = format_record("Failed", error=FileNotFoundError(2, "No such file", f"{STUDENT_NAME}.csv"))
    assert log_text.endswith("Failed\nFileNotFoundError (code 2)")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_verbose_full_screen_app_logs_to_file_and_prints_its_path(home):
    from tests.pseudo_terminal import PseudoTerminal

    command = [sys.executable, "-m", "tutor_cli", "--verbose", "study", GOAT_FILE, "--student", STUDENT_NAME]
    with PseudoTerminal(command, os.environ) as terminal:
        terminal.wait_for_text("Download them")
        startup_record_count = terminal.get_text().count(" tutor_cli.")
        terminal.send_keys("\x1b[B\r")  # Down and Enter select "Not now"
        terminal.wait_for_text("Question 1")
        terminal.send_keys("Nadia, said the xylophonist\r")
        terminal.wait_for_text("You Nadia, said")
        terminal.send_keys("/quit\r")
        assert terminal.wait_for_exit() == 0
        terminal_text = terminal.get_text()
    log_path = home / LOG_FILE_NAME
    assert f"The debug log is in {log_path}." in terminal_text
    assert terminal_text.count(" tutor_cli.") == startup_record_count
    assert log_path.stat().st_mode & 0o777 == 0o600
    assert_private_log(log_path.read_text(encoding="utf-8"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_verbose_review_app_logs_no_private_text(tutor, home):
    from tests.pseudo_terminal import PseudoTerminal

    utterance = "it was Nadia and not the xylophonist"
    tutor("study", GOAT_FILE, "--json", "--student", STUDENT_NAME, lines=[utterance])
    with PseudoTerminal([sys.executable, "-m", "tutor_cli", "--verbose", "review"], os.environ) as terminal:
        terminal.wait_for_text(utterance)
        terminal.send_keys("yq")
        assert terminal.wait_for_exit() == 0
    assert_private_log((home / LOG_FILE_NAME).read_text(encoding="utf-8"))
