"""`tutor chat`."""

from typing import Annotated, Literal

import typer

from tutor_cli.cli.authentication import authenticate_teacher
from tutor_cli.cli.options import Pin


def manage_chat(
    state: Annotated[Literal["on", "off"] | None, typer.Argument(help="The new setting.")] = None,
    pin: Pin = None,
) -> None:
    """Show or set whether the tutor chats between questions."""
    from tutor_cli.cli.output import print_output
    from tutor_cli.storage.chat_setting import is_chat_enabled, set_chat_enabled

    if state is not None:
        authenticate_teacher(pin)
        set_chat_enabled(is_enabled=state == "on")
    print_output("Chat is on." if is_chat_enabled() else "Chat is off.")
