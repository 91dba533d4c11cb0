"""Installation and loading of the models, shared by the TUI and the CLI."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tutor_cli.errors import TutorError
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.models.manifest import (
    are_models_installed,
    are_models_outdated,
    get_download_bytes,
    load_model_specs,
)
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.models.session import select_providers
from tutor_cli.models.setup.checksums import verify_model_files
from tutor_cli.models.wordnet import get_wordnet_path, lookup_senses, read_notice

logger = logging.getLogger(__name__)

NO_MODELS_MESSAGE = (
    "Running without models: marking is by word matching. 'tutor models install' sets them up."
)
_BYTES_PER_GIGABYTE = 10**9


def load_backends(device: str, print_message: Callable[[str], None], *, quiet: bool = False) -> Backends:
    """Return the neural backends on `device` if valid models are installed, otherwise the model-free ones.

    This never uses the network. `quiet` suppresses `NO_MODELS_MESSAGE`, which the TUI displays itself.
    """
    select_providers(device)  # raises if `device` is unavailable
    _rebuild_outdated_models(print_message)
    _rebuild_outdated_dictionary()
    if are_models_installed():
        if _verify_models():
            logger.info("Using the neural backends with device=%s", device)
            return create_backends(ModelRegistry(device))
        print_message("The models are damaged, so they are not being used.")
    if not quiet:
        print_message(NO_MODELS_MESSAGE)
    logger.info("Using the model-free backends")
    return create_backends(None)


def _rebuild_outdated_models(print_message: Callable[[str], None]) -> None:
    """Rebuild the models of an earlier release from the cached base weights. A failure is only logged."""
    if not are_models_outdated():
        return
    from tutor_cli.models.setup.installer import build_models

    print_message("Rebuilding the models for this release…")
    try:
        build_models(lambda *_: None, download=False)
    except TutorError as error:
        logger.info("Could not rebuild the models: %s", error)


def _rebuild_outdated_dictionary() -> None:
    """Rebuild a WordNet database that has no licence notice from local files. A failure is only logged."""
    if not get_wordnet_path().is_file() or read_notice():
        return
    from tutor_cli.models.setup.wordnet_install import install_dictionary

    try:
        install_dictionary(lambda _: None, download=False)
    except TutorError as error:
        logger.info("Could not rebuild the dictionary: %s", error)


def _verify_models() -> bool:
    """Return whether every model matches its checksums. The models are hashed in parallel."""
    directories = [spec.directory for spec in load_model_specs().values()]
    with ThreadPoolExecutor() as executor:
        return all(executor.map(verify_model_files, directories))


def install_models(
    on_progress: Callable[[str, float], None], source: Path | None = None, dictionary: Path | None = None
) -> str | None:
    """Install the models and the dictionary. Return a warning if the optional dictionary is missing.

    Nothing is downloaded if `source` is given. A failure with an explicit `dictionary` raises `TutorError`.
    """
    from tutor_cli.models.setup.wordnet_install import install_dictionary

    if source and source.is_file():
        from tutor_cli.models.setup.archive import install_archive

        install_archive(source, on_progress)
    else:
        from tutor_cli.models.setup.installer import build_models

        build_models(on_progress, source)
    try:
        install_dictionary(
            lambda description: on_progress(description, 1), dictionary, source, download=not source
        )
    except TutorError as error:
        if dictionary:
            raise
        if not lookup_senses("word"):
            return f"{error} Rare words are not explained until 'tutor models install' adds WordNet."
    return None


def format_download_size() -> str:
    """Return the total size of the base weights in gigabytes, with the unit."""
    return f"{get_download_bytes() / _BYTES_PER_GIGABYTE:.1f} GB"
