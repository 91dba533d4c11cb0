"""Conversion between stored UTC timestamps and the computer's time zone."""

from datetime import UTC, datetime


def get_timestamp() -> str:
    """Return the current time in UTC as ISO 8601."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def format_local_time(timestamp: str) -> str:
    """Return the ISO 8601 `timestamp` as YYYY-MM-DD HH:MM in the local time zone."""
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")


def format_local_date(timestamp: str) -> str:
    """Return the ISO 8601 `timestamp` as YYYY-MM-DD in the local time zone."""
    return datetime.fromisoformat(timestamp).astimezone().date().isoformat()
