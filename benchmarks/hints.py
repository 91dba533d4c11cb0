"""The generator's share of hints on mctest-dev and race-dev: python -m benchmarks.hints DATA [--rating-directory DIR]

One question is sampled from each lesson. For each question whose first hint is generated, `sample.jsonl` in
DIR has that hint and the built-in hint that it replaces, shuffled. `sources.json` has the source of each row.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.data import create_argument_parser, sample_lessons
from tutor_cli.dialogue.hints.guiding_question import GuidingQuestion, Rejection
from tutor_cli.dialogue.hints.hint import Hint
from tutor_cli.dialogue.hints.sequence import HintSequence
from tutor_cli.domain.enums import Source
from tutor_cli.domain.lesson import DEFAULT_HINTS, Lesson, Question
from tutor_cli.generation.backend import Backends, TemplateGenerationBackend, create_backends
from tutor_cli.generation.question_rewriting import format_question
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.evidence_retrieval import find_evidence
from tutor_cli.nlu.passage_index import PassageIndex

_DATASET_NAMES = ("mctest-dev", "race-dev")


@dataclass(frozen=True)
class HintResult:
    """The hints for one question, with and without the generator."""

    lesson: Lesson
    question: Question
    prompt_text: str
    guiding_question: GuidingQuestion | Rejection
    hints: list[Hint]
    built_in_hints: list[Hint]


def list_hints(sequence: HintSequence) -> list[Hint]:
    """Return the hints of `sequence` for a student who requests all of them."""
    hints: list[Hint] = []
    while hint := sequence.get_next_hint([used.id for used in hints], DEFAULT_HINTS, set()):
        hints.append(hint)
    return hints


def collect_hints(lesson: Lesson, question: Question, backends: Backends) -> HintResult:
    """Return the hints for `question`. Both sequences have the same prompt and evidence."""
    passage = PassageIndex(lesson.paragraphs)
    prompt_text = format_question(question, backends).text
    evidence = find_evidence(question, passage, backends.nlu)
    sequence = HintSequence(question, prompt_text, evidence, passage, backends)
    template_backends = replace(backends, generation=TemplateGenerationBackend())
    built_in_hints = list_hints(HintSequence(question, prompt_text, evidence, passage, template_backends))
    guiding_question = sequence.get_guiding_question()
    return HintResult(lesson, question, prompt_text, guiding_question, list_hints(sequence), built_in_hints)


def print_figures(name: str, results: list[HintResult]) -> None:
    """Print the generator's share by the number of hints taken, the leak count and the rejection counts."""
    print(f"{name}: {len(results)} questions")
    for hint_count in range(1, DEFAULT_HINTS + 1):
        hints = [hint for result in results for hint in result.hints[:hint_count]]
        generated_count = sum(hint.source == Source.GENERATOR for hint in hints)
        share = generated_count / len(hints)
        print(f"  generated, at {hint_count} per question: {generated_count} of {len(hints)} ({share:.1%})")
    leak_count = sum(
        reveals_answer(hint.text, result.question) for result in results for hint in result.hints
    )
    print(f"  hints that contain the answer: {leak_count}")
    outcomes = [result.guiding_question for result in results]
    outcome_counts = Counter(
        f"rejected, {outcome}" if isinstance(outcome, Rejection) else f"written by task {outcome.task!r}"
        for outcome in outcomes
    )
    for label, count in sorted(outcome_counts.items()):
        print(f"  {label}: {count}", flush=True)


def write_rating_sample(results: list[HintResult], output_directory: Path, seed: int) -> None:
    """Write each generated first hint and its built-in counterpart, shuffled, and their sources separately."""
    pairs = [
        (result, hint)
        for result in results
        if result.hints[0].source == Source.GENERATOR
        for hint in result.hints[:1] + result.built_in_hints[:1]
    ]
    random.Random(seed).shuffle(pairs)
    rows = [
        {
            "id": index,
            "paragraphs": result.lesson.paragraphs,
            "question": result.prompt_text,
            "options": result.question.options,
            "answer": result.question.answers[0],
            "hint": hint.text,
        }
        for index, (result, hint) in enumerate(pairs)
    ]
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / "sample.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    sources = {index: hint.source for index, (_, hint) in enumerate(pairs)}
    (output_directory / "sources.json").write_text(json.dumps(sources))


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--count", type=int, default=70, help="the number of questions per dataset")
    parser.add_argument("--datasets", nargs="+", default=_DATASET_NAMES)
    parser.add_argument("--rating-directory", type=Path)
    arguments = parser.parse_args()
    backends = create_backends(ModelRegistry())
    random_generator = random.Random(arguments.seed)
    all_results = []
    for dataset_name in arguments.datasets:
        lessons = sample_lessons(arguments.data_directory, dataset_name, arguments.count, arguments.seed)
        results = [
            collect_hints(lesson, random_generator.choice(lesson.questions), backends) for lesson in lessons
        ]
        print_figures(dataset_name, results)
        all_results += results
    print_figures("all", all_results)
    if arguments.rating_directory:
        write_rating_sample(all_results, arguments.rating_directory, arguments.seed)


if __name__ == "__main__":
    main()
