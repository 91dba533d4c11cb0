"""Prompts for a student's name and self-rating."""

from typing import Any

from textual.app import App

from tutor_cli.storage.students import (
    MAX_NAME_CHARACTERS,
    PRIVACY_NOTICE,
    get_or_create_student,
    list_student_names,
    save_self_rating,
)
from tutor_cli.tui.screens.dialogs import ChoiceDialog
from tutor_cli.tui.screens.name_dialog import NameDialog

# The labels of the self-ratings 1 to 4.
_RATING_LABELS = (
    "Reading is hard for me",
    "Reading is sometimes hard",
    "I am a good reader",
    "I am a very good reader",
)


async def prompt_for_name(app: App[Any]) -> str | None:
    """Return the student's name, or None if the dialog is cancelled."""
    known_names = list_student_names()
    message = PRIVACY_NOTICE
    while result := await app.push_screen_wait(NameDialog(message, known_names)):
        name, is_selected = result
        if len(name) > MAX_NAME_CHARACTERS:
            message = f"Type your first name, then press Enter. {PRIVACY_NOTICE}"
            continue
        if is_selected or name.casefold() not in map(str.casefold, known_names):
            return name
        confirmation = ChoiceDialog(
            f"{name} has read here before",
            "Is that you? Choose with ↓, then press Enter.",
            ("Yes", "No"),
            highlighted_index=None,
        )
        if await app.push_screen_wait(confirmation) == 0:
            return name
        message = "Then add the first letter of your family name, so that your work stays yours."
    return None


async def prompt_for_rating(app: App[Any], name: str) -> None:
    """Prompt the student called `name` for a self-rating and save it, unless one is already stored."""
    student = get_or_create_student(name)
    if student.reader is not None:
        return
    dialog = ChoiceDialog(
        "How good a reader do you think you are?", "There is no wrong answer.", _RATING_LABELS
    )
    selected_index = await app.push_screen_wait(dialog)
    if selected_index is not None:
        save_self_rating(student, selected_index + 1)
