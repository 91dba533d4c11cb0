import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import FIXTURES, GOAT, GOAT_FILE
from tutor_cli.paths import get_resource_path
from tutor_cli.presentation.csv_export import format_csv

FAULTS = FIXTURES / "faults"
TURN_FIELDS = {
    "text",
    "type",
    "question",
    "verdict",
    "act",
    "highlights",
    "revealed",
    "source",
    "ms",
    "options",
}


def test_study_json_emits_one_turn_per_line_and_warns_about_missing_models(tutor):
    result = tutor("study", GOAT_FILE, "--json", lines=["Nadia", "", "b", "no", "/skip", "hello"])
    assert [row["question"] for row in result.rows] == [1, 2, 2, None, 3, None, None]
    assert all(row.keys() >= TURN_FIELDS for row in result.rows)
    assert (
        result.rows[1]["options"] == ["two cakes", "three buns", "a loaf"]
        and "cakes" not in result.rows[1]["text"]
    )
    assert "without models" in result.stderr


def test_plain_mode_prints_the_passage_and_no_terminal_codes(tutor):
    output = tutor("study", GOAT_FILE, "--plain", lines=["\x1b[2JNadia"]).stdout
    assert "[3] On Friday" in output and "B. three buns" in output and "\x1b" not in output
    assert "On Friday" not in tutor("study", GOAT_FILE, "--plain", "--activity", "checkup").stdout


@pytest.mark.parametrize("activity", ["questions", "explain", "checkup", "brainstorm", "roleplay"])
def test_replay_reproduces_the_transcript_text(tutor, activity):
    lines = ["Nadia", "a", "idk", "it is hungry", "b", "/skip"]
    saved = tutor(
        "study", GOAT_FILE, "--json", "--activity", activity, "--seed", 3, "--save", "t.jsonl", lines=lines
    )
    replayed = tutor("replay", "t.jsonl", "--json", "--check")
    assert [row["text"] for row in replayed.rows] == [row["text"] for row in saved.rows]


def test_replay_shows_a_difference_and_stores_nothing(tutor, tmp_path, monkeypatch):
    tutor("study", GOAT_FILE, "--json", "--save", "t.jsonl", lines=["Nadia"])
    monkeypatch.setenv("TUTOR_HOME", str(tmp_path / "unused"))
    (tmp_path / "new.md").write_text(GOAT_FILE.read_text().replace("Answer: Nadia", "Answer: 7"))
    assert (
        "was correct" in tutor("replay", "t.jsonl", "--check", "--lesson", "new.md", expected_status=1).stderr
    )
    assert not (tmp_path / "unused").exists()


def test_demo_replay_matches_its_transcript(tutor, models):
    assert (
        tutor("replay", get_resource_path("assets/demo.jsonl"), "--check", "--json").rows[-1]["type"] == "end"
    )


@pytest.mark.parametrize("command", ["study", "check", "import", "replay", "mark", "merge"])
@pytest.mark.parametrize("content", [None, b"", b"\x00\x01\xff\xfe\x00" * 9])
def test_invalid_file_gives_a_one_line_error_with_its_name(tutor, tmp_path, command, content):
    if content is not None:
        (tmp_path / "bad.json").write_bytes(content)
    (error_message,) = tutor(command, "bad.json", expected_status=2).stderr.splitlines()
    assert "bad.json" in error_message


def test_mark_accepts_three_row_types_and_continues_after_an_invalid_row(tutor, tmp_path):
    rows = [
        {"student": "nadia", "question": "Who?", "answers": ["Nadia"]},
        [],
        {"student": "no", "choices": [["yes"], ["no"]]},
        {"student": "ok", "passage": GOAT.passage, "sentence": "It ran."},
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = tutor("mark", "rows.jsonl", "--json", expected_status=2)
    assert (result.rows[0]["verdict"], result.rows[2]["choice"], result.rows[3]["quality"]) == (
        "correct",
        2,
        0,
    )
    assert "row 2" in result.stderr


def test_mark_accepts_semicolon_delimited_cp1252_csv(tutor, tmp_path):
    (tmp_path / "class.csv").write_bytes(
        "Week 3\nName;Question;Student Answer\nZoë;1;nadia\n=Al;2;c\n".encode("cp1252")
    )
    output = tutor("mark", "class.csv", "--csv", "--lesson", GOAT_FILE).stdout
    assert output.splitlines()[1:] == ["Zoë,1,nadia,correct,", "'=Al,2,c,incorrect,"]


def test_check_shows_evidence_and_warns(tutor):
    text = (
        f"{GOAT.passage}\n\n1. Who left the gate open?\nAnswer: Nadia\n2. "
        "Look at the picture. What is it?\n3. Capital of Peru?\nAnswer: Lima"
    )
    (report,) = tutor("check", "--json", lines=[text]).rows
    assert report["questions"][0]["evidence"] == ["Nadia left the gate open on Tuesday."]
    assert report["summary"].endswith("3 questions, 2 answers; none for question 2")
    assert all(
        expected_warning in " ".join(report["warnings"])
        for expected_warning in ("2 has no answer", "need a picture", "does not seem to support")
    )


def test_import_generates_questions_into_the_library_without_overwriting(tutor, tmp_path):
    (tmp_path / "My Story.txt").write_text(GOAT.passage)
    tutor("import", "My Story.txt")
    assert "already exists" in tutor("import", "My Story.txt", expected_status=2).stderr
    questions = tutor("check", "my-story", "--json").rows[0]["questions"]
    assert sum(bool(question["answers"]) for question in questions) >= 2
    assert all(question["draft"] for question in questions)


@pytest.mark.slow
def test_closed_output_pipe_gives_no_traceback():
    command = [sys.executable, "-m", "tutor_cli", "study", GOAT_FILE, "--json"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert b"Traceback" not in process.communicate(b"idk\n" * 50)[1]


@pytest.mark.parametrize(
    ("arguments", "forbidden_modules"),
    [
        (["--help"], {"numpy", "onnxruntime", "textual", "rich", "pydantic"}),
        (["report"], {"numpy", "onnxruntime", "textual"}),
        (["study", "six-dots", "--json"], {"textual", "torch", "onnx", "huggingface_hub", "pdfminer"}),
    ],
)
@pytest.mark.slow
def test_command_imports_no_unneeded_module(arguments, forbidden_modules):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tutor_cli", *arguments],
        input="",
        capture_output=True,
        text=True,
        check=True,
    )
    imported_modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported_modules and not imported_modules & forbidden_modules


def test_mark_grades_the_responses_and_not_the_names(tutor):
    rows = tutor("mark", FAULTS / "names-marked.csv", "--json").rows
    assert [row["verdict"] for row in rows] == ["correct", "correct"]


@pytest.mark.parametrize(
    ("content", "arguments"),
    [
        ("Student,Question,Key,Child's reply\nAna,Who?,Nadia,Nadia", []),
        ("Student,Question,Key,Answers\nAna,Who?,Nadia,Nadia", []),
        ("Student,Question,Answers\nAna,1,Nadia", ["--lesson", GOAT_FILE]),
        ("```csv\nQuestion,Key,Response\nWho?,Nadia,Nadia\n```\n", []),
        (f"Question,Response\n{GOAT.questions[0].text},Nadia".replace(" ", "\xa0"), ["--lesson", GOAT_FILE]),
        ("student,question,answers\nNadia,Who?,Nadia", []),
    ],
)
def test_mark_detects_the_response_column(tutor, tmp_path, content, arguments):
    (tmp_path / "class.csv").write_text(content, encoding="utf-8")
    assert tutor("mark", "class.csv", "--json", *arguments).rows[0]["verdict"] == "correct"


@pytest.mark.parametrize(
    "header",
    ["Student,Question,Key,Wrote", "Student,Question,Key", "Pupil answer,Question,Key,Student answer"],
)
def test_mark_refuses_an_ambiguous_header(tutor, tmp_path, header):
    (tmp_path / "class.csv").write_text(f"{header}\nAna,Who?,Nadia")
    assert "column" in tutor("mark", "class.csv", expected_status=2).stderr


@pytest.mark.parametrize("options", [[], ["--csv"], ["--json"]])
def test_mark_prints_no_terminal_codes(tutor, options):
    output = tutor("mark", FAULTS / "escapes.csv", *options).stdout
    assert output and "\x1b" not in output and "\x07" not in output


def test_format_csv_escapes_a_formula_after_a_control_code():
    assert format_csv([["\x1b[0m=1+1"]]) == "\ufeff'=1+1\r\n"


@pytest.mark.parametrize("arguments", [["\x1b[2J"], ["lessons", "\x1b[2J"], ["lessons", "--\x1b[2J"]])
def test_usage_error_prints_no_terminal_codes(tutor, arguments):
    assert "\x1b" not in tutor(*arguments, expected_status=2).stderr


def test_import_does_not_shadow_a_bundled_lesson(tutor, tmp_path):
    (tmp_path / "six-dots.md").write_bytes(GOAT_FILE.read_bytes())
    assert 'tutor study "six-dots-imported"' in tutor("import", "six-dots.md").stdout
    titles = {row["name"]: row["title"] for row in tutor("lessons", "--json").rows}
    assert titles["six-dots"] != titles["six-dots-imported"] == GOAT.title


def test_imported_lesson_with_a_bundled_name_is_accessible_by_suffix(tutor, tmp_path, home):
    (home / "lessons").mkdir(parents=True)
    for directory in (home / "lessons", tmp_path):
        (directory / "six-dots.md").write_bytes(GOAT_FILE.read_bytes())
    assert tutor("check", "six-dots", "--json").rows[0]["title"] != GOAT.title
    assert tutor("check", "six-dots-imported", "--json").rows[0]["title"] == GOAT.title
    assert "already exists" in tutor("import", "six-dots.md", expected_status=2).stderr


def run_with_redirection(redirection, *arguments):
    command = [
        "sh",
        "-c",
        f'"$@" {redirection}',
        "sh",
        sys.executable,
        "-m",
        "tutor_cli",
        *map(str, arguments),
    ]
    return subprocess.run(command, input="", capture_output=True, text=True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"], ["--version"], ["lessons"], ["study", GOAT_FILE, "--json"],
        ["mark", FAULTS / "names-marked.csv", "--csv"],
    ],
)  # fmt: skip
@pytest.mark.slow
def test_unwritable_standard_output_gives_a_one_line_error(redirection, arguments):
    result = run_with_redirection(redirection, *arguments)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("Could not write to standard output")
    assert "Traceback" not in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("redirection", "arguments", "expected_status"),
    [
        ("<&-", [], 2), ("<&-", ["check"], 2), ("<&-", ["study", GOAT_FILE], 0), ("0>/dev/null", ["check"], 2),
        ("0>/dev/null", ["study", GOAT_FILE], 2), ("2>&-", ["study", GOAT_FILE], 0), ("2>&-", ["check", "absent"], 2),
    ],
)  # fmt: skip
@pytest.mark.slow
def test_closed_input_or_error_stream_gives_no_traceback(redirection, arguments, expected_status):
    result = run_with_redirection(redirection, *arguments)
    assert result.returncode == expected_status
    assert "Traceback" not in result.stderr
