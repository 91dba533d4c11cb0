"""`tutor pin`, `export`, `merge` and `delete`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tutor_cli.cli.authentication import authenticate_teacher
from tutor_cli.cli.options import Force, Pin, StudentName
from tutor_cli.errors import TutorError


def manage_pin(
    new: Annotated[str | None, typer.Argument(help="The new PIN. Leave it out to type it unseen.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Have no PIN.")] = False,
    pin: Pin = None,
) -> None:
    """Set the PIN that guards reports, review, export and deletion."""
    from tutor_cli.cli.output import print_output
    from tutor_cli.storage.pin import store_pin

    authenticate_teacher(pin)
    if new is None and not remove:
        new = _read_new_pin()
    store_pin(None if remove else new)
    print_output("There is now no PIN." if remove else "The PIN is set.")


def _read_new_pin() -> str:
    """Return a PIN from a hidden prompt, or from the first line of piped standard input."""
    if sys.stdin.isatty():
        return str(typer.prompt("New PIN", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline()


def run_export(
    file: Annotated[Path, typer.Argument(help="Where to write the results.")],
    student: StudentName = None,
    force: Force = False,
    pin: Pin = None,
) -> None:
    """Write one student's results, or this computer's, to a file for 'tutor merge'."""
    from tutor_cli.cli.output import print_error, print_output
    from tutor_cli.file_io import check_overwrite
    from tutor_cli.storage.results_transfer import export_results

    is_unlocked = authenticate_teacher(pin)
    check_overwrite(file, force)
    student_count, withheld_concerns = export_results(file, student, include_concerns=is_unlocked)
    if withheld_concerns:
        print_error(
            "This computer holds concerns, which are exported only behind a PIN: set one with 'tutor pin'."
        )
    noun = "student" if student_count == 1 else "students"
    print_output(f"Wrote the results of {student_count} {noun} to {file}.")


def run_merge(
    files: Annotated[list[Path], typer.Argument(help="Files from 'tutor export'.")], pin: Pin = None
) -> None:
    """Add exported results to this computer's."""
    from tutor_cli.cli.output import print_output
    from tutor_cli.storage.results_transfer import merge_results

    authenticate_teacher(pin)
    for file in files:
        student_count, turn_count = merge_results(file)
        print_output(f"Merged {file}. New students: {student_count}. New turns: {turn_count}.")


def run_delete(
    student: Annotated[str, typer.Argument(help="Their name, as the report shows it.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    pin: Pin = None,
) -> None:
    """Delete a student and all that they typed."""
    from tutor_cli.cli.output import print_output
    from tutor_cli.storage.students import delete_student
    from tutor_cli.text.sanitization import sanitize_line

    authenticate_teacher(pin)
    prompt = f"Delete all of {sanitize_line(student)}'s work? This cannot be undone."
    is_confirmed = yes or (sys.stdin.isatty() and typer.confirm(prompt))
    if not is_confirmed:
        raise TutorError("Nothing was deleted; --yes deletes without asking.")
    delete_student(student)
    print_output(f"Deleted {student}.")
