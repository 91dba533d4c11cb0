"""The dark and light themes."""

import os
from typing import Any

from textual.app import App
from textual.theme import Theme

DARK_THEME = Theme(
    "night", primary="#7fb2d9", secondary="#8fbfa8", accent="#e3b866", success="#8fc79a", warning="#e3b866",
    error="#e09a8c", foreground="#e4e2dc", background="#1c2027", surface="#242a33", panel="#2e3641", dark=True,
)  # fmt: skip
LIGHT_THEME = Theme(
    "paper", primary="#2a5d8a", secondary="#2f6f58", accent="#8a5a00", success="#22693a", warning="#8a5a00",
    error="#a23b2a", foreground="#26282b", background="#faf7f0", surface="#f0ebdf", panel="#e2dbca", dark=False,
)  # fmt: skip
# COLORFGBG ends with the ANSI colour number of the background; 7 and 15 are white.
_LIGHT_BACKGROUND_SUFFIXES = (";7", ";15")


def is_color_disabled() -> bool:
    """Return whether NO_COLOR is set. Textual then emits shades of grey, unless `ansi_color` is true."""
    return bool(os.environ.get("NO_COLOR"))


def apply_theme(app: App[Any]) -> None:
    """Register both themes with `app`, and select the one that matches the terminal's background."""
    for theme in (DARK_THEME, LIGHT_THEME):
        app.register_theme(theme)
    has_light_background = os.environ.get("COLORFGBG", "").endswith(_LIGHT_BACKGROUND_SUFFIXES)
    app.theme = LIGHT_THEME.name if has_light_background else DARK_THEME.name
