"""Storage of the school's safeguarding contact, which the response to a concern includes."""

from pathlib import Path

from tutor_cli.errors import TutorError
from tutor_cli.file_io import read_text, write_text
from tutor_cli.paths import get_data_directory
from tutor_cli.text.sanitization import sanitize_line

MAX_CONTACT_CHARACTERS = 300


def _get_contact_path() -> Path:
    return get_data_directory() / "contact.txt"


def read_contact() -> str:
    """Return the sanitized contact, or an empty string if none is set."""
    path = _get_contact_path()
    if not path.is_file():
        return ""
    return sanitize_line(read_text(path, may_be_empty=True))[:MAX_CONTACT_CHARACTERS]


def write_contact(text: str) -> None:
    """Store `text` as the contact. Raise `TutorError` if it exceeds `MAX_CONTACT_CHARACTERS`."""
    if len(text) > MAX_CONTACT_CHARACTERS:
        raise TutorError(f"The contact can have at most {MAX_CONTACT_CHARACTERS} characters.")
    write_text(_get_contact_path(), sanitize_line(text), create_parents=True)
