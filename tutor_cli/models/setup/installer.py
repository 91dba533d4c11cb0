"""Building the models: fetching base weights, merging the LoRA adapters and exporting ONNX graphs."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tutor_cli.errors import ModelError
from tutor_cli.models.export.architectures import GRAPH_BUILDERS
from tutor_cli.models.export.graph_builder import Weights
from tutor_cli.models.export.tokenizer import export_tokenizer
from tutor_cli.models.manifest import ModelFile, ModelSpec, get_download_bytes, load_model_specs
from tutor_cli.models.setup.checksums import read_receipt, verify_model_files, write_receipt
from tutor_cli.models.setup.sources import (
    download_from_hub,
    find_in_cache,
    find_in_directory,
    verify_checksum,
)
from tutor_cli.models.setup.staging import describe_write_error, open_staging_directory
from tutor_cli.paths import get_models_directory

logger = logging.getLogger(__name__)

type ProgressCallback = Callable[[str, float], None]  # (description, completed fraction)


def build_models(on_progress: ProgressCallback, source: Path | None = None, *, download: bool = True) -> None:
    """Atomically build each model that is missing, stale or corrupt, or raise `ModelError`.

    Base files come from the directory `source` if it is given, and otherwise from disk or, if `download` is
    true, from the hub.
    """
    if source and not source.is_dir():
        raise ModelError(f"{source} is not a pack or a folder.")
    completed_bytes = 0
    fraction = 0.0

    def report_progress(description: str, file_bytes: int = 0) -> None:
        nonlocal fraction
        fraction = max(fraction, (completed_bytes + file_bytes) / get_download_bytes())
        on_progress(description, fraction)

    def fetch_file(spec: ModelSpec, file: ModelFile) -> Path:
        report_progress(f"Fetching the {spec.role}")
        if source:
            return find_in_directory(spec, file, source)
        if path := find_in_cache(spec, file) or _find_in_receipts(spec, file):
            return path
        if not download:
            raise ModelError("The models need rebuilding for this release: run 'tutor models install'.")
        return download_from_hub(
            spec,
            file,
            on_progress=lambda file_bytes: report_progress(f"Downloading the {spec.role}", file_bytes),
            on_retry=lambda delay: report_progress(f"Retrying the download in {delay:.0f} s"),
        )

    try:
        with open_staging_directory(
            lambda: report_progress("Waiting for another install")
        ) as staging_directory:
            for spec in load_model_specs().values():
                if verify_model_files(spec.directory):
                    completed_bytes += sum(file.size for file in spec.files)
                    continue
                paths = {}
                for file in spec.files:
                    paths[file.name] = fetch_file(spec, file)
                    completed_bytes += file.size
                report_progress(f"Building the {spec.role}")
                _build_model(spec, paths, staging_directory / spec.role)
    except OSError as error:
        reason = describe_write_error(error, get_models_directory())
        raise ModelError(f"Could not install the models: {reason}.") from error


def merge_lora_weights(base_path: Path, adapter_path: Path | None) -> Weights:
    """Return the weights at `base_path`, merged with the adapter at `adapter_path`.

    `NAME.up @ NAME.down` is added to the tensor NAME. Any other adapter tensor replaces the base tensor.
    """
    weights = load_file(base_path)
    if adapter_path is None:
        return weights
    adapter_weights = {name: array.astype(np.float32) for name, array in load_file(adapter_path).items()}
    for name, array in adapter_weights.items():
        if name.endswith(".up"):
            target_name = name.removesuffix(".up")
            weights[target_name] = weights[target_name] + array @ adapter_weights[f"{target_name}.down"]
        elif not name.endswith(".down"):
            weights[name] = array
    return weights


def _build_model(spec: ModelSpec, paths: dict[str, Path], output_directory: Path) -> None:
    """Build `spec` in `output_directory`, then replace its previous builds with that directory."""
    logger.info("Building %s", spec.directory.name)
    output_directory.mkdir()
    weights = merge_lora_weights(paths["model.safetensors"], spec.adapter) | load_file(spec.calibration_path)
    GRAPH_BUILDERS[spec.role](weights).save_graphs(output_directory)
    export_tokenizer(paths["tokenizer.json"], output_directory / "tokenizer.json")
    write_receipt(output_directory, paths)
    for previous_build in spec.list_builds():
        shutil.rmtree(previous_build)
    output_directory.rename(spec.directory)


def _find_in_receipts(spec: ModelSpec, file: ModelFile) -> Path | None:
    """Return the verified `file` that a previous build's receipt names, so that an upgrade needs no `--from`."""
    paths = (Path(read_receipt(directory, "from").get(file.name, "")) for directory in spec.list_builds())
    return next((path for path in paths if verify_checksum(path, file)), None)
