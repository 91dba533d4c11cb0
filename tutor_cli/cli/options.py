"""Options and exit codes that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from tutor_cli.errors import TutorError

CHECK_FAILED_EXIT_CODE = 1
ERROR_EXIT_CODE = 2

Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option("--device", help="Where the models run.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
StudentName = Annotated[str | None, typer.Option("--student", metavar="NAME", help="Whose work this is.")]
Activity = Annotated[
    str,
    typer.Option("--activity", metavar="NAME", help="questions, explain, checkup, brainstorm or roleplay."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that is already there.")]
Plain = Annotated[bool, typer.Option("--plain", help="Line by line, for screen readers and pipes.")]
LessonName = Annotated[
    str | None, typer.Option("--lesson", metavar="LESSON", help="A lesson's name, title or file.")
]
Pin = Annotated[
    str | None,
    typer.Option(
        "--pin", envvar="TUTOR_PIN", metavar="PIN", help="The teacher's PIN, if not typed when asked."
    ),
]
PassageFile = Annotated[
    Path | None, typer.Option("--passage", metavar="FILE", help="A second file that holds the passage.")
]
KeyFile = Annotated[
    Path | None, typer.Option("--key", metavar="FILE", help="A second file that holds the answers.")
]


def resolve_input_name(name: str | None) -> str:
    """Return `name`, or "-" for piped standard input if `name` is None."""
    if name is None and sys.stdin.isatty():
        raise TutorError("Name a file, or pipe its text in.")
    return name or "-"
