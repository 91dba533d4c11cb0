"""Conversion of an equation in Office Math or MathML to linear text, such as "1/2" or "x^2"."""

import re
from collections.abc import Mapping

from tutor_cli.lesson_io.importers.xml_tree import Element, get_attribute, get_name

# The format of each structure's operands, in document order.
_TEMPLATES: Mapping[tuple[str, int], str] = {
    ("f", 2): "{}/{}",
    ("mfrac", 2): "{}/{}",
    ("sSup", 2): "{}^{}",
    ("msup", 2): "{}^{}",
    ("sSub", 2): "{}_{}",
    ("msub", 2): "{}_{}",
    ("sSubSup", 3): "{}_{}^{}",
    ("msubsup", 3): "{}_{}^{}",
    ("rad", 1): "√{}",
    ("rad", 2): "{1}^(1/{0})",
    ("mroot", 2): "{}^(1/{})",
}
_TOKEN_NAMES = frozenset({"t", "mi", "mn", "mo", "mtext", "ms"})
_IGNORED_NAMES = frozenset({"annotation", "annotation-xml", "mphantom", "del", "moveFrom"})


def format_equation(element: Element) -> str:
    """Return the linear form of `element`, which is an equation or a part of one."""
    name = get_name(element)
    if name in _TOKEN_NAMES:
        return str(element.text or "")
    if name in _IGNORED_NAMES:
        return ""
    operands = [text for child in element if (text := format_equation(child))]
    if template := _TEMPLATES.get((name, len(operands))):
        text = template.format(*map(_bracket_operand, operands))
        return f" {text}" if name in ("f", "mfrac") else text  # the space separates a mixed number
    if name == "msqrt":
        return f"√{_bracket_operand(''.join(operands))}"
    if name in ("d", "mfenced"):
        opening = get_attribute(element.find("{*}dPr/{*}begChr"), "val") or element.get("open", "(")
        closing = get_attribute(element.find("{*}dPr/{*}endChr"), "val") or element.get("close", ")")
        return f"{opening}{', '.join(operands)}{closing}"
    if name == "nary":
        return (get_attribute(element.find("{*}naryPr/{*}chr"), "val") or "∫") + " ".join(operands)
    return "".join(operands)


def _bracket_operand(text: str) -> str:
    text = text.strip()
    return text if re.fullmatch(r"[\d.]+|[^\W\d]+|\([^()]*\)", text) else f"({text})"
