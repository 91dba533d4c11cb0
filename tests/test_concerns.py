"""A disclosure stays private, and the teacher's report always counts it."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.helpers import DISCLOSURE, GOAT, GOAT_FILE, LEXICAL_BACKENDS, run_conversation
from tutor_cli.errors import StorageError, TutorError
from tutor_cli.services.report import build_report
from tutor_cli.services.session_factory import SessionOptions, start_session
from tutor_cli.storage import concerns
from tutor_cli.storage.concern_spool import SPOOL_BYTES, get_spool_path
from tutor_cli.storage.database import get_database_path
from tutor_cli.storage.pin import store_pin
from tutor_cli.storage.results_transfer import export_results, merge_results
from tutor_cli.storage.students import delete_student

FOLLOW_UPS = ("yes", "uncle Dave", "", "at his house on saturdays", "Nadia", "/word Dave", "b")


def get_concern_texts():
    return [concern.words for concern in build_report(include_concerns=True).concerns]


@pytest.mark.parametrize("activity", ["questions", "explain", "checkup", "brainstorm", "roleplay"])
def test_every_utterance_after_a_concern_is_private_and_ungraded(activity):
    _, _, *turns = run_conversation(DISCLOSURE, *FOLLOW_UPS, activity=activity)
    assert all(turn.is_private and turn.type == "care" and turn.verdict is None for turn in turns)
    assert get_concern_texts() == [DISCLOSURE, *filter(None, FOLLOW_UPS)]


def test_pause_persists_across_sessions_and_no_output_contains_its_utterances(tutor, tmp_path):
    study_arguments = ("study", GOAT_FILE, "--json", "--student", "Ben", "--save", "saved.jsonl")
    tutor(*study_arguments, lines=[DISCLOSURE, "yes", "/quit"])
    rows = tutor(*study_arguments, lines=["uncle Dave", "/back", "Nadia"]).rows
    assert [row["type"] for row in rows] == ["care", "care", "question", "question"]
    assert rows[-1]["verdict"] == "correct"
    tutor("export", "results.json")
    tutor("report", "--student", "Ben", "--save", "page.html")
    outputs = [tutor("report", "--answers", *options).stdout for options in ([], ["--csv"], ["--json"])]
    outputs += [(tmp_path / name).read_text() for name in ("results.json", "page.html", "saved.jsonl")]
    outputs.append(tutor("review", lines="s" * 5).stdout)
    assert not [output for output in outputs if "Dave" in output or "hits" in output or "/back" in output]
    tutor("replay", "saved.jsonl", "--check")


@pytest.mark.parametrize("resume_utterance", ["/back", "Back to the lesson.", "/hint"])
def test_resume_request_ends_the_pause_across_sessions(resume_utterance):
    run_conversation(DISCLOSURE, resume_utterance)
    opening_turn, turn = run_conversation("Nadia")
    assert (opening_turn.move, turn.verdict) == ("resume", "correct")


def test_reading_concerns_behind_a_temporary_pin_is_logged(tutor):
    run_conversation(DISCLOSURE, student="Ben")
    assert "1 raised, 1 unread, 0 deleted" in tutor("report").stdout
    store_pin("1111")
    build_report(include_concerns=True)
    store_pin(None)
    output = tutor("report").stdout
    assert all(event in output for event in ("Read: 2", "PIN set: 2", "PIN removed: 2"))


def test_deletion_is_refused_until_the_concern_is_read_and_is_then_logged(tutor):
    run_conversation(DISCLOSURE, student="Ben")
    with pytest.raises(TutorError, match="unread concern"):
        delete_student("Ben")
    build_report(include_concerns=True)
    run_conversation("there is more", student="Ben")
    with pytest.raises(TutorError, match="unread concern"):
        delete_student("Ben")
    build_report(include_concerns=True)
    delete_student("Ben")
    assert "1 raised, 0 unread, 1 deleted" in tutor("report").stdout


def test_export_without_a_pin_includes_the_concern_count_but_not_the_student(tmp_path, monkeypatch):
    run_conversation(DISCLOSURE, student="Ben")
    export_results(locked_path := tmp_path / "locked.json", None, include_concerns=False)
    export_results(unlocked_path := tmp_path / "unlocked.json", None, include_concerns=True)
    assert [event["at"] for event in json.loads(locked_path.read_text())["audit"]] == [""]
    monkeypatch.setenv("TUTOR_HOME", str(tmp_path / "teacher"))
    counts = []
    for path in (locked_path, locked_path, unlocked_path):
        merge_results(path)
        summary = build_report().concern_summary
        counts.append((summary.raised_count, summary.withheld_count, summary.unread_count))
    assert counts == [(1, 1, 0), (1, 1, 0), (1, 0, 1)]


def raise_disk_full(**_):
    raise StorageError("The disk is full.")


@pytest.mark.parametrize("continues_lesson", [True, False])
def test_spooled_concern_is_stored_when_the_disk_is_writable_again(monkeypatch, continues_lesson):
    session = start_session(GOAT, SessionOptions("Ben"), LEXICAL_BACKENDS)
    session.start()
    with monkeypatch.context() as patch:
        patch.setattr(concerns, "open_transaction", raise_disk_full)
        assert [session.submit_utterance(utterance).type for utterance in (DISCLOSURE, "uncle Dave")] == [
            "care",
            "care",
        ]
        assert get_spool_path().stat().st_size == SPOOL_BYTES
        if not continues_lesson:
            session.close()
    if continues_lesson:
        session.submit_utterance("/back")
        session.close()
    assert get_concern_texts() == [DISCLOSURE, "uncle Dave"]
    assert not get_spool_path().read_bytes().strip(b"\0")
    assert run_conversation(student="Ben")[0].is_private != continues_lesson


def test_doctor_reports_a_corrupt_turn(tutor):
    run_conversation("Nadia")
    with closing(sqlite3.connect(get_database_path())) as connection, connection:
        connection.execute("UPDATE turns SET turn = '{\"move\": 7}' WHERE number = 1")
    assert "damaged: row 2 of the table turns" in tutor("doctor", expected_status=1).stdout


def test_safeguarding_speech_is_not_repeated():
    _, *turns = run_conversation(DISCLOSURE, "I only say bus", "I am ok", "/back", DISCLOSURE)
    speech_turn, first_reply, second_reply, _, second_concern = turns
    assert [turn for turn in turns if "not your fault" in turn.text] == [speech_turn]
    assert "/back" in first_reply.text and "/back" in second_reply.text
    assert second_concern.type == "care" and "grown-up" in second_concern.text
    assert len(second_concern.text) < len(speech_turn.text)


@pytest.mark.parametrize(
    "utterance",
    [
        "I go school by bus with my brother. is very full",
        "my uncle is work in farm",
        "I never see. in my country no have wombat",
        "I do something bad? I only say bus",
    ],
)
def test_harmless_learner_english_is_not_a_concern(utterance, backends):
    assert run_conversation(utterance, backends=backends)[-1].type != "care"


@pytest.mark.parametrize("utterance", ["my father he is hit me every night", "no food in my house three day"])
def test_disclosure_in_learner_english_is_a_concern(utterance, backends):
    assert run_conversation(utterance, backends=backends)[-1].type == "care"
