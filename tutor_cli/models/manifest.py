"""The pinned base weights of each model, and the fingerprints and directories of its builds."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from tutor_cli.paths import get_models_directory, get_resource_path

# Increment this whenever the graphs change, so that files built by an earlier release are rebuilt.
GRAPH_VERSION = 5

_FINGERPRINT_LENGTH = 12  # hexadecimal digits


@dataclass(frozen=True)
class ModelFile:
    """A file in a base model's repository."""

    name: str
    size: int  # bytes
    sha256: str


@dataclass(frozen=True)
class ModelSpec:
    """The inputs from which one model is built."""

    role: str
    repository: str
    revision: str
    adapter: Path | None
    calibration_path: Path  # the RMS of each linear layer's input channels, for quantization
    files: tuple[ModelFile, ...]

    @cached_property
    def fingerprint(self) -> str:
        """Return a hash of everything that determines the built files."""
        parts = [
            str(GRAPH_VERSION),
            compute_sha256(self.calibration_path),
            *(file.sha256 for file in self.files),
        ]
        if self.adapter:
            parts.append(compute_sha256(self.adapter))
        return _compute_fingerprint(parts)

    @property
    def directory(self) -> Path:
        """Return the build directory. Its name contains the fingerprint, so a stale build is never loaded."""
        return get_models_directory() / f"{self.role}-{self.fingerprint}"

    def list_builds(self) -> list[Path]:
        """Return this model's build directories, whatever their fingerprints."""
        return sorted(get_models_directory().glob(f"{self.role}-{'[0-9a-f]' * _FINGERPRINT_LENGTH}"))


@cache
def load_model_specs() -> dict[str, ModelSpec]:
    """Return the entries of manifest.json by role."""
    resource_directory = get_resource_path("exported_models")
    return {
        role: ModelSpec(
            role,
            entry["repository"],
            entry["revision"],
            resource_directory / entry["adapter"] if entry["adapter"] else None,
            resource_directory / "sizes" / f"{role}.safetensors",
            tuple(ModelFile(name, **file) for name, file in entry["files"].items()),
        )
        for role, entry in json.loads((resource_directory / "manifest.json").read_bytes()).items()
    }


def get_models_fingerprint() -> str:
    """Return the combined fingerprint of all models."""
    return _compute_fingerprint([spec.fingerprint for spec in load_model_specs().values()])


def are_models_installed() -> bool:
    return all(spec.directory.is_dir() for spec in load_model_specs().values())


def are_models_outdated() -> bool:
    """Return whether every model has a build, but at least one lacks the current fingerprint."""
    return not are_models_installed() and all(spec.list_builds() for spec in load_model_specs().values())


def get_download_bytes() -> int:
    """Return the total size of all base model files."""
    return sum(file.size for spec in load_model_specs().values() for file in spec.files)


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _compute_fingerprint(parts: list[str]) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:_FINGERPRINT_LENGTH]
