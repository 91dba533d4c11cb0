"""Access to the unmodified files of the pretrained base models."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tokenizers import Tokenizer

from tutor_cli.models.manifest import load_model_specs
from tutor_cli.models.session import encode_text
from tutor_cli.models.setup.sources import download_from_hub, find_in_cache

type TextEncoder = Callable[[str], list[int]]


def get_base_file(role: str, file_name: str) -> Path:
    """Return the path of `file_name` in the base model for `role`, downloading it if it is not cached."""
    spec = load_model_specs()[role]
    file = next(file for file in spec.files if file.name == file_name)
    return find_in_cache(spec, file) or download_from_hub(spec, file, lambda _: None)


def load_tokenizer(role: str) -> TextEncoder:
    """Return a function that encodes text as the token ids of the model for `role`."""
    return partial(encode_text, Tokenizer.from_file(get_base_file(role, "tokenizer.json")).compile())
