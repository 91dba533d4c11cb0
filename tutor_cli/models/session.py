"""ONNX Runtime sessions, execution provider selection and tokenization."""

import logging
import os
import sys
import time
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when onnxruntime is first imported

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, set_max_threads

from tutor_cli.errors import ModelError
from tutor_cli.models.manifest import load_model_specs

onnxruntime.disable_telemetry_events()
set_max_threads(1)  # the texts are short, and inference needs the cores

logger = logging.getLogger(__name__)

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"

_MAX_INFERENCE_THREADS = 4  # more threads are no faster
_FATAL_LOG_SEVERITY = 4
_NO_CUDA_MESSAGE = (
    "CUDA is not available: install onnxruntime-gpu and its CUDA libraries, or use --device cpu."
)


def select_providers(device: str) -> list[str]:
    """Return the execution providers for `device`, or raise `ModelError` if it requires a missing one."""
    is_cuda_listed = CUDA in onnxruntime.get_available_providers()
    if device == "cuda" and not is_cuda_listed:
        raise ModelError(_NO_CUDA_MESSAGE)
    if not is_cuda_listed or device == "cpu":
        return [CPU]
    _preload_cuda_libraries()
    return [CUDA, CPU]


@cache
def _preload_cuda_libraries() -> None:
    """Preload the CUDA libraries that pip installs, which are not on the library search path."""
    with redirect_stdout(sys.stderr):  # it prints each library that it cannot find
        onnxruntime.preload_dlls()


def _create_session(graph: Path | bytes, providers: list[str]) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_LOG_SEVERITY
    options.intra_op_num_threads = min(os.process_cpu_count() or 1, _MAX_INFERENCE_THREADS)
    options.add_session_config_entry("session.force_spinning_stop", "1")  # no spinning between runs
    # The library's fallback would print to stdout, then run the fp32 graph on the CPU.
    return onnxruntime.InferenceSession(graph, options, providers=providers, enable_fallback=False)


@cache
def _is_cuda_usable() -> bool:
    """Return whether a one-node graph runs on CUDA. Probing with a model would expand its weights to fp32."""
    import onnx.parser

    probe = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 20]> probe (float[2,2] x) => (float[2,2] y) { y = MatMul(x, x) }'
    )
    # Otherwise a missing library is logged to stderr, which corrupts the TUI.
    onnxruntime.set_default_logger_severity(_FATAL_LOG_SEVERITY)
    try:
        session = _create_session(probe.SerializeToString(), [CUDA, CPU])
        session.run(None, {"x": np.eye(2, dtype=np.float32)})
    except Exception:  # onnxruntime's exceptions have no common base class
        logger.debug("The CUDA probe failed", exc_info=True)
        return False
    return CUDA in session.get_providers()


def _open_model_session(role: str, device: str) -> onnxruntime.InferenceSession:
    """Return a session for the CUDA graph of `role` if it loads on CUDA, or else for the 8-bit CPU graph."""
    directory = load_model_specs()[role].directory
    if CUDA in select_providers(device) and _is_cuda_usable():
        try:
            session = _create_session(directory / "cuda.onnx", [CUDA, CPU])
            if CUDA in session.get_providers():
                return session
        except Exception:  # for example, the GPU is out of memory
            logger.info("Could not load the %s on CUDA", role, exc_info=True)
    if device == "cuda":
        raise ModelError(_NO_CUDA_MESSAGE)
    try:
        return _create_session(directory / "cpu.onnx", [CPU])
    except Exception as error:  # onnxruntime's exceptions have no common base class
        raise ModelError(f"The {role} in {directory} is damaged: run 'tutor models install'.") from error


def encode_text(tokenizer: CompiledTokenizer, text: str) -> list[int]:
    """Return the token ids of `text`, in which a special token such as "[SEP]" is encoded as plain text."""
    return tokenizer.encode(
        text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
    ).ids


class OnnxSession:
    """A model's inference session and tokenizer. It is thread-safe."""

    def __init__(self, role: str, device: str) -> None:
        start_time = time.perf_counter()
        self._session = _open_model_session(role, device)
        self.provider: str = self._session.get_providers()[0]
        self.tokenizer = Tokenizer.from_file(load_model_specs()[role].directory / "tokenizer.json").compile()
        logger.info("Loaded the %s on %s in %.2f s", role, self.provider, time.perf_counter() - start_time)

    def encode(self, text: str) -> list[int]:
        """Return the token ids of `text`, without special tokens."""
        return encode_text(self.tokenizer, text)

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Run the graph on the named `inputs`, and return all of its outputs."""
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs
