import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tutor_cli.errors import TutorError
from tutor_cli.generation.backend import create_backends
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.services.model_setup import install_models

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

REPOSITORY_ROOT = Path(__file__).parent.parent
MODELS_DIRECTORY = os.environ.get("TUTOR_MODELS") or str(REPOSITORY_ROOT / ".pytest_cache" / "models")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: starts subprocesses or the TUI, or generates many examples")


@pytest.hookimpl(tryfirst=True)  # before `-m` deselects by marker
def pytest_collection_modifyitems(items):
    """Mark each test as `models` or `slow` according to the fixtures that it uses, directly or indirectly."""
    for item in items:
        if "installed_models" in item.fixturenames:
            item.add_marker(pytest.mark.models)
        if "tutor" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Set empty data and model directories for the test, and return the data directory."""
    monkeypatch.setenv("TUTOR_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TUTOR_MODELS", str(tmp_path / "models"))
    for name in ("TUTOR_PIN", "NO_COLOR", "COLORFGBG"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def installed_models():
    """Install the models in `MODELS_DIRECTORY` and return their registry. Outside CI, skip on failure."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TUTOR_MODELS", MODELS_DIRECTORY)
        try:
            install_models(lambda *_: None)
        except TutorError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))
        return ModelRegistry("cpu")


@pytest.fixture
def models(installed_models, monkeypatch):
    """Return the model registry, and set `TUTOR_MODELS` so that subprocesses load the same models."""
    monkeypatch.setenv("TUTOR_MODELS", MODELS_DIRECTORY)
    return installed_models


@pytest.fixture
def backends(models):
    """Return the neural backends."""
    return create_backends(models)


@pytest.fixture(params=["lexical", pytest.param("neural", marks=pytest.mark.models)])
def parametrized_backends(request):
    """Return the lexical backends in one run of the test, and the neural backends in another."""
    return request.getfixturevalue("backends") if request.param == "neural" else create_backends(None)


@pytest.fixture
def tutor(tmp_path):
    """Return a function that runs the CLI in a subprocess."""

    def run_command(*arguments, lines=(), expected_status=0):
        """Run `tutor` with `lines` on standard input, and assert exit code `expected_status` and no traceback."""
        result = subprocess.run(
            [sys.executable, "-m", "tutor_cli", *map(str, arguments)],
            input="".join(f"{line}\n" for line in lines),
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | {"PYTHONUTF8": "1"},
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == expected_status, result.stderr
        result.rows = list(map(json.loads, result.stdout.splitlines())) if "--json" in arguments else None
        return result

    return run_command
