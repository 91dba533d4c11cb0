"""Compare inference latency with baseline engines, interleaved in one run: python -m benchmarks.engines PYTHON

Each engine receives the same uncached prompts from the bundled lessons and generates the same number of tokens.
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.baseline_client import BASELINE_PYTHON_HELP, RemoteCall, start_baseline_process
from tutor_cli.domain.lesson import Question
from tutor_cli.generation.answer_spans import select_answer_spans
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.lesson_io.library import load_library
from tutor_cli.models.cross_encoder_inputs import build_grading_input
from tutor_cli.models.generator import Prompt, encode_prompt
from tutor_cli.models.prompts import build_chat_prompt, build_hint_prompt, build_question_prompt
from tutor_cli.models.registry import ModelRegistry

type Trial = dict[str, Callable[[], float]]  # engine name to a function that returns elapsed seconds

_TUTOR_ENGINE = "ours"
_QUESTION_COUNT = 10
_COOLDOWN_SECONDS = 0.3  # lets the previous engine's threads stop busy-waiting


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def run_trials(title: str, trials: list[Trial]) -> None:
    """Run `trials` after one warm-up trial and print each engine's mean latency."""
    durations = defaultdict(list)
    for trial in [trials[0], *trials]:
        for engine, timer in trial.items():
            time.sleep(_COOLDOWN_SECONDS)
            durations[engine].append(timer())
    means_ms = {engine: statistics.mean(seconds[1:]) * 1000 for engine, seconds in durations.items()}
    print(f"{title}, mean of {len(trials)}:")
    for engine, mean_ms in means_ms.items():
        print(f"   {engine}: {mean_ms:.1f} ms, {mean_ms / means_ms[_TUTOR_ENGINE]:.1f} times {_TUTOR_ENGINE}")


def build_prompts(questions: list[Question], backends: Backends) -> Iterator[Prompt]:
    """Yield hint, chat and question prompts for the first evidence sentence of each of `questions`."""
    for question in questions:
        sentence = question.evidence[0]
        yield build_hint_prompt(sentence, question.text, question.answers[0])
        yield build_chat_prompt(sentence)
        for _, answer in select_answer_spans(sentence, backends)[:1]:
            yield build_question_prompt(sentence, answer, "")


def benchmark_generator(
    questions: list[Question], models: ModelRegistry, call_remote: RemoteCall, include_llama: bool
) -> None:
    generator = models.generator
    backends = create_backends(models)
    for beam_count, title in ((1, "An utterance with 1 beam"), (4, "An utterance with 4 beams")):
        remote_timers = {"CTranslate2 int8": "time_ctranslate", "transformers fp32": "time_transformers"}
        if include_llama and beam_count == 1:
            remote_timers["llama.cpp Q8_0"] = "time_llama"
        trials = []
        for prompt in build_prompts(questions, backends):
            for best in generator.generate_hypotheses(prompt, beam_count)[:1]:
                prompt_ids = encode_prompt(prompt.text, generator.session.encode)
                token_count = len(generator.session.encode(f" {best.text}")) + 1  # includes the end token
                trial: Trial = {
                    _TUTOR_ENGINE: partial(measure_seconds, generator.generate_hypotheses, prompt, beam_count)
                }
                for engine, function_name in remote_timers.items():
                    trial[engine] = partial(call_remote, function_name, prompt_ids, token_count, beam_count)
                trials.append(trial)
        run_trials(title, trials)


def benchmark_encoders(questions: list[Question], models: ModelRegistry, call_remote: RemoteCall) -> None:
    def build_trials(
        function: Callable[..., object], remote_timer: str, batches: Sequence[object]
    ) -> list[Trial]:
        return [
            {
                _TUTOR_ENGINE: partial(measure_seconds, function, batch),
                "sentence-transformers": partial(call_remote, remote_timer, batch),
            }
            for batch in batches
        ]

    repeated_questions = questions + questions
    for batch_size in (1, 8):
        batches = [repeated_questions[start : start + batch_size] for start in range(_QUESTION_COUNT)]
        texts = [[question.evidence[0] for question in batch] for batch in batches]
        grading_inputs = [
            [
                build_grading_input(question.text, question.evidence[0], question.answers[0])
                for question in batch
            ]
            for batch in batches
        ]
        run_trials(f"Embedding {batch_size}", build_trials(models.embedder.embed, "time_embedder", texts))
        run_trials(
            f"Cross-encoding {batch_size}",
            build_trials(models.judge.predict_log_probs, "time_cross_encoder", grading_inputs),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline_python", metavar="PYTHON", type=Path, help=BASELINE_PYTHON_HELP)
    parser.add_argument("--llama", help="the llama-server executable")
    arguments = parser.parse_args()
    models = ModelRegistry("cpu")
    candidates = [
        question
        for lesson in load_library(print).values()
        for question in lesson.questions
        if question.evidence and question.answers
    ]
    questions = random.Random(0).sample(candidates, _QUESTION_COUNT)
    with start_baseline_process(arguments.baseline_python) as call_remote:
        if arguments.llama:
            call_remote("start_llama_server", arguments.llama)
        benchmark_generator(questions, models, call_remote, include_llama=bool(arguments.llama))
        benchmark_encoders(questions, models, call_remote)


if __name__ == "__main__":
    main()
