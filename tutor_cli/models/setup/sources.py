"""Retrieval of a checksum-verified base model file from a directory, the hub's cache or the hub."""

from collections.abc import Callable
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants

from tutor_cli.errors import ModelError
from tutor_cli.models.manifest import ModelFile, ModelSpec, compute_sha256
from tutor_cli.models.setup.download import RemoteFile, download_file
from tutor_cli.models.setup.download_errors import DownloadError


def find_in_directory(spec: ModelSpec, file: ModelFile, directory: Path) -> Path:
    """Return a verified copy of `file` at any depth under `directory`, or raise `ModelError`."""
    for path in sorted(directory.rglob(file.name)):
        if verify_checksum(path, file):
            return path
    raise ModelError(
        f"{directory} has no intact {file.name} of {spec.repository} at revision {spec.revision}."
    )


def find_in_cache(spec: ModelSpec, file: ModelFile) -> Path | None:
    """Return a verified copy of `file` in the hub's cache, or None."""
    cached_path = hub.try_to_load_from_cache(spec.repository, file.name, revision=spec.revision)
    return (
        Path(cached_path)
        if isinstance(cached_path, str) and verify_checksum(Path(cached_path), file)
        else None
    )


def download_from_hub(
    spec: ModelSpec,
    file: ModelFile,
    on_progress: Callable[[int], None],
    on_retry: Callable[[float], None] = lambda _: None,
) -> Path:
    """Download `file` into the hub's cache, in its documented layout without symbolic links.

    `hf_hub_download` is not used: it cannot resume across processes, and its Xet progress is not monotonic.
    """
    repository_directory = Path(constants.HF_HUB_CACHE) / f"models--{spec.repository.replace('/', '--')}"
    output_path = repository_directory / "snapshots" / spec.revision / file.name
    remote = RemoteFile(
        url=hub.hf_hub_url(spec.repository, file.name, revision=spec.revision),
        sha256=file.sha256,
        max_bytes=file.size,
        partial_path=repository_directory / "downloads" / f"{file.sha256}.incomplete",
    )
    try:
        download_file(remote, output_path, on_progress, on_retry)
    except DownloadError as error:
        raise ModelError(
            f"Could not download {spec.repository}: {error}. "
            "'tutor models install --from PACK' needs no download."
        ) from error
    return output_path


def verify_checksum(path: Path, file: ModelFile) -> bool:
    """Return whether `path` has the size and SHA-256 of `file`."""
    return path.is_file() and path.stat().st_size == file.size and compute_sha256(path) == file.sha256
