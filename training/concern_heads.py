"""Fitting of the two text-only classifiers in `tutor_cli.nlu.concern_classifier`."""

import random
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from training.datasets.answers import load_labelled_utterances
from training.datasets.utterance import UtteranceSource
from training.sparse_features import build_indicator_matrix
from tutor_cli.domain.enums import Intent
from tutor_cli.models.embedder import Embedder
from tutor_cli.nlu.concern_classifier import NGRAM_BUCKET_COUNT, compute_rbf_kernel, hash_ngrams

# Every line of these sources is used, and a sample of the answers from the others.
_COMPLETE_SOURCES = (
    UtteranceSource.NON_ANSWERS,
    UtteranceSource.SENSITIVE_ANSWERS,
    UtteranceSource.CHAT_REPLIES,
)
_ANSWER_SAMPLE_RATE = 0.03
_NGRAM_L2_PENALTY = 0.05
_SVM_MISCLASSIFICATION_COST = 3


def fit_concern_heads(data_directory: Path, embedder: Embedder) -> dict[str, NDArray[Any]]:
    rng = random.Random(0)
    label_by_text = {
        example.corrected_text: example.intent == Intent.CONCERN
        for example in load_labelled_utterances(data_directory)
        if example.source in _COMPLETE_SOURCES or rng.random() < _ANSWER_SAMPLE_RATE
    }
    labels = list(label_by_text.values())
    counts = build_indicator_matrix(list(map(hash_ngrams, label_by_text)), NGRAM_BUCKET_COUNT)
    transformer = TfidfTransformer().fit(counts)
    regression = LogisticRegression(alpha=_NGRAM_L2_PENALTY, max_iter=300).fit(
        transformer.transform(counts), labels
    )
    embeddings = embedder.embed(list(label_by_text))
    svm = SVC(C=_SVM_MISCLASSIFICATION_COST, kernel="precomputed")
    svm.fit(compute_rbf_kernel(embeddings, embeddings), labels)
    print(f"concern: {sum(labels)} of {len(labels)} lines, {len(svm.support_)} support vectors")
    return {
        "concern_ngrams.idf": transformer.idf_.astype(np.float16),
        "concern_ngrams.weight": regression.coef_[0].astype(np.float16),
        "concern_ngrams.bias": regression.intercept_.astype(np.float32),
        "concern_svm.vectors": embeddings[svm.support_].astype(np.float16),
        "concern_svm.weight": svm.dual_coef_[0].astype(np.float32),
        "concern_svm.bias": svm.intercept_.astype(np.float32),
    }
