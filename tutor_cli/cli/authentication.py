"""PIN verification for the teacher's commands."""

import sys
import time

import typer

from tutor_cli.errors import TutorError


def authenticate_teacher(pin: str | None) -> bool:
    """Verify `pin`, prompting for it if it is None, and return whether a PIN is set.

    Raises `TutorError` if a PIN is set and `pin` is wrong or cannot be prompted for.
    """
    from tutor_cli.storage.pin import is_pin_set, verify_pin

    if not is_pin_set():
        return False
    if pin is None:
        if not sys.stdin.isatty():
            raise TutorError(
                "This needs the teacher's PIN: run it in a terminal, or give --pin or TUTOR_PIN."
            )
        pin = str(typer.prompt("Teacher's PIN", hide_input=True, err=True))
    verify_pin(pin, time.time())
    return True
