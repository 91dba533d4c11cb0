"""Model-labelled ratings of generator output, used to train both the generator and the cross-encoder.

`python -m training.datasets.ratings TASK COUNT` prints hypotheses to rate for COUNT new contexts. The contexts
come from text that was not written for the generator.
"""

import argparse
import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from training.datasets.generation import TASKS
from training.datasets.readers import (
    TEXT_DIRECTORY,
    is_held_out,
    load_graded_questions,
    read_text_lines,
    read_text_table,
)
from tutor_cli.domain.lesson import GAP
from tutor_cli.generation.answer_spans import select_answer_spans
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.generation.reranking import generate_valid_hypotheses
from tutor_cli.generation.validators import (
    is_valid_hint,
    is_valid_opener,
    is_valid_question,
    is_valid_rewrite,
)
from tutor_cli.models.cross_encoder_inputs import CrossEncoderInput, GradeLabel, build_wording_input
from tutor_cli.models.generator import Prompt
from tutor_cli.models.prompts import (
    build_chat_prompt,
    build_cloze_prompt,
    build_hint_prompt,
    build_question_prompt,
)
from tutor_cli.models.registry import ModelRegistry

_ESCAPED_NEWLINE = " // "  # encodes a line break in a context


class Rating(NamedTuple):
    task: str
    context: str
    text: str
    is_acceptable: bool


def load_ratings(pattern: str = "*") -> Iterator[Rating]:
    """Yield the ratings in the files matching `pattern`: "+" is acceptable, "-" is not, "=" is a correction."""
    for path in sorted(TEXT_DIRECTORY.glob(f"rated/{pattern}.txt")):
        task = path.stem.split("-")[0]
        context = ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("# "):
                context = line[2:].replace(_ESCAPED_NEWLINE, "\n")
            elif line.startswith(("+ ", "- ", "= ")):
                yield Rating(task, context, line[2:], is_acceptable=not line.startswith("-"))


def build_wording_examples() -> Iterator[tuple[CrossEncoderInput, GradeLabel]]:
    """Yield a cross-encoder input and label for each rating in the training split."""
    for rating in load_ratings():
        if not is_held_out(rating.context):
            label = GradeLabel.YES if rating.is_acceptable else GradeLabel.NO
            yield build_wording_input(rating.task, rating.context, rating.text), label


def rebuild_prompt(task: str, context: str) -> Prompt:
    """Return the prompt for `task` whose serialized context is `context`."""
    if task == "chat":
        return build_chat_prompt(context)
    if task == "hint":
        question, answer, sentence = (line.partition(": ")[2] for line in context.split("\n"))
        return build_hint_prompt(sentence, question, answer)
    prefix, answer, suffix = re.split(r"[\[\]]", context, maxsplit=2)
    if task == "ask":
        return build_question_prompt(prefix + answer + suffix, answer, "")
    return build_cloze_prompt(prefix + GAP + suffix, answer)


def _sample_prompts(
    task: str, rng: random.Random, backends: Backends
) -> Iterator[tuple[Prompt, Callable[[str], bool]]]:
    """Yield prompts for `task` in random order, each with the validator for its hypotheses."""
    questions = load_graded_questions()
    rng.shuffle(questions)
    if task == "unstem":
        clozes = read_text_table("unrated/stems*.txt", 2)
        for cloze, answer in rng.sample(clozes, len(clozes)):
            yield build_cloze_prompt(cloze, answer), partial(is_valid_rewrite, cloze=cloze, answer=answer)
    elif task == "hint":
        for graded in questions:
            if graded.evidence:
                prompt = build_hint_prompt(
                    graded.sentences[graded.evidence[0]], graded.question, graded.keys[0]
                )
                yield prompt, partial(is_valid_hint, question=graded.question, answers=tuple(graded.keys))
    else:
        passages = [tuple(line.split(" | ")) for line in read_text_lines("unrated/passages*.txt")]
        passages += rng.sample(sorted({tuple(graded.sentences) for graded in questions}), len(passages) // 2)
        sentence_pairs = [
            pair for passage in passages for pair in zip(("", *passage[:-1]), passage, strict=True)
        ]
        for previous_sentence, sentence in rng.sample(sentence_pairs, len(sentence_pairs)):
            if task == "chat":
                yield build_chat_prompt(sentence), partial(is_valid_opener, sentence=sentence)
            elif spans := select_answer_spans(sentence, backends)[:2]:
                _, answer = rng.choice(spans[:1] + spans)  # the top-ranked span has double weight
                prompt = build_question_prompt(sentence, answer, previous_sentence)
                yield prompt, partial(is_valid_question, answer=answer, context=prompt.context)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("context_count", metavar="COUNT", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    backends = create_backends(ModelRegistry())
    rng = random.Random(arguments.seed)
    seen_contexts = {rating.context for rating in load_ratings()}
    target_count = len(seen_contexts) + arguments.context_count
    for prompt, validator in _sample_prompts(arguments.task, rng, backends):
        if len(seen_contexts) >= target_count:
            break
        if prompt.context in seen_contexts:
            continue
        if hypotheses := generate_valid_hypotheses(prompt, validator, backends):
            seen_contexts.add(prompt.context)
            best, *others = hypotheses
            print("# " + prompt.context.replace("\n", _ESCAPED_NEWLINE))
            for hypothesis in [best, *rng.sample(others, min(len(others), 1))]:
                print(f"? {hypothesis.text}")


if __name__ == "__main__":
    main()
