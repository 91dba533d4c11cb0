"""The probabilities of NO, YES and PARTLY for an answer, from the key alone."""

from collections.abc import Sequence

import numpy as np

from tutor_cli.models.activations import log_softmax
from tutor_cli.models.batching import Matrix
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.nlu.classifier_heads import compute_logits
from tutor_cli.nlu.grading.answer_pair import AnswerPair
from tutor_cli.nlu.grading.features import COSINE_COLUMN, RECALL_COLUMN
from tutor_cli.text.lexical_overlap import get_discriminative_tokens

# The grading head is fitted mostly on model-written answers, and is more lenient than people are with a key of
# several words. Below this cosine to such a key, the odds of YES decay. The values here were chosen on the dev sets.
_FULL_CREDIT_COSINE = 0.85
_ODDS_DECAY_RATE = 3.0
# People rate an answer incorrect, and not partial, if it has no word of the key and is very unlikely to be correct.
_REMOTE_YES_THRESHOLD = 0.05
_REMOTE_NO_THRESHOLD = 0.1


def predict_grade_probabilities(pairs: Sequence[AnswerPair], features: Matrix) -> Matrix:
    """Return a row for each of `pairs`."""
    probabilities: Matrix = np.exp(log_softmax(compute_logits("marker", features)))
    for pair, row, answer_features in zip(pairs, probabilities, features, strict=True):
        cosine = answer_features[COSINE_COLUMN]
        if pair.contains_only_answer():
            row[:] = np.eye(len(row))[GradeLabel.YES]
        elif len(get_discriminative_tokens(pair.answer, pair.question)) > 1:
            original = row[GradeLabel.YES]
            scaled = original * np.exp(-_ODDS_DECAY_RATE * max(_FULL_CREDIT_COSINE - cosine, 0))
            row[GradeLabel.YES] = scaled / (scaled + 1 - original)
            row[GradeLabel.PARTLY] += original - row[GradeLabel.YES]
        is_remote = row[GradeLabel.YES] < _REMOTE_YES_THRESHOLD and row[GradeLabel.NO] >= _REMOTE_NO_THRESHOLD
        if is_remote and answer_features[RECALL_COLUMN] == 0:
            row[GradeLabel.NO] += row[GradeLabel.PARTLY]
            row[GradeLabel.PARTLY] = 0
    return probabilities
