"""The append-only audit log of concern and PIN events. No command removes an event."""

import sqlite3
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from tutor_cli.timestamps import get_timestamp


class AuditKind(StrEnum):
    """The type of an audit event. The values are stored, and so must not change."""

    RAISED = "raised"
    READ = "read"
    EXPORTED = "exported"
    DELETED = "deleted"
    PIN_SET = "PIN set"
    PIN_CHANGED = "PIN changed"
    PIN_REMOVED = "PIN removed"


@dataclass(frozen=True)
class AuditEvent:
    """One entry of the audit log. The field names are part of the results format."""

    id: str
    kind: AuditKind
    concern: str  # a digest; empty for a PIN event
    at: str  # empty for RAISED, whose time would identify the student


def log_event(db: sqlite3.Connection, kind: AuditKind, concern_ids: Iterable[str] = ("",)) -> None:
    """Append one event of `kind` for each of `concern_ids`."""
    timestamp = get_timestamp()
    events = [AuditEvent(str(uuid.uuid4()), kind, concern_id, timestamp) for concern_id in concern_ids]
    insert_events(db, events)


def insert_events(db: sqlite3.Connection, events: Iterable[AuditEvent]) -> None:
    """Insert the items of `events` whose ids are not yet stored."""
    rows = [(event.id, event.kind, event.concern, event.at) for event in events]
    db.executemany("INSERT OR IGNORE INTO audit_events VALUES (?, ?, ?, ?)", rows)


def list_events(db: sqlite3.Connection) -> list[AuditEvent]:
    """Return all audit events in insertion order."""
    rows = db.execute("SELECT id, kind, concern, at FROM audit_events ORDER BY rowid")
    return [
        AuditEvent(event_id, AuditKind(kind), concern_id, timestamp)
        for event_id, kind, concern_id, timestamp in rows
    ]
