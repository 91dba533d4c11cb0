"""Cross-validation of the explanation quality head with and without iSTART's LSA and topic model features.

Usage: python -m benchmarks.explanation_features DATA [--no-models]
"""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import rel_entr
from sklearn.decomposition import LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from benchmarks.data import create_argument_parser
from training.datasets.choices import ExplanationExample, load_explanations
from training.datasets.readers import read_dataset
from tutor_cli.generation.backend import create_backends
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.explanation_scorer import extract_explanation_features

type FeatureMatrix = NDArray[np.float64]

_CORPUS_NAMES = ("fairytaleqa-train", "mctest-train", "squad2-train")
_MAX_PASSAGES_PER_CORPUS = 500
_MIN_DOCUMENT_FREQUENCY = 2
_LSA_DIMENSION_COUNT = 200
_TOPIC_COUNT = 50
_TOPIC_ITERATION_COUNT = 5
_FOLD_COUNT = 5


def load_corpus(data_directory: Path, seed: int) -> list[str]:
    """Return a sample of the passages of each of `_CORPUS_NAMES`."""
    passages = []
    for name in _CORPUS_NAMES:
        rows = read_dataset(data_directory, f"lessons/{name}")
        sampled_rows = random.Random(seed).sample(rows, min(len(rows), _MAX_PASSAGES_PER_CORPUS))
        passages += [" ".join(row["paragraphs"]) for row in sampled_rows]
    return passages


def extract_latent_features(
    examples: Sequence[ExplanationExample], corpus: list[str], seed: int
) -> tuple[FeatureMatrix, FeatureMatrix]:
    """Return the LSA cosines and topic divergences of each example from its sentence, context and passage."""
    vectorizer = CountVectorizer(stop_words="english", min_df=_MIN_DOCUMENT_FREQUENCY)
    corpus_counts = vectorizer.fit_transform(corpus)
    utterance_counts = vectorizer.transform([example.utterance for example in examples])
    reference_counts = [
        vectorizer.transform([example.target.sentence for example in examples]),
        vectorizer.transform([" ".join(example.target.previous_sentences) for example in examples]),
        vectorizer.transform([" ".join(example.target.passage.paragraphs) for example in examples]),
    ]
    decomposition = TruncatedSVD(_LSA_DIMENSION_COUNT, random_state=seed)
    lsa = make_pipeline(TfidfTransformer(sublinear_tf=True), decomposition, Normalizer()).fit(corpus_counts)
    vectors = lsa.transform(utterance_counts)
    cosines = [(vectors * lsa.transform(counts)).sum(axis=1) for counts in reference_counts]
    topic_model = LatentDirichletAllocation(_TOPIC_COUNT, max_iter=_TOPIC_ITERATION_COUNT, random_state=seed)
    topics = topic_model.fit(corpus_counts).transform(utterance_counts)
    divergences = []
    for counts in reference_counts:
        reference_topics = topic_model.transform(counts)
        divergence = rel_entr(topics, reference_topics) + rel_entr(reference_topics, topics)
        divergences.append(np.log1p(divergence.sum(axis=1) / 2))
    return np.column_stack(cosines), np.column_stack(divergences)


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--no-models", action="store_true")
    arguments = parser.parse_args()
    backend = create_backends(None if arguments.no_models else ModelRegistry()).nlu
    examples = list(load_explanations())
    corpus = load_corpus(arguments.data_directory, arguments.seed)
    lsa_features, topic_features = extract_latent_features(examples, corpus, arguments.seed)
    base_features = np.array(
        [extract_explanation_features(example.utterance, example.target, backend) for example in examples]
    )
    qualities = np.array([example.quality for example in examples])
    groups = [example.group for example in examples]
    print(f"{len(examples)} explanations, {_FOLD_COUNT} folds by passage, {len(corpus)} corpus passages")
    for name, extra_features in (
        ("base", []),
        ("with LSA", [lsa_features]),
        ("with topics", [topic_features]),
        ("with both", [lsa_features, topic_features]),
    ):
        features = csr_matrix(np.hstack([base_features, *extra_features]))
        classifier = LogisticRegression(alpha=1 / 3, max_iter=500)
        predicted = cross_val_predict(
            classifier, features, qualities, groups=groups, cv=GroupKFold(_FOLD_COUNT)
        )
        accuracy = np.mean(predicted == qualities)
        overrated_fraction = np.mean(predicted[qualities == 0] >= 2)
        print(f"{name}: {accuracy:.1%} exact; {overrated_fraction:.1%} of quality 0 get two stars or more")


if __name__ == "__main__":
    main()
