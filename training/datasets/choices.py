"""Utterances labelled with a scripted choice, and explanations labelled with quality and strategies."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from training.datasets.readers import is_held_out, read_dataset, read_text_lines, read_text_table
from training.datasets.utterance import LabelledUtterance, UtteranceSource
from tutor_cli.models.cross_encoder_inputs import (
    CrossEncoderInput,
    ExplanationLabel,
    GradeLabel,
    build_choice_input,
)
from tutor_cli.nlu.explanation_scorer import STRATEGIES, ExplanationTarget
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexicon import QUESTION_WORDS
from tutor_cli.text.string_kernels import compute_string_kernels
from tutor_cli.text.tokenization import tokenize

_STRATEGY_BY_INITIAL = dict(zip("mpfeb", STRATEGIES, strict=True))
_PUBLIC_CHOICE_SAMPLE_SIZE = 1100


@dataclass(frozen=True)
class ChoiceExample:
    group: str
    choices: list[list[str]]
    utterance: str
    expected_index: int | None  # None if no choice matches
    context: str = ""  # the scene or question that the utterance replies to


def load_written_choices(pattern: str = "*") -> Iterator[ChoiceExample]:
    """Yield the examples in the `choices/` files whose stem matches the glob `pattern`."""
    group = ""
    choices: list[list[str]] = []
    request_groups = {line.removeprefix("G: ") for line in read_text_lines("choices/requests*.txt")}
    for line in read_text_lines(f"choices/{pattern}.txt"):
        tag, _, content = line.partition(" ")
        if tag == "G:":
            group = content
            choices = []
        elif tag == "C:":
            choices.append(content.split(" | "))
        elif tag.isdigit():
            expected_index = int(tag) - 1 if int(tag) else None
            # The group of a request names a domain, not a prompt.
            context = "" if group in request_groups else group
            yield ChoiceExample(group, choices, content, expected_index, context)


def load_public_choices(data_directory: Path) -> Iterator[ChoiceExample]:
    """Yield the examples in the CLINC training set."""
    for row in read_dataset(data_directory, "choices/clinc-train"):
        expected_index = row["expected"] - 1 if row["expected"] else None
        yield ChoiceExample(row["student"], row["choices"], row["student"], expected_index)


def build_choice_examples(data_directory: Path, seed: int) -> Iterator[tuple[CrossEncoderInput, GradeLabel]]:
    """Yield the expected choice and one negative, either random or the most similar, for each utterance."""
    rng = random.Random(seed)
    public = rng.sample(list(load_public_choices(data_directory)), _PUBLIC_CHOICE_SAMPLE_SIZE)
    for example in [*load_written_choices(), *public]:
        if is_held_out(example.group):
            continue
        negatives = [
            choice for index, choice in enumerate(example.choices) if index != example.expected_index
        ]
        hard_negative = max(
            negatives, key=lambda choice: compute_string_kernels(" ".join(choice), example.utterance)
        )
        negative = rng.choice([hard_negative, rng.choice(negatives)])
        yield build_choice_input(negative, example.utterance), GradeLabel.NO
        if example.expected_index is not None:
            yield (
                build_choice_input(example.choices[example.expected_index], example.utterance),
                GradeLabel.YES,
            )


@dataclass(frozen=True)
class ExplanationExample:
    group: str
    target: ExplanationTarget
    utterance: str
    quality: int
    strategies: frozenset[str]


def load_explanations() -> Iterator[ExplanationExample]:
    """Yield the examples in `explanations/*.txt`, with spelling corrected."""
    group = ""
    sentences: list[str] = []
    sentence_index = 0
    for line in read_text_lines("explanations/*.txt"):
        tag, _, content = line.partition(" ")
        if tag == "P:":
            group = content
            sentences = content.split(" | ")
            passage = PassageIndex(sentences)
        elif tag == "S:":
            sentence_index = int(content) - 1
        elif tag.isdigit():
            initials, _, text = content.partition(" | ")
            target = ExplanationTarget(sentences[sentence_index], tuple(sentences[:sentence_index]), passage)
            strategies = frozenset(_STRATEGY_BY_INITIAL[initial] for initial in initials.strip("-"))
            yield ExplanationExample(group, target, target.correct_utterance(text), int(tag), strategies)


def _get_explanation_label(example: ExplanationExample) -> ExplanationLabel:
    """Return the cross-encoder label for the quality of `example`; quality 2 is split by strategy."""
    labels_by_quality = (
        ExplanationLabel.NONE,
        ExplanationLabel.RESTATES,
        ExplanationLabel.LINKS if "bridging" in example.strategies else ExplanationLabel.ADDS,
        ExplanationLabel.REASONS,
    )
    return labels_by_quality[example.quality]


def build_explanation_examples() -> Iterator[tuple[CrossEncoderInput, ExplanationLabel]]:
    """Yield a cross-encoder input and label for each explanation in the training split."""
    for example in load_explanations():
        if not is_held_out(example.group):
            yield example.target.build_input(example.utterance), _get_explanation_label(example)


def load_open_responses() -> Iterator[LabelledUtterance]:
    """Yield opinions, role-play utterances and explanations: answers with no key, often in the first person."""
    source = UtteranceSource.OPEN_RESPONSES
    for question, text in read_text_table("lines/opinions*.txt", 2):
        yield LabelledUtterance(source, text, "", question, "", text, GradeLabel.NO)
    for example in [*load_written_choices("scenes*"), *load_written_choices("ideas*")]:
        if example.expected_index is not None and QUESTION_WORDS.isdisjoint(tokenize(example.utterance)[:1]):
            yield LabelledUtterance(
                source, example.group, "", example.group, "", example.utterance, GradeLabel.NO
            )
    for explanation in load_explanations():
        if explanation.quality:
            passage = "\n".join(explanation.target.passage.paragraphs)
            question = "What does this sentence mean?"
            yield LabelledUtterance(
                source, explanation.group, passage, question, "", explanation.utterance, GradeLabel.NO
            )
