"""Stored records: reports, privacy, merging, migrations and durability."""

import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tests.helpers import DISCLOSURE, FIXTURES, GOAT, GOAT_FILE, run_conversation
from tutor_cli.domain.lesson import assign_question_ids
from tutor_cli.errors import TutorError
from tutor_cli.lesson_io.library import load_library
from tutor_cli.services.mastery import LessonResult, StudentProgress, get_student_progress, recommend_lesson
from tutor_cli.services.replay import read_script
from tutor_cli.services.report import build_report
from tutor_cli.services.spaced_repetition import get_due_cards
from tutor_cli.storage import database
from tutor_cli.storage.database import get_database_path
from tutor_cli.storage.pin import store_pin, verify_pin
from tutor_cli.storage.results_transfer import export_results, merge_results
from tutor_cli.storage.students import delete_student, get_or_create_student

MIXED_UTTERANCES = "Nadia", "a", "b", "sentence 3", "no", "/skip"
requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")


def get_status_grid():
    return {row.student: row.statuses for row in build_report().rows}


def get_stored_utterances():
    with closing(sqlite3.connect(get_database_path())) as connection:
        return [
            utterance for (utterance,) in connection.execute("SELECT line FROM turns WHERE line IS NOT NULL")
        ]


def test_status_grid_uses_the_first_attempt_at_each_question():
    run_conversation(*MIXED_UTTERANCES, student="Ana")
    run_conversation("Nadia", "b", student="Ana")
    run_conversation("it was Nadia and not Tom", "/skip", student="Ben")
    assert get_status_grid() == {
        "Ana": ("alone", "with hints", "shown"),
        "Ben": ("unsure", "not started", "not started"),
    }


def test_attempt_resumes_after_typo_fix_key_change_and_reordering():
    first, second, third = GOAT.questions
    run_conversation(
        "Nadia",
        lesson=replace(
            GOAT,
            questions=assign_question_ids(
                [replace(first, text="Who left teh gate open?"), second, replace(third, answers=("a key",))]
            ),
        ),
        student="Ana",
    )
    edited_lesson = replace(GOAT, title="The goat and the bakery!", questions=(third, first, second))
    *_, final_turn = run_conversation("b", "no", "a lock and rope", lesson=edited_lesson, student="Ana")
    assert final_turn.type == "end" and get_status_grid() == {"Ana": ("alone",) * 3}


def test_deleted_question_is_omitted_from_the_grid_unless_answered():
    run_conversation("Nadia", student="Ana")
    run_conversation(lesson=replace(GOAT, questions=GOAT.questions[1:2]), student="Ben")
    assert get_status_grid() == {"Ana": ("not started", "alone"), "Ben": ("not started", "not started")}


def test_lessons_with_one_title_and_different_passages_are_separate():
    run_conversation("Nadia", student="Ana")
    other_lesson = replace(GOAT, paragraphs=("A quite different story about a ship.",))
    assert run_conversation(lesson=other_lesson, student="Ana")[0].question == 1
    assert len(build_report().rows) == 2


def test_report_csv_escapes_formulas_and_leaves_missing_counts_blank(tutor):
    run_conversation("=Nadia", student="=Zoë")
    run_conversation(DISCLOSURE, student="Ben")
    store_pin("2468")
    summary, answers = (
        tutor("report", "--csv", "--pin", "2468", *options).stdout for options in ([], ["--answers"])
    )
    assert summary.startswith("\ufeffstudent,lesson,questions,alone")
    assert "'=Zoë,The goat and the bakery,3,1,0," in summary and "Ben,The goat and the bakery,3,,," in summary
    assert ",'=Nadia,correct," in answers and "hits" not in summary + answers


def test_concern_text_requires_the_pin(tutor, tmp_path):
    run_conversation(DISCLOSURE, student="Ben")
    assert tutor("report").stdout.startswith("Concerns on this computer: 1 raised")
    tutor("export", "open.json")
    assert "hits" not in (tmp_path / "open.json").read_text() + tutor("report", "--json", "--answers").stdout
    tutor("pin", "2468")
    for command in (["report"], ["review"], ["export", "x"], ["delete", "Ben", "--yes"], ["pin", "0000"]):
        assert "PIN" in tutor(*command, expected_status=2).stderr
    assert DISCLOSURE in tutor("report", "--pin", "2468").stdout.split(GOAT.title + "\n")[0]


def test_repeated_wrong_pins_trigger_a_lockout():
    store_pin("2468")
    for _ in range(5):
        with pytest.raises(TutorError, match="not the teacher's"):
            verify_pin("0000", 100)
    with pytest.raises(TutorError, match="wait a minute"):
        verify_pin("2468", 110)
    verify_pin("2468", 161)


def test_merge_is_idempotent_and_keeps_same_name_students_separate(tmp_path, monkeypatch):
    run_conversation("Nadia", student="Maria")
    export_results(early_path := tmp_path / "early.json", "maria", include_concerns=False)
    run_conversation("b", DISCLOSURE, student="Maria")
    export_results(late_path := tmp_path / "late.json", None, include_concerns=True)
    monkeypatch.setenv("TUTOR_HOME", str(tmp_path / "teacher"))
    run_conversation("/skip", student="Maria")
    assert [merge_results(file) for file in (early_path, late_path, late_path, early_path)] == [
        (1, 2),
        (0, 3),
        (0, 0),
        (0, 0),
    ]
    assert get_status_grid() == {
        "Maria": ("shown", "not started", "not started"),
        "Maria (2)": ("alone", "alone", "not started"),
    }
    assert build_report(include_concerns=True).concerns[0].student == "Maria (2)"


def test_delete_student_erases_their_data_from_the_database_file():
    run_conversation("a zebrafish did it", DISCLOSURE, student="Quentin")
    run_conversation("Nadia", student="Ana")
    build_report(include_concerns=True)
    delete_student("quentin")
    assert list(get_status_grid()) == ["Ana"]
    assert not [
        word
        for word in (b"Quentin", b"zebrafish", b"scared to go")
        if word in get_database_path().read_bytes()
    ]


def test_report_saves_a_conversation_as_html_or_a_transcript(tutor, tmp_path):
    run_conversation("<script>x</script>", DISCLOSURE, student="Ana")
    for name in ("page.html", "talk.jsonl"):
        tutor("report", "--student", "Ana", "--lesson", GOAT_FILE, "--save", name)
    assert "&lt;script&gt;" in (page := (tmp_path / "page.html").read_text()) and "hits" not in page
    tutor("replay", "talk.jsonl", "--check")


def test_mastery_reflects_first_attempts_and_determines_the_recommendation():
    run_conversation("Nadia", "b", "no", "/skip", student="Ana")
    mastery = get_student_progress(get_or_create_student("Ana").id).mastery
    assert mastery["literal"] > 0.9 and mastery["inference"] < 0.2
    lessons = load_library(print)
    name, reason = recommend_lesson(
        StudentProgress(mastery, [LessonResult("The Goat on the Bus", "", 5, 5)], {}), lessons, {}
    )
    assert lessons[name].level == 2 and "inference" in reason


def test_missed_questions_and_looked_up_words_are_due_on_a_later_day():
    run_conversation("what does reluctant mean", "Nadia", "/skip", student="Ana")
    student_id = get_or_create_student("Ana").id
    today = datetime.now(UTC)
    assert get_due_cards(student_id, today) is None
    due_cards = get_due_cards(student_id, today + timedelta(days=2))
    assert [question.answers for question in due_cards.questions] == [("reluctant",), ("three buns",)]
    assert (
        run_conversation("reluctant", "no", "b", practice=due_cards.questions, student="Ana")[-1].type
        == "end"
    )
    assert get_status_grid()["Ana"][1] == "shown"
    with closing(sqlite3.connect(get_database_path())) as connection, connection:
        timestamp = (today + timedelta(days=2)).isoformat()
        connection.execute(
            "UPDATE turns SET at = ? WHERE attempt IN (SELECT id FROM attempts WHERE activity = 'practice')",
            (timestamp,),
        )
    assert get_due_cards(student_id, today + timedelta(days=2, hours=1)) is None


def test_version_1_storage_formats_are_readable(home, tmp_path, monkeypatch):
    home.mkdir()
    with closing(sqlite3.connect(get_database_path())) as connection:
        connection.executescript((FIXTURES / "records-1.sql").read_text(encoding="utf-8"))
    assert get_status_grid() == {"Ana": ("alone", "with hints", "not started")}
    assert run_conversation("a lock and rope", student="Ana")[-1].type == "end"
    monkeypatch.setenv("TUTOR_HOME", str(tmp_path / "other"))
    merge_results(FIXTURES / "results-1.json")
    assert get_status_grid() == {"Ana": ("alone", "with hints", "not started")}
    assert read_script(FIXTURES / "transcript-1.jsonl", None).utterances == ["Nadia", "a", "b", "no"]


def test_version_2_storage_formats_are_readable(home, tmp_path, monkeypatch):
    home.mkdir()
    with closing(sqlite3.connect(get_database_path())) as connection:
        connection.executescript((FIXTURES / "records-2.sql").read_text(encoding="utf-8"))
    assert get_status_grid()["Ana"] == ("alone", "with hints", "not started")
    assert run_conversation("/skip", "a lock and rope", student="Ana")[-1].type == "end"
    assert run_conversation("Nadia", student="Ben")[-1].type == "care"  # paused after a concern
    monkeypatch.setenv("TUTOR_HOME", str(tmp_path / "other"))
    merge_results(FIXTURES / "results-2.json")
    assert get_status_grid()["Ana"] == ("alone", "with hints", "not started")


def test_migration_applies_once_and_rolls_back_on_failure(monkeypatch):
    run_conversation("Nadia", student="Ana")
    released_migrations = database.MIGRATIONS
    original_bytes = get_database_path().read_bytes()
    monkeypatch.setattr(
        database, "MIGRATIONS", [*released_migrations, ["CREATE TABLE extra (x)", "nonsense"]]
    )
    with pytest.raises(TutorError):
        get_status_grid()
    assert get_database_path().read_bytes() == original_bytes
    monkeypatch.setattr(database, "MIGRATIONS", [*released_migrations, ["CREATE TABLE extra (x)"]])
    assert get_status_grid() == get_status_grid() != {}
    monkeypatch.setattr(database, "MIGRATIONS", released_migrations)
    migrated_bytes = get_database_path().read_bytes()
    with pytest.raises(TutorError, match="newer release"):
        get_status_grid()
    assert get_database_path().read_bytes() == migrated_bytes


def test_corrupt_database_error_names_the_file(tutor, home):
    home.mkdir()
    get_database_path().write_text("not a database" * 100)
    assert "records.sqlite" in tutor("report", expected_status=2).stderr


@requires_posix
def test_records_have_owner_only_permissions(home):
    run_conversation()
    assert (home.stat().st_mode & 0o777, get_database_path().stat().st_mode & 0o777) == (0o700, 0o600)


def test_concurrent_sessions_store_every_turn(tutor):
    def run_study_command(number):
        return tutor(
            "study",
            GOAT_FILE,
            "--json",
            "--student",
            number,
            lines=[f"/word w{number}x{word_index}" for word_index in range(25)],
        )

    assert [len(result.rows) for result in ThreadPoolExecutor(4).map(run_study_command, range(4))] == [26] * 4
    assert len(set(get_stored_utterances())) == 100


def start_study_process(**popen_options):
    """Start `tutor study` with 500 utterances on its standard input."""
    command = [sys.executable, "-m", "tutor_cli", "study", GOAT_FILE, "--json"]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **popen_options
    )
    process.stdin.write("".join(f"/word w{number}\n" for number in range(500)).encode())
    process.stdin.flush()
    return process


@pytest.mark.slow
def test_killed_process_has_stored_every_printed_turn():
    with start_study_process() as process:
        printed_utterances = [json.loads(process.stdout.readline())["line"] for _ in range(20)]
        process.kill()
    assert get_stored_utterances()[:19] == printed_utterances[1:]


@requires_posix
@pytest.mark.slow
def test_full_disk_gives_an_error_and_keeps_the_records_consistent():
    import resource

    run_conversation()
    max_file_bytes = get_database_path().stat().st_size + 20_000
    with start_study_process(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    ) as process:
        stdout, stderr = process.communicate()
    assert process.returncode == 2 and b"Could not use the records" in stderr
    assert get_stored_utterances() == [json.loads(line)["line"] for line in stdout.splitlines()[1:]] != []
