"""The paths of bundled resources, user data and installed models."""

import os
from pathlib import Path

from platformdirs import user_data_path


def get_resource_path(relative_path: str) -> Path:
    """Resolve `relative_path`, which starts with `assets/` or `exported_models/`, to a bundled resource."""
    package_directory = Path(__file__).parent
    if (package_directory / "assets").is_dir():  # an installed wheel
        return package_directory / relative_path
    return package_directory.parent / relative_path  # a source checkout


def get_data_directory() -> Path:
    """Return the directory of the database and imported lessons, which `TUTOR_HOME` overrides."""
    return _resolve_directory("TUTOR_HOME", "home")


def get_models_directory() -> Path:
    """Return the directory of the installed models, which `TUTOR_MODELS` overrides."""
    return _resolve_directory("TUTOR_MODELS", "models")


def _resolve_directory(environment_variable: str, subdirectory: str) -> Path:
    """Return the value of `environment_variable`, or else `subdirectory` of the user data directory."""
    directory = (
        os.environ.get(environment_variable) or user_data_path("tutor-cli", appauthor=False) / subdirectory
    )
    return Path(directory).expanduser()
