"""Fit the part-of-speech tagger and the sense ranker: python -m training.train_word_senses DATA_DIRECTORY."""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from training.datasets.readers import Row, read_dataset
from tutor_cli.models.batching import Matrix
from tutor_cli.models.embedder import Embedder
from tutor_cli.nlu.part_of_speech_tagger import HASH_BUCKET_COUNT, WEIGHTS_PATH, hash_features
from tutor_cli.nlu.sense_ranker import compute_sense_similarities, extract_lexical_sense_features
from tutor_cli.text.dictionary import PartOfSpeech, find_entries, get_entries, list_headwords
from tutor_cli.text.tokenization import fold_word
from tutor_cli.text.word_occurrence import Occurrence, find_example_occurrence, find_occurrences

_TAGGER_REGULARIZATION = 2.0
_RANKER_REGULARIZATION = 0.1
_MAX_RANKER_ROWS = 1500
_MAX_ROWS_PER_LEMMA = 4  # so that the most frequent words, which students seldom look up, do not dominate
# A WordNet definition labels one of our senses if it is this similar to it, and this much less to the next.
_MIN_ALIGNMENT_SIMILARITY = 0.35
_MIN_ALIGNMENT_MARGIN = 0.1


def iter_tagged_occurrences(rows: Sequence[Row]) -> Iterator[tuple[Occurrence, Row]]:
    """Yield the tagged word of each of `rows` whose position is unambiguous, with the row."""
    for row in rows:
        occurrences = find_occurrences(fold_word(row["word"]), row["sentence"])
        if len(occurrences) == 1:
            yield occurrences[0], row


def fit_tagger(rows: Sequence[Row]) -> Matrix:
    """Return the tagger's weights by hash bucket, fitted on `rows` and on the dictionary's examples."""
    examples = [(occurrence, row["pos"]) for occurrence, row in iter_tagged_occurrences(rows)]
    for headword in list_headwords():
        for entry in get_entries(headword):
            if " " not in headword and (occurrence := find_example_occurrence(entry)):
                examples.append((occurrence, entry.part_of_speech))
    vectorizer = DictVectorizer()
    features = vectorizer.fit_transform(
        dict.fromkeys(hash_features(occurrence), 1) for occurrence, _ in examples
    )
    labels = [list(PartOfSpeech).index(part_of_speech) for _, part_of_speech in examples]
    classifier = LogisticRegression(alpha=_TAGGER_REGULARIZATION, fit_intercept=False, max_iter=300)
    classifier.fit(features, labels)
    weights = np.zeros((HASH_BUCKET_COUNT, len(PartOfSpeech)), np.float16)
    weights[vectorizer.feature_names_] = classifier.coef_.T
    print(f"Tagger: {len(examples)} examples")
    return weights


def fit_rankers(rows: Sequence[Row], embedder: Embedder) -> dict[str, Matrix]:
    """Return the ranker's weights without and with the semantic features, by tensor name."""
    lexical_examples = []
    full_examples = []
    row_counts: Counter[str] = Counter()
    for occurrence, row in iter_tagged_occurrences(random.Random(0).sample(rows, len(rows))):
        entries = [entry for entry in find_entries(occurrence.word) if entry.part_of_speech == row["pos"]]
        if len(entries) < 2 or row_counts[row["lemma"]] == _MAX_ROWS_PER_LEMMA:
            continue
        row_counts[row["lemma"]] += 1
        meaning_vectors = embedder.embed_many_cached([entry.meaning for entry in entries])
        similarities = meaning_vectors @ embedder.embed_cached(row["definitions"][0])
        second_similarity, best_similarity = np.sort(similarities)[-2:]
        if best_similarity < max(_MIN_ALIGNMENT_SIMILARITY, second_similarity + _MIN_ALIGNMENT_MARGIN):
            continue
        label = int(similarities.argmax())
        features = extract_lexical_sense_features(occurrence, entries)
        lexical_examples.append((features, label))
        full_examples.append(
            (np.hstack([features, compute_sense_similarities(occurrence, entries, embedder)]), label)
        )
        if len(full_examples) == _MAX_RANKER_ROWS:
            break
    first_sense_accuracy = np.mean([label == 0 for _, label in full_examples])
    print(f"Ranker: {len(full_examples)} examples; the first sense is right for {first_sense_accuracy:.1%}")
    all_weights = [_fit_pairwise_logit(examples) for examples in (lexical_examples, full_examples)]
    return {f"sense.{len(weights)}": weights for weights in all_weights}


def _fit_pairwise_logit(examples: Sequence[tuple[Matrix, int]]) -> Matrix:
    """Return weights that score the labelled row of each feature matrix in `examples` above its other rows."""
    differences = np.vstack(
        [features[label] - np.delete(features, label, axis=0) for features, label in examples]
    )
    classifier = LogisticRegression(alpha=_RANKER_REGULARIZATION, fit_intercept=False, max_iter=1000)
    classifier.fit(np.vstack([differences, -differences]), np.repeat([1, 0], len(differences)))
    weights: Matrix = classifier.coef_[0].astype(np.float32)
    accuracy = np.mean([(features @ weights).argmax() == label for features, label in examples])
    print(f"  {len(weights)} features: training accuracy {accuracy:.1%}, weights {weights.round(2)}")
    return weights


def main() -> None:
    """Fit the selected models on `words/senses-train`, and write them to `WEIGHTS_PATH`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--only", choices=["tagger", "ranker"], help="keep the weights of the other model")
    arguments = parser.parse_args()
    rows = read_dataset(arguments.data_directory, "words/senses-train")
    tensors = {}
    if arguments.only != "ranker":
        tensors["part_of_speech"] = fit_tagger(rows)
    if arguments.only != "tagger":
        tensors |= fit_rankers(rows, Embedder("cpu"))
    previous_tensors = load_file(WEIGHTS_PATH) if arguments.only else {}
    save_file(previous_tensors | tensors, WEIGHTS_PATH)


if __name__ == "__main__":
    main()
