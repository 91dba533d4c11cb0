"""Measure the RMS of each linear layer's input channels: python -m training.calibrate_quantization

Run `tutor models install` before and after.
"""

import random
from collections import defaultdict
from typing import Any

import numpy as np
import onnx
import onnxruntime
from safetensors.numpy import save_file

from training.datasets.readers import load_graded_questions
from tutor_cli.models.cross_encoder_inputs import build_evidence_input, build_grading_input
from tutor_cli.models.manifest import ModelSpec, load_model_specs
from tutor_cli.models.prompts import build_chat_prompt, build_hint_prompt, build_question_prompt
from tutor_cli.models.registry import ModelRegistry

_SAMPLE_COUNT = 60
_MAX_PASSAGE_SENTENCES = 5


class ActivationRecorder:
    """Runs a model's fp32 graph and records the input of each linear layer."""

    def __init__(self, spec: ModelSpec) -> None:
        model = onnx.load(spec.directory / "cuda.onnx")
        input_name_by_layer = {
            node.name: node.input[0] for node in model.graph.node if node.domain == "tutor"
        }
        self._model_output_count = len(model.graph.output)
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in input_name_by_layer.values())
        self._layer_names = list(input_name_by_layer)
        self._session = onnxruntime.InferenceSession(model.SerializeToString())
        self._squared_activations: dict[str, list[np.ndarray]] = defaultdict(list)

    def run_graph(self, **inputs: Any) -> list[np.ndarray]:
        """Return the model's outputs for `inputs`, like `OnnxSession.run`."""
        outputs = self._session.run(None, inputs)
        for layer_name, activations in zip(
            self._layer_names, outputs[self._model_output_count :], strict=True
        ):
            squares = np.square(activations).reshape(-1, activations.shape[-1])
            # Normalize each token, because inference quantizes each token with its own scale.
            self._squared_activations[layer_name].append(squares / squares.mean(axis=1, keepdims=True))
        return outputs[: self._model_output_count]

    def compute_rms(self) -> dict[str, np.ndarray]:
        """Return the per-channel RMS of the recorded activations, by tensor name."""
        return {
            f"{layer_name}.sizes": np.sqrt(np.vstack(squares).mean(axis=0)).astype(np.float16)
            for layer_name, squares in self._squared_activations.items()
        }


def run_calibration_inputs(models: ModelRegistry) -> None:
    """Run every model on a seeded sample of the training questions."""
    rng = random.Random(0)
    examples = [example for example in load_graded_questions() if example.evidence and example.answers]
    for example in rng.sample(examples, _SAMPLE_COUNT):
        sentence = example.sentences[example.evidence[0]]
        answer_key = example.keys[0]
        _, student_answer = rng.choice(example.answers)
        models.judge.predict_log_probs([build_grading_input(example.question, student_answer, answer_key)])
        models.judge.predict_log_probs([build_evidence_input(example.question, answer_key, sentence, "")])
        models.embedder.embed_many_cached([student_answer, sentence])
        models.reader.extract_span(example.question, " ".join(example.sentences[:_MAX_PASSAGE_SENTENCES]))
        prompts = (
            build_question_prompt(sentence, answer_key, ""),
            build_chat_prompt(sentence),
            build_hint_prompt(sentence, example.question, answer_key),
        )
        models.generator.generate_hypotheses(rng.choice(prompts))


def main() -> None:
    models = ModelRegistry("cpu")
    specs = load_model_specs()
    recorders = {role: ActivationRecorder(spec) for role, spec in specs.items()}
    for role, recorder in recorders.items():
        getattr(models, role).session.run = recorder.run_graph
    run_calibration_inputs(models)
    for role, recorder in recorders.items():
        save_file(recorder.compute_rms(), specs[role].calibration_path)


if __name__ == "__main__":
    main()
