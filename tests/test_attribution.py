"""Results are attributed to the correct student, lesson and answer key."""

import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import pytest

from tests.helpers import FIXTURES, GOAT, GOAT_FILE, LEXICAL_BACKENDS, run_conversation
from tutor_cli.services.mastery import get_student_progress
from tutor_cli.services.report import build_report
from tutor_cli.services.review_queue import ReviewQueue
from tutor_cli.services.spaced_repetition import get_due_cards
from tutor_cli.storage.database import get_database_path, open_transaction
from tutor_cli.storage.pin import is_pin_set, store_pin
from tutor_cli.storage.results_transfer import export_results, merge_results
from tutor_cli.storage.students import delete_student, get_or_create_student, get_student, list_student_names

CORRECT_UTTERANCES = ("Nadia", "b", "no", "a lock and rope")


def get_statuses():
    return {row.student: row.statuses for row in build_report().rows}


def replace_key(index, *answers):
    questions = list(GOAT.questions)
    questions[index] = replace(questions[index], answers=answers)
    return replace(GOAT, questions=tuple(questions))


@pytest.fixture
def set_clock(monkeypatch):
    def set_time(timestamp):
        for module in ("session", "session_factory"):
            monkeypatch.setattr(f"tutor_cli.services.{module}.get_timestamp", lambda: timestamp)

    return set_time


@pytest.fixture
def auckland_time_zone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "NZST-12")
        time.tzset()
        yield
    time.tzset()


def test_deleting_a_student_does_not_relabel_the_others(tmp_path, monkeypatch):
    for number, utterance in enumerate(("Nadia", "/skip", "the baker")):
        monkeypatch.setenv("TUTOR_HOME", str(tmp_path / str(number)))
        run_conversation(utterance, student="Maria")
        export_results(tmp_path / f"{number}.json", None, include_concerns=False)
    monkeypatch.setenv("TUTOR_HOME", str(tmp_path / "teacher"))
    for number in range(3):
        merge_results(tmp_path / f"{number}.json")
    delete_student("Maria")
    delete_student("Maria (2)")
    assert get_statuses() == {"Maria (3)": ("started", "not started", "not started")}


def test_two_question_sets_on_one_passage_are_separate_lessons(tutor):
    tutor("study", FIXTURES / "faults/setA.md", "--json", lines=["Nadia"])
    assert tutor("study", FIXTURES / "faults/setB.md", "--json").rows[0]["question"] == 1
    assert [row.lesson for row in build_report().rows] == ["Farm escapes: Set A", "Farm escapes: Set B"]


def test_two_files_with_one_title_and_most_questions_in_common_are_separate_lessons(tutor, tmp_path):
    (tmp_path / "other.md").write_text(GOAT_FILE.read_text().replace("What two things did", "Where did"))
    tutor("study", GOAT_FILE, "--json", lines=["Nadia"])
    assert tutor("study", "other.md", "--json").rows[0]["question"] == 1
    assert len(tutor("report", "--json", "--lesson", "other.md").rows) == 1


def test_retitled_lesson_keeps_its_results():
    run_conversation("Nadia", student="Ana")
    assert run_conversation(lesson=replace(GOAT, title="Week 3 homework"), student="Ana")[0].question == 2
    assert [row.lesson for row in build_report().rows] == ["Week 3 homework"]


def test_wrong_answers_before_a_restart_remain_in_the_report():
    run_conversation("the baker", "the goat", "/quit", student="Ana")
    run_conversation("Nadia", "b", student="Ana", fresh=True)
    assert get_statuses()["Ana"][:2] == ("with hints", "alone")


def test_later_attempt_with_an_earlier_timestamp_does_not_replace_the_first(set_clock):
    run_conversation("/skip", student="Ana")
    set_clock("2001-01-01T00:00:00+00:00")
    run_conversation("Nadia", student="Ana", fresh=True)
    assert get_statuses()["Ana"][0] == "shown"


def test_corrected_key_overrides_a_conflicting_ruling():
    wrong_lesson = replace_key(0, "the baker")
    run_conversation("Nadia", "but I was right", lesson=wrong_lesson, student="Ana")
    ReviewQueue(LEXICAL_BACKENDS).handle_key("n")
    assert run_conversation("Nadia", student="Ben")[1].verdict == "correct"
    assert [statuses[0] for statuses in get_statuses().values()] == ["alone", "alone"]


def test_key_edited_in_the_file_revokes_credit_and_queues_a_review(tutor, tmp_path):
    path = tmp_path / "lesson.md"
    path.write_text(
        GOAT_FILE.read_text().replace("Answer: Nadia", "Answer: Tom").replace("Answer: B", "Answer: A")
    )
    tutor("study", path, "--json", lines=["Tom", "a"])
    path.write_text(GOAT_FILE.read_text())
    assert tutor("report", "--json").rows[0]["results"][:2] == ["unsure", "incorrect"]
    assert tutor("review", lines="nn").stdout.count("The key has changed") == 2
    assert tutor("report", "--json").rows[0]["results"][:2] == ["incorrect", "incorrect"]


def test_adding_an_accepted_answer_keeps_credit_and_rulings():
    run_conversation("it was Nadia and not Tom", student="Ana")
    ReviewQueue(LEXICAL_BACKENDS).handle_key("y")
    run_conversation(lesson=replace_key(0, "Nadia", "the girl"), student="Ben")
    assert get_statuses()["Ana"][0] == "alone"


def test_saving_never_replaces_another_students_transcript(tutor, tmp_path):
    study_arguments = ("study", GOAT_FILE, "--json", "--save", "saved.jsonl", "--student")
    tutor(*study_arguments, "Ana", lines=["Nadia"])
    content = (tmp_path / "saved.jsonl").read_bytes()
    assert "another student's" in tutor(*study_arguments, "Ben", expected_status=2).stderr
    assert (tmp_path / "saved.jsonl").read_bytes() == content


def test_saving_earlier_answers_requires_the_pin(tutor, tmp_path):
    run_conversation("the baker", student="Ana")
    store_pin("2468")
    study_arguments = ("study", GOAT_FILE, "--json", "--student", "Ana", "--save", "saved.jsonl")
    assert "PIN" in tutor(*study_arguments, expected_status=2).stderr
    assert not (tmp_path / "saved.jsonl").exists()
    tutor(*study_arguments, "--pin", "2468")
    tutor(*study_arguments)  # the file already holds those answers


def test_report_saves_csv_by_suffix_and_prints_the_finished_attempt(tutor, tmp_path):
    run_conversation(*CORRECT_UTTERANCES, student="Ana")
    run_conversation("the baker", student="Ana")
    tutor("report", "--student", "Ana", "--save", "ana.csv")
    tutor("report", "--student", "Ana", "--save", "ana.html")
    assert (tmp_path / "ana.csv").read_text(encoding="utf-8-sig").startswith("student,lesson")
    assert "a lock and rope" in (tmp_path / "ana.html").read_text()


def test_progress_and_practice_use_counts_and_the_local_day(set_clock, auckland_time_zone):
    set_clock("2027-01-07T13:00:00+00:00")  # 01:00 on the 8th, locally
    run_conversation("the baker", "Nadia", "b", student="Ana")
    student_id = get_or_create_student("Ana").id
    progress = get_student_progress(student_id)
    assert (progress.mastery, progress.asked) == ({"literal": 0.5}, {"literal": 2})
    assert progress.lessons[0].day == "2027-01-08"
    assert get_due_cards(student_id, datetime.fromisoformat("2027-01-08T23:59:00+12:00")) is None
    cards = get_due_cards(student_id, datetime.fromisoformat("2027-01-09T00:01:00+12:00"))
    set_clock("2027-01-08T21:00:00+00:00")
    run_conversation("the baker", "Nadia", practice=cards.questions, student="Ana")
    assert get_due_cards(student_id, datetime.fromisoformat("2027-01-10T00:01:00+12:00")) == cards


def test_names_sort_without_regard_to_accents():
    for name in ("Zoe", "Łukasz", "Élodie", "ana", "Øyvind"):
        run_conversation(student=name)
    assert list(get_statuses()) == list_student_names() == ["ana", "Élodie", "Łukasz", "Øyvind", "Zoe"]


def test_reads_take_no_write_lock_and_commits_are_durable(monkeypatch):
    run_conversation("Nadia", student="Ana")
    monkeypatch.setattr("tutor_cli.storage.database._LOCK_TIMEOUT_SECONDS", 0)
    student_id = get_student("Ana").id
    with closing(sqlite3.connect(get_database_path())) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert get_statuses()["Ana"][0] == "alone"
        assert (
            get_student_progress(student_id).lessons
            and not is_pin_set()
            and not ReviewQueue(LEXICAL_BACKENDS).items
        )
    with open_transaction() as connection:
        assert [connection.execute(f"PRAGMA {name}").fetchone() for name in ("synchronous", "fullfsync")] == [
            (3,),
            (1,),
        ]


def test_status_symbols_stay_distinct_on_an_ascii_terminal():
    from tutor_cli.cli import streams  # noqa: F401 (registers the error handler)
    from tutor_cli.presentation.symbols import STATUS_SYMBOLS

    symbols = {status: symbol.encode("ascii", "transliterate") for status, symbol in STATUS_SYMBOLS.items()}
    assert len(set(symbols.values())) == len(STATUS_SYMBOLS)
    assert symbols["unsure"] == b"?"
