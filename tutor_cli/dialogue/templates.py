"""Rendering of the response templates in `templates.toml`, and string formatting for responses."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

TEMPLATES_PATH = Path(__file__).with_name("templates.toml")


@cache
def _load_templates() -> dict[str, Any]:
    """Return the parsed contents of `TEMPLATES_PATH`."""
    return tomllib.loads(TEMPLATES_PATH.read_text(encoding="utf-8"))


def get_templates(key: str) -> list[str]:
    """Return the template variants under the dotted `key`, such as "verdict.correct"."""
    node: Any = _load_templates()
    for segment in key.split("."):
        node = node[segment]
    return list(node)


@dataclass(frozen=True)
class TemplateRenderer:
    """A callable that renders one variant of a template.

    Bind an instance to the name `render` or `_render`, and write each key in the call itself:
    tests/test_templates.py finds the keys by static analysis of those calls.

    Attributes:
        variant_index: The index of the variant to render, modulo the number of variants.
    """

    variant_index: int

    def __call__(self, key: str, /, **values: object) -> str:
        """Return the template `key` with `values` substituted for its placeholders."""
        variants = get_templates(key)
        return variants[self.variant_index % len(variants)].format(**values)


def join_sentences(*sentences: str | None) -> str:
    """Return the non-empty `sentences`, separated by spaces."""
    return " ".join(filter(None, sentences))


def format_list(items: Sequence[object], conjunction: str = "and") -> str:
    """Return the non-empty sequence `items` as "a, b and c", with `conjunction` before the last item."""
    *leading_items, last_item = map(str, items)
    if not leading_items:
        return last_item
    return f"{', '.join(leading_items)} {conjunction} {last_item}"


def format_quoted_list(items: Sequence[str]) -> str:
    """Return the result of `format_list` with each of `items` in quotation marks."""
    return format_list([f"“{item}”" for item in items])


def ensure_final_punctuation(text: str) -> str:
    """Return `text`, with a full stop appended unless it already has sentence-final punctuation."""
    if text.rstrip("\"'”’)").endswith((".", "?", "!")):
        return text
    return f"{text}."
