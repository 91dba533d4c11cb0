"""Queries of a student's checkups."""

from tutor_cli.domain.enums import ActivityType
from tutor_cli.domain.turn import Turn
from tutor_cli.storage.attempts import load_turns
from tutor_cli.storage.database import open_transaction


def load_latest_checkup_turns(student_id: str) -> list[Turn]:
    """Return the turns of the latest finished checkup of `student_id`, or an empty list if there is none."""
    query = (
        "SELECT id FROM attempts JOIN turns ON turns.attempt = attempts.id "
        "WHERE student = ? AND activity = ? AND move = 'finish' ORDER BY at DESC, attempts.rowid DESC"
    )
    with open_transaction(read_only=True) as db:
        row = db.execute(query, (student_id, ActivityType.CHECKUP)).fetchone()
        return load_turns(db, row[0]) if row else []
