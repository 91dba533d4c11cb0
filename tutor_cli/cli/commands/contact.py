"""`tutor contact`."""

from typing import Annotated

import typer

from tutor_cli.cli.authentication import authenticate_teacher
from tutor_cli.cli.options import Pin


def manage_contact(
    text: Annotated[
        str | None, typer.Argument(help="Whom to talk to, and where. An empty text removes it.")
    ] = None,
    pin: Pin = None,
) -> None:
    """Show or set the school's contact for a child who says that they are unsafe."""
    from tutor_cli.cli.output import print_output
    from tutor_cli.storage.contact import read_contact, write_contact

    if text is not None:
        authenticate_teacher(pin)
        write_contact(text)
    print_output(read_contact() or "No contact is set.")
