"""`tutor replay` and `tutor demo`."""

from pathlib import Path
from typing import Annotated

import typer

from tutor_cli.cli.options import CHECK_FAILED_EXIT_CODE, Activity, Device, Json
from tutor_cli.cli.streams import is_interactive
from tutor_cli.errors import TutorError


def run_replay(
    file: Annotated[
        Path, typer.Argument(help="A saved transcript, or a text file with one line for each turn.")
    ],
    json: Json = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if a verdict, type or question differs.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Play it in the full-screen app.")] = False,
    lesson: Annotated[
        str | None, typer.Option("--lesson", metavar="LESSON", help="The lesson to run it on.")
    ] = None,
    activity: Activity = "questions",
    device: Device = "auto",
) -> None:
    """Run a student's saved lines through today's tutor. Nothing is stored."""
    from tutor_cli.cli.frontends import run_json_frontend, run_plain_frontend
    from tutor_cli.cli.output import print_error
    from tutor_cli.lesson_io.library import load_lesson
    from tutor_cli.services.model_setup import load_backends
    from tutor_cli.services.replay import read_script

    if watch and (json or check):
        raise TutorError("--watch cannot be used with --json or --check.")
    script = read_script(file, load_lesson(lesson, print_error) if lesson else None, activity)
    if check and not script.saved_turns:
        raise TutorError(f"{file} holds no saved turns to check against: save one with 'tutor study --save'.")
    if watch and is_interactive():
        from tutor_cli.cli.full_screen import run_tutor_app

        run_tutor_app(device, script=script)
        return
    backends = load_backends(device, print_error)
    with script.create_session(backends) as session:
        if json:
            turns = list(run_json_frontend(session, script.utterances))
        else:
            turns = list(run_plain_frontend(session, script.utterances, echo=True))
    if check and (differences := list(script.find_differences(turns))):
        for difference in differences:
            print_error(difference)
        if script.attempt.models != backends.fingerprint:
            print_error("The transcript was made with other models than these.")
        raise typer.Exit(CHECK_FAILED_EXIT_CODE)


def run_demo(device: Device = "auto") -> None:
    """Watch a lesson play itself."""
    from tutor_cli.paths import get_resource_path

    run_replay(get_resource_path("assets/demo.jsonl"), watch=True, device=device)
