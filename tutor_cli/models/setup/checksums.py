"""Checksums of a built model's files, which detect corruption before the model is loaded."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import xxhash

from tutor_cli.models.manifest import compute_sha256

RECEIPT_FILE_NAME = "receipt.json"
BUILT_FILE_NAMES = ("cpu.onnx", "cuda.onnx", "weights.data", "tokenizer.json")


def write_receipt(directory: Path, sources: Mapping[str, Path]) -> None:
    """Atomically write the checksums of the files in `directory`, and the paths of their `sources`."""
    receipt = {
        "built": {name: compute_sha256(directory / name) for name in BUILT_FILE_NAMES},
        "xxh3": {name: _compute_xxh3(directory / name) for name in BUILT_FILE_NAMES},
        "from": {name: str(path.absolute()) for name, path in sources.items()},
    }
    temporary_path = directory / f"{RECEIPT_FILE_NAME}.new"
    temporary_path.write_text(json.dumps(receipt), encoding="utf-8")
    temporary_path.replace(directory / RECEIPT_FILE_NAME)


def read_receipt(directory: Path, section: str) -> dict[str, str]:
    """Return `section` of the receipt in `directory`, or an empty dictionary if it cannot be read."""
    try:
        return dict(json.loads((directory / RECEIPT_FILE_NAME).read_bytes())[section])
    except OSError, ValueError, KeyError, TypeError:
        return {}


def verify_model_files(directory: Path) -> bool:
    """Return whether every byte of the built files matches the receipt. Timestamps are not consulted."""
    try:
        if expected := read_receipt(directory, "xxh3"):
            return all(_compute_xxh3(directory / name) == expected.get(name) for name in BUILT_FILE_NAMES)
        return _verify_sha256_and_add_xxh3(directory)
    except OSError:
        return False


def _verify_sha256_and_add_xxh3(directory: Path) -> bool:
    """Verify a receipt that has only SHA-256 digests, then add the faster checksums to it."""
    expected = read_receipt(directory, "built")
    if not expected or any(
        compute_sha256(directory / name) != expected.get(name) for name in BUILT_FILE_NAMES
    ):
        return False
    with suppress(OSError):  # the models may be shared, and read-only
        write_receipt(directory, {name: Path(path) for name, path in read_receipt(directory, "from").items()})
    return True


def _compute_xxh3(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
