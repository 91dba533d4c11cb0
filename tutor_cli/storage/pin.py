"""The teacher's PIN, which controls access to reports on a shared login. It does not encrypt any data."""

import hashlib
import hmac
import secrets

from tutor_cli.errors import TutorError
from tutor_cli.storage.audit import AuditKind, log_event
from tutor_cli.storage.database import get_setting, open_transaction, set_setting

_PIN_SETTING = "pin"  # "SALT DIGEST"
_FAILURES_SETTING = "wrong pins"  # "COUNT UNIX_TIME"
_MIN_PIN_CHARACTERS = 4
_MAX_PIN_CHARACTERS = 64
_SALT_BYTES = 16
_PBKDF2_ITERATIONS = 100_000
_LOCKOUT_FAILURE_THRESHOLD = 5
_LOCKOUT_SECONDS = 60


def _hash_pin(pin: str, salt: str) -> str:
    password = pin.strip().encode(errors="replace")
    return hashlib.pbkdf2_hmac("sha256", password, salt.encode(), _PBKDF2_ITERATIONS).hex()


def is_pin_set() -> bool:
    """Return whether a PIN is stored."""
    with open_transaction(read_only=True) as db:
        return get_setting(db, _PIN_SETTING) is not None


def store_pin(pin: str | None) -> None:
    """Store a salted hash of `pin`, or remove the PIN if it is None, and log an audit event."""
    if pin is not None and not _MIN_PIN_CHARACTERS <= len(pin.strip()) <= _MAX_PIN_CHARACTERS:
        raise TutorError(f"A PIN needs from {_MIN_PIN_CHARACTERS} to {_MAX_PIN_CHARACTERS} characters.")
    salt = secrets.token_hex(_SALT_BYTES)
    with open_transaction() as db:
        if get_setting(db, _PIN_SETTING):
            log_event(db, AuditKind.PIN_CHANGED if pin else AuditKind.PIN_REMOVED)
        elif pin:
            log_event(db, AuditKind.PIN_SET)
        set_setting(db, _PIN_SETTING, f"{salt} {_hash_pin(pin, salt)}" if pin else None)


def verify_pin(pin: str, now: float) -> None:
    """Raise `TutorError` if `pin` is incorrect, or if a lockout is active at the Unix time `now`."""
    with open_transaction(read_only=True) as db:
        # The default matches no hexadecimal digest.
        salt, expected_digest = (get_setting(db, _PIN_SETTING) or "none none").split()
        failure_count, last_failure_time = map(int, (get_setting(db, _FAILURES_SETTING) or "0 0").split())
    if failure_count >= _LOCKOUT_FAILURE_THRESHOLD and 0 <= now - last_failure_time < _LOCKOUT_SECONDS:
        raise TutorError("There have been too many wrong PINs: wait a minute, then try again.")
    is_correct = hmac.compare_digest(_hash_pin(pin, salt), expected_digest)
    if failure_count or not is_correct:
        with open_transaction() as db:
            set_setting(db, _FAILURES_SETTING, None if is_correct else f"{failure_count + 1} {int(now)}")
    if not is_correct:
        raise TutorError("That is not the teacher's PIN.")
