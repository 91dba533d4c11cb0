"""`tutor study`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tutor_cli.cli.authentication import authenticate_teacher
from tutor_cli.cli.options import Activity, Device, Json, KeyFile, PassageFile, Pin, Plain, StudentName
from tutor_cli.cli.streams import is_interactive
from tutor_cli.errors import TutorError

if TYPE_CHECKING:
    from tutor_cli.domain.lesson import Lesson
    from tutor_cli.services.session_factory import SessionOptions


def study_lesson(
    lesson: Annotated[str, typer.Argument(help="A lesson's name, or a file.")],
    plain: Plain = False,
    json: Json = False,
    activity: Activity = "questions",
    student: StudentName = None,
    seed: Annotated[
        int, typer.Option("--seed", help="The same seed and lines give the same conversation.")
    ] = 0,
    save: Annotated[Path | None, typer.Option("--save", metavar="FILE", help="Save a transcript.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again, instead of resuming.")] = False,
    passage: PassageFile = None,
    key: KeyFile = None,
    pin: Pin = None,
    device: Device = "auto",
) -> None:
    """Study one lesson."""
    from tutor_cli.dialogue.manager import check_activity
    from tutor_cli.lesson_io.library import STANDARD_INPUT, load_lesson
    from tutor_cli.lesson_io.loader import CompanionFiles
    from tutor_cli.services.lesson_files import resolve_lesson_path
    from tutor_cli.services.session_factory import SessionOptions

    if lesson == STANDARD_INPUT:
        raise TutorError("Standard input is for the student's lines: name a lesson or a file.")
    notes: list[str] = []
    loaded_lesson = load_lesson(lesson, notes.append, CompanionFiles(passage, key))
    check_activity(activity, loaded_lesson)
    options = SessionOptions(
        student=student,
        activity=activity,
        seed=seed,
        fresh=fresh,
        save=save,
        lesson_path=None if passage or key else resolve_lesson_path(lesson),
        authorize_export=partial(_authorize_export, pin),
    )
    run_session(loaded_lesson, options, device, notes, plain=plain, json=json)


def _authorize_export(pin: str | None) -> None:
    """Verify `pin` without prompting, since standard input is reserved for utterances."""
    from tutor_cli.storage.pin import is_pin_set

    if pin is None and is_pin_set():
        raise TutorError(
            "Saving a student's earlier answers needs the teacher's PIN: give --pin, or --fresh."
        )
    authenticate_teacher(pin)


def run_session(
    lesson: Lesson, options: SessionOptions, device: str, notes: list[str], *, plain: bool, json: bool
) -> None:
    """Run a session on `lesson` in the front end that `plain`, `json` and the terminal select.

    `notes` are import warnings, which are displayed first.
    """
    from dataclasses import replace

    from tutor_cli.cli.frontends import read_input_lines, run_json_frontend, run_plain_frontend
    from tutor_cli.cli.output import print_error
    from tutor_cli.domain.enums import TurnType
    from tutor_cli.services.model_setup import load_backends
    from tutor_cli.services.session_factory import start_session
    from tutor_cli.storage.students import PRIVACY_NOTICE

    if plain and json:
        raise TutorError("Choose either --plain or --json.")
    if not (plain or json) and is_interactive():
        from tutor_cli.cli.full_screen import run_tutor_app

        run_tutor_app(device, options, lesson, notes=notes)
        return
    for note in notes:
        print_error(note)
    if plain and options.student is None and is_interactive():
        student_name = next(read_input_lines(f"{PRIVACY_NOTICE}\nWhat is your name? "), "")
        options = replace(options, student=student_name)
    with start_session(lesson, options, load_backends(device, print_error)) as session:
        if json:
            turns = run_json_frontend(session, read_input_lines())
        else:
            prompt = "You: " if is_interactive() else ""
            turns = run_plain_frontend(session, read_input_lines(prompt), echo=not is_interactive())
        for turn in turns:
            if turn.type == TurnType.END and not json:
                break
