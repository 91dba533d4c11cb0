"""Matching of an answer in the student's own words to one of a question's options, or to none."""

from collections.abc import Sequence

import numpy as np

from tutor_cli.models.batching import Matrix
from tutor_cli.models.cross_encoder_inputs import build_grading_input
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.classifier_heads import Vector, compute_logits, compute_softmax
from tutor_cli.nlu.grading.answer_pair import AnswerPair
from tutor_cli.nlu.grading.features import extract_answer_features
from tutor_cli.nlu.passage_index import index_passage


def extract_option_features(pairs: Sequence[AnswerPair], models: ModelRegistry) -> Matrix:
    """Return a row for each option's pair: its features, and their differences from the mean of all options.

    The passage is withheld, so that a true option has no advantage over a false one.
    """
    inputs = [build_grading_input(pair.question, pair.utterance, pair.answer) for pair in pairs]
    logits = models.judge.compute_logits(inputs)
    features = extract_answer_features(pairs, logits, index_passage(""), models.embedder)
    return np.hstack([features, features - features.mean(axis=0)])


def predict_option_probabilities(pairs: Sequence[AnswerPair], models: ModelRegistry) -> Vector:
    """Return the probability that the utterance means each option. The remainder is for none of them."""
    logits = compute_logits("option", extract_option_features(pairs, models))[:, 0]
    return compute_softmax(np.append(logits, np.float32(0)))[:-1]
