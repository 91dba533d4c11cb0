"""Decoding of the symbol fonts, whose character codes are not Unicode."""

import re

from tutor_cli.lesson_io.importers.spans import BULLET

_PRIVATE_USE_OFFSET = 0xF000
_WINGDINGS = {
    **dict.fromkeys((0x6F, 0x70, 0x71, 0x72, 0xA8), "☐"),
    **dict.fromkeys((0xA1, 0xA2, 0x6D), "○"),
    **dict.fromkeys((0xDF, 0xE7, 0xEF), "←"),
    **dict.fromkeys((0xE0, 0xE8, 0xF0), "→"),
    **dict.fromkeys((0x78, 0xFD), "☒"),
    0xFB: "✗",
    0xFC: "✓",
    0xFE: "☑",
}
_DINGBAT_FONTS = {
    "wingdings": _WINGDINGS,
    "wingdings2": {0x4F: "✗", 0x50: "✓", 0x51: "☒", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0x2A: "☐", 0xA3: "☐"},
    "wingdings3": {},
    "webdings": {0x61: "✓", 0x63: "☐", 0x72: "✗"},
    "zapfdingbats": {0x33: "✓", 0x34: "✓", 0x37: "✗", 0x38: "✗", 0x6F: "☐", 0x71: "☐"},
}
_SYMBOL = {
    **dict(zip(b"abcdefghijklmnopqrstuvwxyz", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
    **dict(zip(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **dict(zip(b"\xa3\xac\xae\xb0\xb1\xb3\xb4\xb8\xb9\xbb\xbe\xd6", "≤←→°±≥×÷≠≈—√", strict=True)),
}
_FONT_PATTERN = re.compile(r"wingdings[23]?|webdings|zapfdingbats|(?<![a-z])symbol")


def decode_symbols(text: str, font_name: str) -> str:
    """Return `text` as the font `font_name` displays it. An unknown ornament becomes a bullet."""
    match = _FONT_PATTERN.search(font_name.lower().replace(" ", ""))
    if not match:
        return text
    return "".join(_decode_character(character, match[0]) for character in text)


def _decode_character(character: str, font_name: str) -> str:
    is_private = ord(character) >> 8 == _PRIVATE_USE_OFFSET >> 8
    code = ord(character) - _PRIVATE_USE_OFFSET if is_private else ord(character)
    if code > 0xFF or chr(code).isspace():
        return chr(code)
    if font_name in _DINGBAT_FONTS:
        return _DINGBAT_FONTS[font_name].get(code, BULLET)
    if not is_private:
        return character
    return _SYMBOL.get(code, chr(code) if code < ord("A") else BULLET)
