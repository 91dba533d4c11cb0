"""Baseline inference engines, loaded with the merged weights. `baseline_client` runs this file as a subprocess.

Each input line is a JSON array of a function name and its arguments. Each output line is the JSON result.
This module must not import `tutor_cli`, which is not installed in its environment.
"""

import atexit
import json
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import Any

import ctranslate2
import gguf
import numpy as np
import torch
from safetensors.torch import load_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSequenceClassification

MODEL_DIRECTORY = Path(sys.argv[1])
REPOSITORIES = json.loads((MODEL_DIRECTORY / "repositories.json").read_bytes())
THREAD_COUNT = 2
END_TOKEN_ID = 50256
GENERATOR_LAYERS = 6
CROSS_ENCODER_OUTPUTS = 10
GRADE_LABEL_COUNT = 5
LLAMA_PORT = 18471
MAX_CONNECTION_ATTEMPTS = 100
RETRY_INTERVAL_SECONDS = 0.2


def _measure_seconds(function: Callable[..., object], *arguments: object, **options: object) -> float:
    start_time = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start_time


@cache
def _load_model(role: str, model_class: Any, **config_overrides: int) -> Any:
    """Return an fp32 instance of `model_class` with the merged weights for `role`."""
    model = model_class.from_config(AutoConfig.from_pretrained(REPOSITORIES[role], **config_overrides))
    weights = load_file(MODEL_DIRECTORY / f"{role}.safetensors")
    missing_keys = model.load_state_dict(weights, strict=False).missing_keys
    assert set(missing_keys) <= {"lm_head.weight"}, missing_keys  # lm_head is tied to the embeddings
    return model.float().eval()


def _load_generator() -> Any:
    return _load_model("generator", AutoModelForCausalLM)


@cache
def _load_vocabulary() -> tuple[list[str], list[str | list[str]]]:
    """Return the generator's tokens in id order, and its BPE merges."""
    tokenizer = json.loads((MODEL_DIRECTORY / "tokenizer.json").read_bytes())["model"]
    return sorted(tokenizer["vocab"], key=tokenizer["vocab"].get), tokenizer["merges"]


def compute_generator_logits(token_ids: list[int], allowed_ids: list[int]) -> list[list[float]]:
    """Return the logits of `allowed_ids` at each position of `token_ids`."""
    logits: torch.Tensor = _load_generator()(torch.tensor([token_ids])).logits[0, :, allowed_ids]
    return logits.double().round(decimals=2).tolist()


def compute_cross_encoder_probabilities(context_ids: list[int], input_ids: list[int]) -> list[float]:
    """Return the grade probabilities for `input_ids`, to which the tokens of `context_ids` do not attend."""
    model = _load_model("judge", AutoModelForSequenceClassification, num_labels=CROSS_ENCODER_OUTPUTS)
    token_ids = torch.tensor([context_ids + input_ids])
    mask = torch.ones(1, token_ids.shape[1], token_ids.shape[1], dtype=torch.long)
    mask[:, : len(context_ids), len(context_ids) :] = 0
    hidden = model.deberta.encoder(model.deberta.embeddings(token_ids), mask).last_hidden_state
    logits: torch.Tensor = model.classifier(model.pooler(hidden[:, len(context_ids) :]))[
        0, :GRADE_LABEL_COUNT
    ]
    return logits.softmax(0).double().round(decimals=3).tolist()


def time_transformers(prompt_ids: list[int], token_count: int, beam_count: int) -> float:
    """Return the seconds that transformers takes to generate `token_count` tokens."""
    return _measure_seconds(
        _load_generator().generate,
        torch.tensor([prompt_ids]),
        attention_mask=torch.ones(1, len(prompt_ids)),
        min_new_tokens=token_count,
        max_new_tokens=token_count,
        num_beams=beam_count,
        do_sample=False,
        pad_token_id=END_TOKEN_ID,
    )


@cache
def _load_ctranslate_generator() -> ctranslate2.Generator:
    """Convert the generator to CTranslate2 int8 and load it."""
    tokens, _ = _load_vocabulary()
    spec = ctranslate2.converters.transformers.GPT2Loader().get_model_spec(_load_generator())
    spec.register_vocabulary(tokens)
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = tokens[END_TOKEN_ID]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(MODEL_DIRECTORY))
    return ctranslate2.Generator(str(MODEL_DIRECTORY), compute_type="int8", intra_threads=THREAD_COUNT)


def time_ctranslate(prompt_ids: list[int], token_count: int, beam_count: int) -> float:
    """Return the seconds that CTranslate2 takes to generate `token_count` tokens."""
    tokens, _ = _load_vocabulary()
    return _measure_seconds(
        _load_ctranslate_generator().generate_batch,
        [[tokens[token_id] for token_id in prompt_ids]],
        min_length=token_count,
        max_length=token_count,
        beam_size=beam_count,
        include_prompt_in_result=False,
    )


def _write_gguf(path: Path) -> None:
    """Write the generator to `path` in GGUF format, with Q8_0 matrices."""
    tokens, merges = _load_vocabulary()
    writer = gguf.GGUFWriter(path, "gpt2")
    writer.add_block_count(GENERATOR_LAYERS)
    writer.add_context_length(1024)
    writer.add_embedding_length(768)
    writer.add_feed_forward_length(3072)
    writer.add_head_count(12)
    writer.add_layer_norm_eps(1e-5)
    writer.add_eos_token_id(END_TOKEN_ID)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    name_map = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, GENERATOR_LAYERS)
    quantization_type = gguf.GGMLQuantizationType.Q8_0
    for name, tensor in _load_generator().state_dict().items():
        array = np.ascontiguousarray(tensor.numpy().T if ".c_" in name else tensor.numpy())
        gguf_name = name_map.get_name(name, try_suffixes=(".weight", ".bias"))
        if array.ndim == 2 and "wpe" not in name:
            writer.add_tensor(gguf_name, gguf.quantize(array, quantization_type), raw_dtype=quantization_type)
        else:
            writer.add_tensor(gguf_name, array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def start_llama_server(executable: str) -> None:
    """Start llama.cpp's server `executable` and poll until it responds."""
    model_path = MODEL_DIRECTORY / "model.gguf"
    _write_gguf(model_path)
    options = ["-t", str(THREAD_COUNT), "-c", "512", "-np", "1", "--port", str(LLAMA_PORT)]
    process = subprocess.Popen(
        [executable, "-m", model_path, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    atexit.register(process.terminate)
    for _ in range(MAX_CONNECTION_ATTEMPTS):
        with suppress(OSError):
            time_llama([END_TOKEN_ID], 1, 1)
            break
        time.sleep(RETRY_INTERVAL_SECONDS)


def time_llama(prompt_ids: list[int], token_count: int, beam_count: int) -> float:
    """Return the seconds that llama.cpp reports for generating `token_count` tokens, excluding HTTP overhead."""
    assert beam_count == 1, f"beam_count must be 1 for llama.cpp, got {beam_count}"
    request = {
        "prompt": prompt_ids,
        "n_predict": token_count,
        "ignore_eos": True,
        "cache_prompt": False,
        "temperature": 0,
        "top_k": 1,
    }
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{LLAMA_PORT}/completion", json.dumps(request).encode()) as response:
        timings: dict[str, float] = json.load(response)["timings"]
    return (timings["prompt_ms"] + timings["predicted_ms"]) / 1000


@cache
def _load_encoder(role: str, model_class: Any) -> Any:
    return model_class(REPOSITORIES[role], device="cpu")


def time_embedder(texts: list[str]) -> float:
    """Return the seconds that sentence-transformers takes to embed `texts`."""
    return _measure_seconds(_load_encoder("embedder", SentenceTransformer).encode, texts)


def time_cross_encoder(inputs: list[list[list[str]]]) -> float:
    """Return the seconds that sentence-transformers takes to score `inputs`, each a context and segments."""
    pairs = [(" ".join(context), " ".join(segments)) for context, segments in inputs]
    return _measure_seconds(_load_encoder("judge", CrossEncoder).predict, pairs)


if __name__ == "__main__":
    torch.set_num_threads(THREAD_COUNT)
    for function_name, *arguments in map(json.loads, sys.stdin):
        with redirect_stdout(sys.stderr), torch.no_grad():
            result = globals()[function_name](*arguments)
        print(json.dumps(result), flush=True)
