"""The installation checks that `tutor doctor` runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from tutor_cli.errors import TutorError
from tutor_cli.models.manifest import ModelSpec, are_models_installed, load_model_specs
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.models.session import select_providers
from tutor_cli.models.setup.checksums import verify_model_files
from tutor_cli.models.smoke_tests import SMOKE_TESTS
from tutor_cli.models.wordnet import lookup_senses
from tutor_cli.paths import get_data_directory, get_models_directory
from tutor_cli.storage.database import get_database_path, open_transaction
from tutor_cli.storage.integrity import find_corruption

_INSTALL_INSTRUCTION = "Run 'tutor models install', with '--from PACK' if this machine is offline."
_MISSING_DICTIONARY_STATE = (
    "absent, so only glossary words are explained; 'tutor models install --wordnet FOLDER' adds it"
)


@dataclass(frozen=True)
class DiagnosticResult:
    """The result of one check. The field names are keys of `tutor doctor --json`."""

    part: str
    state: str
    repair: str = ""  # empty if the check passed


def run_diagnostics(device: str) -> Iterator[DiagnosticResult]:
    """Yield the results for the directories, the provider for `device`, the models and the database."""
    yield DiagnosticResult("records folder", str(get_data_directory()))
    yield DiagnosticResult("models folder", str(get_models_directory()))
    yield DiagnosticResult("provider offered", select_providers(device)[0])
    models = ModelRegistry(device if are_models_installed() else "auto")
    for spec in load_model_specs().values():
        yield _check_model(spec, models)
    yield DiagnosticResult("dictionary", "ok" if lookup_senses("word") else _MISSING_DICTIONARY_STATE)
    yield _check_database()


def _check_model(spec: ModelSpec, models: ModelRegistry) -> DiagnosticResult:
    """Verify the checksums of the model that `spec` describes, and run its smoke test."""
    if not spec.directory.is_dir():
        state = "built by another release" if spec.list_builds() else "not installed"
        return DiagnosticResult(spec.role, state, _INSTALL_INSTRUCTION)
    if not verify_model_files(spec.directory):
        return DiagnosticResult(spec.role, "damaged", _INSTALL_INSTRUCTION)
    try:
        if SMOKE_TESTS[spec.role](models):
            provider = getattr(models, spec.role).session.provider
            return DiagnosticResult(spec.role, f"ok: {spec.repository} on {provider}")
    except TutorError as error:
        return DiagnosticResult(spec.role, "cannot be opened", str(error))
    return DiagnosticResult(
        spec.role, "gives a wrong answer on this machine", "Try --device cpu, or upgrade onnxruntime."
    )


def _check_database() -> DiagnosticResult:
    """Open the database read-only and verify its integrity."""
    path = get_database_path()
    if not path.exists():
        return DiagnosticResult("records", "none yet")
    try:
        with open_transaction(read_only=True) as db:
            corruption = find_corruption(db)
    except TutorError as error:
        return DiagnosticResult("records", "cannot be opened", str(error))
    if corruption:
        repair = f"Restore {path} from a copy, or move it away to start afresh."
        return DiagnosticResult("records", f"damaged: {corruption}", repair)
    return DiagnosticResult("records", "ok")
