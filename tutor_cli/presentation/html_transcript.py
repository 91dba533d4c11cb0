"""Export of a student's conversation as a transcript or as printable HTML."""

from collections.abc import Collection
from html import escape
from pathlib import Path

from tutor_cli.domain.enums import Move
from tutor_cli.domain.lesson import get_option_letter
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.file_io import write_text
from tutor_cli.services.report import select_attempt
from tutor_cli.storage.attempts import load_attempt
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.transcript import write_transcript
from tutor_cli.timestamps import format_local_date

_HTML_SUFFIXES = (".html", ".htm")
_STYLESHEET = (
    "body{font:12pt/1.5 serif;max-width:42em;margin:2em auto}p{white-space:pre-line}.student{margin-left:3em}"
)


def save_conversation(student_label: str, series_ids: Collection[str] | None, path: Path) -> None:
    """Write a student's latest conversation to `path`: HTML for an HTML suffix, otherwise a transcript."""
    with open_transaction(read_only=True) as db:
        attempt, turns = load_attempt(db, select_attempt(db, student_label, series_ids))
    if path.suffix.lower() in _HTML_SUFFIXES:
        write_text(path, _render_document(student_label, attempt, turns))
    else:
        write_transcript(path, attempt, turns)


def _render_document(student_label: str, attempt: Attempt, turns: list[Turn]) -> str:
    """Return an HTML document that contains the passage of `attempt`, followed by `turns`."""
    title = escape(f"{student_label}: {attempt.lesson.title}")
    elements = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLESHEET}</style>',
        f"<h1>{title}</h1><p>{format_local_date(attempt.started)}</p>",
        *(f"<p dir=auto>{escape(paragraph)}</p>" for paragraph in attempt.lesson.paragraphs),
        "<hr>",
    ]
    for turn in turns:
        if turn.line is not None:
            verdict = f" <i>({turn.verdict})</i>" if turn.verdict else ""
            elements.append(
                f"<p class=student><b>{escape(student_label)}:</b> <bdi>{escape(turn.line)}</bdi>{verdict}</p>"
            )
        elements.append(_render_response(turn))
    return "\n".join([*elements, "</html>\n"])


def _render_response(turn: Turn) -> str:
    """Return the tutor's response in `turn` as an HTML paragraph, with the options of a new question."""
    lines = [turn.text]
    if turn.move == Move.ASK:
        lines += [f"{get_option_letter(index)}. {option}" for index, option in enumerate(turn.options)]
    text = "\n".join(lines)
    return f"<p><b>Tutor:</b> {escape(text)}</p>"
