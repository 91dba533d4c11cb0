"""Storage of the teacher's setting that enables chat between questions."""

from tutor_cli.storage.database import get_setting, open_transaction, set_setting

_SETTING_NAME = "chat"
_DISABLED_VALUE = "off"


def is_chat_enabled() -> bool:
    """Return whether chat is enabled, which is the default."""
    with open_transaction(read_only=True) as db:
        return get_setting(db, _SETTING_NAME) != _DISABLED_VALUE


def set_chat_enabled(*, is_enabled: bool) -> None:
    """Store `is_enabled` for every lesson that is opened afterwards."""
    with open_transaction() as db:
        set_setting(db, _SETTING_NAME, None if is_enabled else _DISABLED_VALUE)
