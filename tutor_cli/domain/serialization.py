"""JSON serialization of domain values. Defaults are omitted, so each default is part of the stored format."""

from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import TypeAdapter

_get_type_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(value: object) -> str:
    """Return `value` as JSON, without the fields that have their default value."""
    return _get_type_adapter(type(value)).dump_json(value, exclude_defaults=True).decode()


def from_json[T](value_type: type[T], text: str) -> T:
    """Return the instance of `value_type` that the JSON `text` encodes. Raise ValueError if it is invalid."""
    value: T = _get_type_adapter(value_type).validate_json(text)
    return value
