"""Write the fp32 reference outputs for the 8-bit model tests: python -m benchmarks.generate_fp32_fixture PYTHON

The outputs come from transformers, so the tests verify the ONNX graphs as well as the quantization.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.baseline_client import BASELINE_PYTHON_HELP, RemoteCall, start_baseline_process
from training.base_models import load_tokenizer
from tutor_cli.models.cross_encoder import MAX_CONTEXT_TOKENS
from tutor_cli.models.cross_encoder_inputs import build_grading_input
from tutor_cli.models.generator import encode_prompt, get_allowed_token_ids
from tutor_cli.models.packing import encode_segments
from tutor_cli.models.prompts import build_chat_prompt, build_cloze_prompt, build_question_prompt

_FIXTURE_PATH = Path(__file__).parent.parent / "tests/fixtures/fp32.json"
_SENTENCE = "In the dry season, elephants dig for water with their tusks."


def build_generator_cases(call_remote: RemoteCall) -> Iterator[dict[str, object]]:
    """Yield the token ids and reference logits of each prompt and continuation."""
    encode_text = load_tokenizer("generator")
    for prompt, continuation in (
        (build_question_prompt(_SENTENCE, "their tusks", ""), " What do elephants dig with"),
        (build_cloze_prompt("The goat ran away because ___.", "it was scared"), " Why did the goat run"),
        (build_question_prompt(_SENTENCE, "the dry season", ""), " When do elephants dig for water?"),
        (build_question_prompt(_SENTENCE, "elephants", ""), " Which animals dig for water with their tusks?"),
        (build_chat_prompt(_SENTENCE), " Have you ever dug for water?"),
        (build_cloze_prompt("Kate has a rest because she feels ___.", "tired"), " How does Kate feel?"),
    ):
        prompt_ids = encode_prompt(prompt.text, encode_text)
        continuation_ids = encode_text(continuation)
        allowed_ids = get_allowed_token_ids(prompt.words, encode_text)
        logits = call_remote("compute_generator_logits", prompt_ids + continuation_ids, allowed_ids)
        yield {
            "prompt": prompt_ids,
            "said": continuation_ids,
            "vocabulary": allowed_ids,
            "logits": logits[len(prompt_ids) - 1 :],
        }


def build_cross_encoder_cases(call_remote: RemoteCall) -> Iterator[dict[str, object]]:
    """Yield the segments and reference probabilities of each grading input."""
    encode_text = load_tokenizer("judge")
    for utterance in ("their long teeth", "with their feet", "i dont know"):
        model_input = build_grading_input("What do elephants dig with?", utterance, "their tusks", _SENTENCE)
        token_ids = [encode_segments(segments, encode_text, MAX_CONTEXT_TOKENS) for segments in model_input]
        probabilities = call_remote("compute_cross_encoder_probabilities", *token_ids)
        yield model_input._asdict() | {"probabilities": probabilities}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline_python", metavar="PYTHON", type=Path, help=BASELINE_PYTHON_HELP)
    with start_baseline_process(parser.parse_args().baseline_python) as call_remote:
        fixture = {
            "generator": list(build_generator_cases(call_remote)),
            "judge": list(build_cross_encoder_cases(call_remote)),
        }
    _FIXTURE_PATH.write_text(json.dumps(fixture) + "\n")


if __name__ == "__main__":
    main()
