"""`tutor` without a command, and the options that precede a command."""

import logging
import sys
from typing import Annotated

import typer

from tutor_cli.cli.options import Device, StudentName
from tutor_cli.cli.streams import is_interactive
from tutor_cli.errors import TutorError

logger = logging.getLogger(__name__)


def run_root_command(
    context: typer.Context,
    student: StudentName = None,
    device: Device = "auto",
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Log debug messages. Put it before the command.")
    ] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """An offline reading tutor. With no command, it opens the lesson picker."""
    command = context.invoked_subcommand
    if version:
        print(f"tutor {_get_version()}")
        raise typer.Exit
    if verbose:
        from tutor_cli.cli.debug_log import enable_debug_log

        enable_debug_log()
        # The arguments are not logged: they can include a student's name or the PIN.
        logger.info(
            "tutor %s, Python %s on %s, command=%s",
            _get_version(),
            sys.version.split()[0],
            sys.platform,
            command,
        )
    if command is None:
        _open_lesson_picker(student, device)
    elif student is not None or device != "auto":
        raise TutorError(f"Put the options after the command: tutor {command} --option.")


def _get_version() -> str:
    from importlib import metadata

    return metadata.version("tutor-cli")


def _open_lesson_picker(student_name: str | None, device: str) -> None:
    if not is_interactive():
        raise TutorError(
            "The lesson picker needs a terminal: try 'tutor lessons' and 'tutor study LESSON --plain'."
        )
    from tutor_cli.cli.full_screen import run_tutor_app
    from tutor_cli.services.session_factory import SessionOptions

    run_tutor_app(device, SessionOptions(student_name))
