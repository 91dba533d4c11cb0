"""The mixture of tasks on which the cross-encoder is trained, as groups of examples that share a context."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from training.datasets.answers import load_labelled_utterances
from training.datasets.choices import build_choice_examples, build_explanation_examples
from training.datasets.diagnosed import load_diagnosed_answers
from training.datasets.evidence import build_evidence_examples
from training.datasets.ratings import build_wording_examples
from training.datasets.readers import is_held_out
from training.datasets.utterance import LabelledUtterance, TrainingExample, UtteranceSource
from tutor_cli.domain.enums import Diagnosis
from tutor_cli.models.cross_encoder_inputs import CrossEncoderInput, GradeLabel, build_grading_input
from tutor_cli.nlu.grading.context import find_key_sentences, find_source_sentences, format_context
from tutor_cli.nlu.passage_index import index_passage

type ExampleGroup = list[TrainingExample]

_MAX_GROUP_SIZE = 6
_MAX_CONTEXT_SENTENCES = 3
_MAX_DIAGNOSED_CONTEXT_SENTENCES = 4
_CONTEXT_DROPOUT_RATE = 0.2
_SAMPLE_RATES = {UtteranceSource.WRITTEN: 0.8, UtteranceSource.STORIES: 0.6, UtteranceSource.AUGMENTED: 0.75}
_DIAGNOSED_REPEAT_RATE = 0.5
_EVIDENCE_SAMPLE_RATE = 0.8
_CHOICE_SAMPLE_RATE = 0.65
_EXPLANATION_REPEATS = 2
_PASSAGE_DIAGNOSES = (Diagnosis.NOT_IN_TEXT, Diagnosis.OFF_QUESTION)  # undecidable without the passage


def build_epoch(data_directory: Path, seed: int) -> list[ExampleGroup]:
    """Return the shuffled groups of one epoch."""
    rng = random.Random(seed)
    utterances = [
        utterance
        for utterance in load_labelled_utterances(data_directory, seed)
        if rng.random() < _SAMPLE_RATES.get(utterance.source, 1)
    ]
    utterances += [answer for answer in load_diagnosed_answers(rng) if rng.random() < _DIAGNOSED_REPEAT_RATE]
    other_examples: list[tuple[CrossEncoderInput, int]] = [
        *(
            row
            for row in build_evidence_examples(data_directory, seed)
            if rng.random() < _EVIDENCE_SAMPLE_RATE
        ),
        *(row for row in build_choice_examples(data_directory, seed) if rng.random() < _CHOICE_SAMPLE_RATE),
        *build_wording_examples(),
        *list(build_explanation_examples()) * _EXPLANATION_REPEATS,
    ]
    examples_by_context = defaultdict(list)
    for model_input, label in other_examples:
        examples_by_context[model_input.context].append(TrainingExample(model_input, (label,)))
    groups = list(_group_utterances(utterances, rng))
    for examples in examples_by_context.values():
        groups += _split_randomly(examples, rng)
    rng.shuffle(groups)
    return groups


def _split_randomly[T](items: Sequence[T], rng: random.Random) -> list[list[T]]:
    """Return `items` shuffled into lists of similar size, none longer than `_MAX_GROUP_SIZE`."""
    shuffled = rng.sample(items, len(items))
    group_count = -(-len(items) // _MAX_GROUP_SIZE)
    return [shuffled[index::group_count] for index in range(group_count)]


def _group_utterances(utterances: Iterable[LabelledUtterance], rng: random.Random) -> Iterator[ExampleGroup]:
    utterances_by_question = defaultdict(list)
    for utterance in utterances:
        if not is_held_out(utterance.group):
            utterances_by_question[utterance.passage, utterance.question].append(utterance)
    for question_utterances in utterances_by_question.values():
        for group in _split_randomly(question_utterances, rng):
            has_context = bool(group[0].answer_key) and rng.random() > _CONTEXT_DROPOUT_RATE
            context = select_shared_context(group) if has_context else ""
            yield [_build_training_example(utterance, context) for utterance in group]


def select_shared_context(group: Sequence[LabelledUtterance]) -> str:
    """Return the key's sentences, and the source sentences of as many utterances of `group` as fit."""
    first = group[0]
    passage = index_passage(first.passage)
    indexes = find_key_sentences(first.question, first.answer_key, passage)
    # An off-question answer can be recognized only if its source sentence is present, so those come first.
    for utterance in sorted(group, key=lambda utterance: utterance.diagnosis != Diagnosis.OFF_QUESTION):
        is_diagnosed = utterance.source == UtteranceSource.DIAGNOSED
        if len(indexes) < (_MAX_DIAGNOSED_CONTEXT_SENTENCES if is_diagnosed else _MAX_CONTEXT_SENTENCES):
            indexes |= find_source_sentences(first.question, utterance.corrected_text, passage)
    return format_context(indexes, passage)


def _build_training_example(utterance: LabelledUtterance, context: str) -> TrainingExample:
    model_input = build_grading_input(
        utterance.question, utterance.corrected_text, utterance.answer_key, context
    )
    labels = (GradeLabel.NO, GradeLabel.PARTLY) if utterance.may_be_partial else (utterance.label,)
    is_undecidable = not context and utterance.diagnosis in _PASSAGE_DIAGNOSES
    return TrainingExample(model_input, labels, None if is_undecidable else utterance.diagnosis)
