"""The pack: a ZIP archive of the built models, for offline installation."""

import json
import logging
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from tutor_cli.errors import ModelError
from tutor_cli.models.manifest import compute_sha256, get_models_fingerprint, load_model_specs
from tutor_cli.models.setup.checksums import BUILT_FILE_NAMES, verify_model_files, write_receipt
from tutor_cli.models.setup.staging import describe_write_error, open_staging_directory
from tutor_cli.models.wordnet import NOTICE_FILE_NAME, get_wordnet_path, is_wordnet_complete, read_notice
from tutor_cli.paths import get_models_directory

logger = logging.getLogger(__name__)

MAX_ARCHIVE_BYTES = 600_000_000  # uncompressed
_MAX_INDEX_BYTES = 1_000_000
_INDEX_FILE_NAME = "pack.json"


def _list_model_member_names() -> list[str]:
    return [
        f"{spec.directory.name}/{name}" for spec in load_model_specs().values() for name in BUILT_FILE_NAMES
    ]


def write_archive(path: Path) -> None:
    """Atomically write the pack to `path`. The dictionary is included only with its licence notice."""
    if not all(verify_model_files(spec.directory) for spec in load_model_specs().values()):
        raise ModelError("The models are missing or damaged: run 'tutor models install' first.")
    names = _list_model_member_names()
    if notice := read_notice():
        names.append(get_wordnet_path().name)
    index = {
        "models": get_models_fingerprint(),
        "files": {name: compute_sha256(get_models_directory() / name) for name in names},
    }
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
            temporary_path = Path(temporary_directory) / "pack"
            with zipfile.ZipFile(temporary_path, "w") as pack:
                pack.writestr(_INDEX_FILE_NAME, json.dumps(index))
                if notice:
                    pack.writestr(NOTICE_FILE_NAME, notice)
                for name in names:
                    # 8-bit weights are nearly incompressible.
                    compression = zipfile.ZIP_STORED if name.endswith(".data") else zipfile.ZIP_DEFLATED
                    pack.write(get_models_directory() / name, name, compression)
            temporary_path.replace(path)
    except OSError as error:
        raise ModelError(f"Could not write {path}: {str(error.strerror).lower()}.") from error


def install_archive(path: Path, on_progress: Callable[[str, float], None]) -> None:
    """Install the pack at `path`. Only expected member names are extracted, which prevents path traversal."""
    try:
        with (
            zipfile.ZipFile(path) as pack,
            open_staging_directory(
                lambda: on_progress("Waiting for another install", 0)
            ) as staging_directory,
        ):
            expected_digests = _read_digests(pack, path)
            names = _list_model_member_names()
            wordnet_name = get_wordnet_path().name
            # A dictionary without its licence notice never replaces a complete one.
            should_install_wordnet = wordnet_name in expected_digests and (
                NOTICE_FILE_NAME in pack.namelist() or not is_wordnet_complete()
            )
            if should_install_wordnet:
                names.append(wordnet_name)
            for index, name in enumerate(names):
                on_progress("Unpacking", index / len(names))
                if compute_sha256(Path(pack.extract(name, staging_directory))) != expected_digests[name]:
                    raise zipfile.BadZipFile(f"SHA-256 mismatch in {name}")
            _replace_builds(staging_directory)
            if should_install_wordnet:
                (staging_directory / wordnet_name).replace(get_wordnet_path())
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(
            f"{path} is not a whole pack of models: copy it again, or remake it with 'tutor models pack'."
        ) from error
    except OSError as error:
        if error.filename == str(path):
            raise ModelError(f"Could not read {path}: {str(error.strerror).lower()}.") from error
        reason = describe_write_error(error, get_models_directory())
        raise ModelError(f"Could not unpack {path}: {reason}.") from error


def _read_digests(pack: zipfile.ZipFile, path: Path) -> dict[str, str]:
    """Validate the size and fingerprint of `pack`, and return its SHA-256 digests by member name."""
    uncompressed_bytes = sum(member.file_size for member in pack.infolist())
    if uncompressed_bytes > MAX_ARCHIVE_BYTES or pack.getinfo(_INDEX_FILE_NAME).file_size > _MAX_INDEX_BYTES:
        raise ModelError(f"{path} unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 10**6} MB.")
    index = json.loads(pack.read(_INDEX_FILE_NAME))
    if index["models"] != get_models_fingerprint():
        raise ModelError(f"{path} was made by another release of the tutor: remake it with this one.")
    digests: dict[str, str] = index["files"]
    return digests


def _replace_builds(staging_directory: Path) -> None:
    """Replace each model's previous builds with the one in `staging_directory`."""
    for spec in load_model_specs().values():
        staged_build = staging_directory / spec.directory.name
        write_receipt(staged_build, {})
        for previous_build in spec.list_builds():
            shutil.rmtree(previous_build)
        staged_build.rename(spec.directory)
        logger.info("Installed %s from a pack", spec.directory.name)
