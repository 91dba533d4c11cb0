"""Client for `baseline_engines.py`, which runs in its own environment to avoid a tokenizers conflict."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from safetensors.numpy import save_file

from training.base_models import get_base_file
from tutor_cli.models.manifest import load_model_specs
from tutor_cli.models.setup.installer import merge_lora_weights

type RemoteCall = Callable[..., Any]

BASELINE_PYTHON_HELP = "the Python interpreter of an environment created with 'pip install --group peers'"


def _export_model_files(output_directory: Path) -> None:
    """Write the merged weights, the generator's tokenizer and the repository names to `output_directory`."""
    specs = load_model_specs()
    for role in ("generator", "judge"):
        weights = merge_lora_weights(get_base_file(role, "model.safetensors"), specs[role].adapter)
        save_file(weights, output_directory / f"{role}.safetensors")
    shutil.copy(get_base_file("generator", "tokenizer.json"), output_directory / "tokenizer.json")
    repositories = {role: spec.repository for role, spec in specs.items()}
    (output_directory / "repositories.json").write_text(json.dumps(repositories))


@contextmanager
def start_baseline_process(python_path: Path) -> Iterator[RemoteCall]:
    """Run `baseline_engines.py` with `python_path` and yield a function that calls its functions by name."""
    with tempfile.TemporaryDirectory() as directory:
        _export_model_files(Path(directory))
        command = [str(python_path), "-P", str(Path(__file__).with_name("baseline_engines.py")), directory]
        with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:

            def call_remote(function_name: str, *arguments: object) -> Any:
                assert process.stdout is not None
                print(json.dumps([function_name, *arguments]), file=process.stdin, flush=True)
                return json.loads(process.stdout.readline())

            yield call_remote
