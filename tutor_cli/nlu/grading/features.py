"""The inputs of the grading, option and diagnosis heads. Their order is fixed by the trained weights."""

from collections.abc import Sequence

import numpy as np

from tutor_cli.models.activations import log_softmax
from tutor_cli.models.batching import Matrix
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.models.embedder import Embedder
from tutor_cli.nlu.classifier_heads import Vector
from tutor_cli.nlu.grading.answer_pair import AnswerPair
from tutor_cli.nlu.grading.grade import ANSWER_LABEL_COUNT
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import lemmatize

COSINE_COLUMN = ANSWER_LABEL_COUNT + 1
RECALL_COLUMN = COSINE_COLUMN + 1
_MIN_LOG_PROBABILITY = -7


def extract_answer_features(
    pairs: Sequence[AnswerPair], logits: Matrix, passage: PassageIndex, embedder: Embedder
) -> Matrix:
    """Return a row of features for each of `pairs`, given the cross-encoder's `logits` for it."""
    answer_log_probs = np.maximum(log_softmax(logits[:, :ANSWER_LABEL_COUNT]), _MIN_LOG_PROBABILITY)
    non_answer_probabilities = np.exp(log_softmax(logits[:, : len(GradeLabel)]))[:, ANSWER_LABEL_COUNT:].sum(
        axis=1
    )
    rows = []
    for pair, log_probs, non_answer_probability in zip(
        pairs, answer_log_probs, non_answer_probabilities, strict=True
    ):
        cosine = embedder.embed_cached(pair.utterance) @ embedder.embed_cached(pair.answer.lower())
        rows.append([*log_probs, non_answer_probability, cosine, *pair.extract_lexical_features(passage)])
    return np.array(rows, np.float32)


def extract_diagnosis_features(
    pair: AnswerPair, logits: Vector, answer_features: Vector, passage: PassageIndex
) -> Vector:
    """Return `answer_features`, the diagnosis log-probabilities, and how much of the utterance is in `passage`."""
    log_probs = np.maximum(log_softmax(logits[None, len(GradeLabel) :])[0], _MIN_LOG_PROBABILITY)
    lemmas = {lemmatize(token) for token in pair.get_extra_tokens()}
    sentence_count = max((len(lemmas.intersection(sentence)) for sentence in passage.lemmas), default=0)
    counts = [len(lemmas & passage.lemma_set), sentence_count]
    overlaps = [count / max(len(lemmas), 1) for count in counts]
    return np.concatenate([answer_features, log_probs, overlaps, np.log1p(counts)], dtype=np.float32)
