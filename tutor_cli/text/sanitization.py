"""Sanitization of text for display. For text that is compared, see `normalization`."""

import html
import re
import unicodedata

_ESCAPE_SEQUENCE = re.compile(
    r"""
      \x1b \[ [0-?]* [ -/]* [@-~]                # control sequence (CSI)
    | \x1b \] [^\x07\x1b]* (?: \x07 | \x1b \\ )  # operating system command (OSC)
    """,
    re.VERBOSE,
)
# Control characters, lone surrogates, zero-width and bidirectional marks. Joiners are kept for emoji.
_INVISIBLE_CHARACTER = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_HTML_TAG = re.compile(
    r"</?(?:a|b|i|u|p|br|em|strong|span|div|font|sub|sup|mark)\b[^<>]{0,200}>", re.IGNORECASE
)


def _remove_invisible_text(text: str) -> str:
    return _INVISIBLE_CHARACTER.sub("", _ESCAPE_SEQUENCE.sub("", text))


def strip_control_codes(text: str) -> str:
    """Return `text` without escape sequences and control characters, except tabs and newlines."""
    return re.sub("[\r\x0b\x0c]", " ", _remove_invisible_text(text))


def sanitize_line(text: str) -> str:
    """Return `text` as one line in NFC form, without escape sequences and control characters."""
    return unicodedata.normalize("NFC", " ".join(_remove_invisible_text(text).split()))


def strip_markup(text: str) -> str:
    """Return `text` without HTML formatting tags, and with character references decoded."""
    return html.unescape(_HTML_TAG.sub("", text))
