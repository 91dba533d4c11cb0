import json
import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from tokenizers import Tokenizer

from tests.helpers import FIXTURES, GOAT, GOAT_FILE, get_last_turn, run_conversation
from tutor_cli.dialogue.manager import DialogueManager
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson_factory import build_question
from tutor_cli.errors import ModelError
from tutor_cli.generation.question_generator import add_generated_questions
from tutor_cli.generation.question_rewriting import format_question
from tutor_cli.lesson_io.library import load_library
from tutor_cli.models import session
from tutor_cli.models.activations import log_softmax
from tutor_cli.models.config import (
    CROSS_ENCODER_CONFIG,
    EMBEDDER_CONFIG,
    EXTRACTIVE_QA_CONFIG,
    GENERATOR_CONFIG,
)
from tutor_cli.models.cross_encoder_inputs import CrossEncoderInput
from tutor_cli.models.export.quantization import build_rotation_matrix, quantize_weight
from tutor_cli.models.generator import Hypothesis
from tutor_cli.models.kv_cache import BeamKvCache
from tutor_cli.models.manifest import compute_sha256, load_model_specs
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.models.session import CPU, CUDA, OnnxSession, _is_cuda_usable, encode_text, select_providers
from tutor_cli.models.setup.archive import write_archive
from tutor_cli.models.setup.checksums import (
    BUILT_FILE_NAMES,
    RECEIPT_FILE_NAME,
    read_receipt,
    verify_model_files,
)
from tutor_cli.models.setup.sources import find_in_cache
from tutor_cli.models.wordnet import lookup_senses
from tutor_cli.nlu.answer_leakage import contains_answer
from tutor_cli.services.model_setup import load_backends

FP32_REFERENCE = json.loads((FIXTURES / "fp32.json").read_text())
PERIOD_TOKEN_ID = 13


@pytest.fixture(params=["cpu", "cuda"])
def models_per_device(request, models, monkeypatch):
    """Return a registry that loads the parametrized device's graphs on the CPU provider."""
    create_session = session.onnxruntime.InferenceSession

    def create_device_session(path, *arguments, **options):
        return create_session(path.with_stem(request.param), *arguments, **options)

    monkeypatch.setattr(session.onnxruntime, "InferenceSession", create_device_session)
    return ModelRegistry("cpu")


def compute_generator_log_probs(models, case):
    """Return the log-probabilities at each step of the fp32 reference `case`, decoded through the cache."""
    kv_cache = BeamKvCache(models.generator.session, case["vocabulary"], case["prompt"])
    target_ids = tuple(case["said"])
    logits = []
    for length in range(len(target_ids) + 1):
        prefix = target_ids[:length]
        incorrect_speculation = (*prefix, PERIOD_TOKEN_ID)
        correct_speculation = target_ids[: length + 1]
        logits.append(kv_cache.compute_logits([prefix], [incorrect_speculation, correct_speculation]))
    return log_softmax(np.vstack(logits))


def test_quantized_generator_matches_fp32_through_the_cache(models_per_device):
    cases = FP32_REFERENCE["generator"]
    kl_divergences = []
    log_prob_errors = []
    for case in cases:
        actual = compute_generator_log_probs(models_per_device, case)
        expected = log_softmax(np.array(case["logits"]))
        assert np.abs(np.exp(actual) - np.exp(expected)).max() < 0.15
        assert np.abs(actual - expected).mean() < 0.25
        is_confident = expected.max(axis=1) > np.log(0.7)
        assert (actual.argmax(axis=1) == expected.argmax(axis=1))[is_confident].all()
        kl_divergences.extend((np.exp(expected) * (expected - actual)).sum(axis=1))
        log_prob_errors.extend(np.abs(actual - expected).mean(axis=1))
    assert np.mean(kl_divergences) < 0.02
    assert np.mean(log_prob_errors) < 0.25


def test_quantized_cross_encoder_matches_fp32(models_per_device):
    cases = FP32_REFERENCE["judge"]
    inputs = [CrossEncoderInput(tuple(case["context"]), tuple(case["segments"])) for case in cases]
    expected = [case["probabilities"] for case in cases]
    packed_log_probs = models_per_device.judge.predict_log_probs(inputs)
    single_log_probs = [models_per_device.judge.predict_log_probs([model_input])[0] for model_input in inputs]
    assert np.abs(np.exp(packed_log_probs) - expected).max() < 0.08
    assert np.abs(np.exp(single_log_probs) - expected).max() < 0.08


def test_quantized_weights_cannot_overflow_on_avx2():
    weight = np.random.default_rng(0).normal(1, 0.2, (32, 64)).astype(np.float32)
    smoothing_scales, values, scales = quantize_weight(weight, np.linspace(0.1, 30, 64))
    assert 255 * np.abs(values[::2].astype(int) + values[1::2]).max() < 2**15
    assert np.allclose((values * scales).T * smoothing_scales, weight, atol=0.1)


def test_rotated_weights_preserve_the_product_and_cannot_overflow_on_avx2():
    rng = np.random.default_rng(0)
    weight = rng.normal(0, 0.2, (16, 128)).astype(np.float32)
    activations = rng.normal(0, 1, 128)
    rotation = build_rotation_matrix()
    smoothing_scales, values, scales = quantize_weight(weight, np.linspace(0.5, 2, 128), rotation)
    rotated_activations = ((activations * smoothing_scales).reshape(-1, len(rotation)) @ rotation).ravel()
    assert np.allclose(rotated_activations @ (values * scales), weight @ activations, atol=0.1)
    assert 255 * np.abs(values[::2].astype(int) + values[1::2]).max() < 2**15


def test_other_users_can_read_the_weights(models):
    model_directory = load_model_specs()["judge"].directory
    assert (model_directory / "weights.data").stat().st_mode == (model_directory / "cpu.onnx").stat().st_mode


def test_exported_cross_encoder_tokenizer_matches_the_base_tokenizer(models):
    spec = load_model_specs()["judge"]
    base_tokenizer = Tokenizer.from_file(find_in_cache(spec, spec.files[1])).compile()
    texts = [lesson.passage for lesson in load_library(print).values()] + ["enuf  Zoë… ½ 🐐𓀀𓀁x שלום"]
    for text in texts:
        assert models.judge.session.encode(text) == encode_text(base_tokenizer, text)


@pytest.mark.parametrize(
    "config",
    [GENERATOR_CONFIG, CROSS_ENCODER_CONFIG, EMBEDDER_CONFIG, EXTRACTIVE_QA_CONFIG],
    ids=lambda config: config.role,
)
def test_special_tokens_in_input_are_encoded_as_text(models, config):
    token_ids = getattr(models, config.role).session.encode("[CLS] a[SEP]b [SEP] <|endoftext|>")
    assert config.start_token_id not in token_ids
    assert config.end_token_id not in token_ids


def test_extracted_span_is_aligned_to_word_boundaries(models):
    text = "😀 “Café”  news:\u00a0the gate was left open by Zoë O'Kelly-Nwosu, aged 9."
    span = models.reader.extract_span("Who left the gate open?", text)
    assert text[span.start : span.end] == "Zoë O'Kelly-Nwosu"
    assert models.reader.extract_span("Who?", " \u200b ").probability == 0


def test_generator_rewrites_a_cloze_but_not_a_question(backends):
    formatted_question = format_question(
        build_question("The goat went to the bakery because ___.", ["it was hungry"], []), backends
    )
    assert formatted_question.text == "Why did the goat go to the bakery?"
    assert formatted_question.source == "generator"
    assert format_question(GOAT.questions[0], backends).source == "author"


@pytest.mark.parametrize(
    "text",
    [
        "What did Zorro eat?",
        "Did the goat eat three buns?",
        "What did the the goat eat?",
        "What did the goat eat",
    ],
)
def test_invalid_hypothesis_falls_back_to_the_template(models, backends, monkeypatch, text):
    monkeypatch.setattr(models.generator, "generate_hypotheses", lambda *_: [Hypothesis(text, 0)])
    assert format_question(GOAT.questions[1], backends).text == "Finish this sentence: The goat ate ___."


def test_generated_questions_cover_the_passage_without_answer_leakage(backends):
    lesson = load_library(print)["the-frog-that-freezes"]
    *questions, opinion_question = add_generated_questions(replace(lesson, questions=()), backends).questions
    keyed_questions = [question for question in questions if question.answers]
    assert len(keyed_questions) >= 3 and len({question.skill for question in questions}) >= 3
    assert not any(question.is_cloze for question in keyed_questions)
    assert not opinion_question.answers
    assert len({question.evidence for question in keyed_questions}) == len(keyed_questions)
    for question in keyed_questions:
        assert parse_answer_key(question).display_text.lower() in question.evidence[0].lower()
        assert not contains_answer(question.text, question.answers, "")


def test_passage_question_is_answered_only_if_the_passage_has_the_answer(backends):
    assert "broom" in get_last_turn("what did the baker chase it with?", backends=backends).text
    assert "could not find that in the text" in get_last_turn("how old is the baker?", backends=backends).text


def test_definition_of_a_rare_word_comes_from_wordnet_if_it_is_installed(backends):
    text = get_last_turn("what does ocarina mean", backends=backends).text
    assert ("instrument" if lookup_senses("ocarina") else "don't have a meaning") in text


def test_prefetching_does_not_change_the_turns(backends, monkeypatch):
    utterances = "idk", "idk", "/hint", "/skip", "the baker", "/skip", "i like cake", "/hint", "/hint"

    def collect_turn_texts():
        turns = run_conversation(
            *utterances, lesson=replace(GOAT, questions=()), backends=backends, fresh=True
        )
        return [turn.text for turn in turns]

    texts_with_prefetching = collect_turn_texts()
    monkeypatch.setattr(DialogueManager, "get_prefetch_tasks", lambda _: iter(()))
    assert collect_turn_texts() == texts_with_prefetching


def test_a_lesson_opens_no_socket(models):
    audit_hook = (
        "import os, sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and os._exit(9))"
    )
    command = [
        sys.executable,
        "-c",
        f"{audit_hook}; from tutor_cli.cli import main; main()",
        "study",
        GOAT_FILE,
        "--json",
    ]
    process = subprocess.run(command, input="a girl\nb\n/skip\n", capture_output=True, text=True)
    assert (process.returncode, process.stderr, len(process.stdout.splitlines())) == (0, "", 4)


def test_pack_installs_offline_and_doctor_detects_corruption(models, tutor, tmp_path, monkeypatch):
    path = tmp_path / "pack.zip"
    write_archive(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("../outside.txt", "no")
    model_directory = tmp_path / "offline"
    monkeypatch.setenv("TUTOR_MODELS", str(model_directory))
    assert "not installed" in tutor("doctor", expected_status=1).stdout
    tutor("models", "install", "--from", path)
    assert tutor("doctor").stdout.count("on CPUExecutionProvider") == 4
    assert not list(tmp_path.rglob("outside.txt"))
    with next(model_directory.glob("judge-*/weights.data")).open("r+b") as file:
        file.write(b"damage")
    assert "damaged. Run 'tutor models install'" in tutor("doctor", expected_status=1).stdout
    assert "damaged" in tutor("study", GOAT_FILE, "--json").stderr
    with path.open("r+b") as file:
        file.seek(50_000_000)
        file.write(b"damage")
    assert "not a whole pack" in tutor("models", "install", "--from", path, expected_status=2).stderr
    shutil.rmtree(model_directory)
    path.unlink()


@pytest.mark.parametrize("file_name", BUILT_FILE_NAMES)
def test_corruption_with_an_unchanged_timestamp_is_detected_at_startup(
    models, tmp_path, monkeypatch, file_name
):
    original_directories = {role: spec.directory for role, spec in load_model_specs().items()}
    monkeypatch.setenv("TUTOR_MODELS", str(tmp_path))
    for role, spec in load_model_specs().items():
        if role == "embedder":
            shutil.copytree(original_directories[role], spec.directory)
        else:
            spec.directory.symlink_to(original_directories[role], target_is_directory=True)
    messages = []
    assert load_backends("cpu", messages.append).fingerprint == models.fingerprint
    assert not messages
    path = load_model_specs()["embedder"].directory / file_name
    stat = path.stat()
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert load_backends("cpu", messages.append).fingerprint is None
    assert "damaged" in messages[0]


@pytest.mark.parametrize("is_corrupt", [False, True])
def test_a_receipt_with_only_sha256_digests_is_verified(tmp_path, is_corrupt):
    for name in BUILT_FILE_NAMES:
        (tmp_path / name).write_text(name)
    digests = {name: compute_sha256(tmp_path / name) for name in BUILT_FILE_NAMES}
    base_paths = {"model.safetensors": str(tmp_path / "base")}
    (tmp_path / RECEIPT_FILE_NAME).write_text(json.dumps({"built": digests, "from": base_paths}))
    if is_corrupt:
        (tmp_path / "weights.data").write_text("damage")
    assert verify_model_files(tmp_path) != is_corrupt
    assert verify_model_files(tmp_path) != is_corrupt  # an intact receipt now has XXH3 checksums
    assert bool(read_receipt(tmp_path, "xxh3")) != is_corrupt
    assert read_receipt(tmp_path, "from") == base_paths


def test_cuda_device_raises_if_the_provider_is_not_listed(monkeypatch):
    monkeypatch.setattr(session.onnxruntime, "get_available_providers", lambda: [CPU])
    assert select_providers("auto") == [CPU]
    with pytest.raises(ModelError, match="onnxruntime-gpu"):
        select_providers("cuda")


@pytest.mark.parametrize(
    ("cuda_behaviour", "expected_graphs"),
    [
        ("silent fallback", ["cpu.onnx"]),
        ("no driver", ["cpu.onnx"]),
        ("out of memory", ["cuda.onnx", "cpu.onnx"]),
        ("granted", ["cuda.onnx"]),
    ],
)
def test_auto_uses_the_8_bit_graph_unless_cuda_is_usable(
    models, monkeypatch, cuda_behaviour, expected_graphs
):
    opened_graphs = []

    class SimulatedSession(session.onnxruntime.InferenceSession):
        def __init__(self, graph, options, providers, **keywords):
            is_probe = isinstance(graph, bytes)
            if not is_probe:
                opened_graphs.append(graph.name)
            should_fail = cuda_behaviour == "no driver" or (
                cuda_behaviour == "out of memory" and not is_probe
            )
            if CUDA in providers and should_fail:
                raise RuntimeError(cuda_behaviour)
            super().__init__(graph, options, providers=[CPU], **keywords)
            self.granted_providers = [CPU] if cuda_behaviour == "silent fallback" else providers

        def get_providers(self):
            return self.granted_providers

    monkeypatch.setattr(session.onnxruntime, "InferenceSession", SimulatedSession)
    monkeypatch.setattr(session.onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(session, "_preload_cuda_libraries", lambda: None)
    monkeypatch.setattr(session, "_is_cuda_usable", _is_cuda_usable.__wrapped__)
    provider = OnnxSession("embedder", "auto").provider
    assert opened_graphs == expected_graphs
    assert provider == (CUDA if cuda_behaviour == "granted" else CPU)
    if cuda_behaviour != "granted":
        with pytest.raises(ModelError, match="onnxruntime-gpu"):
            OnnxSession("embedder", "cuda")
