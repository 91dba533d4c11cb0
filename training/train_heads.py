"""Fit the classifier heads on text held out from the cross-encoder: python -m training.train_heads DATA

Run `tutor models install` first, so that the installed cross-encoder has the latest adapter.
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score

from training.choice_network import fit_choice_network
from training.concern_heads import fit_concern_heads
from training.datasets.answers import load_labelled_utterances
from training.datasets.choices import (
    load_explanations,
    load_open_responses,
    load_public_choices,
    load_written_choices,
)
from training.datasets.diagnosed import load_diagnosed_answers, read_annotated_questions
from training.datasets.evidence import load_evidence_queries
from training.datasets.mixture import select_shared_context
from training.datasets.readers import is_held_out
from training.datasets.utterance import LabelledUtterance, UtteranceSource
from training.sparse_features import build_indicator_matrix
from tutor_cli.domain.enums import Diagnosis, Intent
from tutor_cli.domain.lesson import Question
from tutor_cli.models.activations import log_softmax
from tutor_cli.models.cross_encoder_inputs import GradeLabel, build_grading_input
from tutor_cli.models.embedder import Embedder
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.choice_matcher import extract_choice_features
from tutor_cli.nlu.evidence_retrieval import extract_evidence_features
from tutor_cli.nlu.explanation_scorer import STRATEGIES, extract_explanation_features
from tutor_cli.nlu.grading.answer_pair import AnswerPair
from tutor_cli.nlu.grading.features import extract_answer_features, extract_diagnosis_features
from tutor_cli.nlu.grading.neural_grader import NeuralGrader
from tutor_cli.nlu.grading.option_matcher import extract_option_features
from tutor_cli.nlu.intent_classifier import (
    ANSWER_INDEX,
    HASHED_FEATURE_COUNT,
    INTENTS,
    NON_ANSWER_INDEX,
    IntentContext,
    build_gate_features,
    extract_hashed_features,
    load_intent_examples,
    score_nearest_examples,
)
from tutor_cli.nlu.lexical_backend import LexicalNluBackend
from tutor_cli.nlu.neural_backend import NeuralNluBackend
from tutor_cli.nlu.passage_index import index_passage
from tutor_cli.paths import get_resource_path
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.spelling_correction import correct_spelling
from tutor_cli.text.tokenization import tokenize

type Tensors = dict[str, NDArray[Any]]

# Human-written answers are upweighted: they are fewer than model-written ones, and harder to grade.
_HUMAN_SOURCES = (UtteranceSource.CHILDREN, UtteranceSource.STORIES)
_HUMAN_SAMPLE_WEIGHT = 3
# The intent classifier uses every example of these sources, and a random sample of the others.
_INTENT_SOURCES = (
    UtteranceSource.NON_ANSWERS,
    UtteranceSource.SENSITIVE_ANSWERS,
    UtteranceSource.CHAT_REPLIES,
    UtteranceSource.OPEN_RESPONSES,
)
_OTHER_SOURCE_SAMPLE_RATE = 0.3
_PASSAGE_DROPOUT_RATE = 0.25
_INTENT_ANSWER_WEIGHT = 0.35
_GATE_ANSWER_WEIGHT = 0.4
_RANKER_L2_PENALTY = 0.1
_GRADING_L2_PENALTY = 10
_WRITTEN_CALIBRATION_RATE = 0.5
_MAX_LEXICAL_PUBLIC_CHOICES = 1500


def _build_intent_context(example: LabelledUtterance) -> IntentContext:
    return IntentContext(example.question, example.answer_key, index_passage(example.passage))


def _build_answer_pair(example: LabelledUtterance) -> AnswerPair:
    return AnswerPair(example.question, example.corrected_text, example.answer_key)


def _build_hashed_feature_matrix(examples: list[LabelledUtterance]) -> csr_matrix:
    """Return a sparse matrix with one row of hashed features for each of `examples`."""
    rows = [
        extract_hashed_features(example.corrected_text, _build_intent_context(example))
        for example in examples
    ]
    return build_indicator_matrix(rows, HASHED_FEATURE_COUNT)


def _fit_hashed_classifier(examples: list[LabelledUtterance]) -> LogisticRegression:
    """Fit an intent classifier on the hashed features of `examples`."""
    labels = [INTENTS.index(example.intent) for example in examples]
    weights = [_INTENT_ANSWER_WEIGHT if example.intent == Intent.ANSWER else 1.0 for example in examples]
    return LogisticRegression(alpha=0.25, max_iter=200).fit(
        _build_hashed_feature_matrix(examples), labels, weights
    )


def _export_tensors(head_name: str, classifier: LogisticRegression) -> Tensors:
    """Return the weight and bias of `classifier`, with `head_name` as the key prefix."""
    return {
        f"{head_name}.weight": classifier.coef_.astype(np.float32),
        f"{head_name}.bias": classifier.intercept_.astype(np.float32),
    }


def _apply_passage_dropout(examples: list[LabelledUtterance], rng: random.Random) -> list[LabelledUtterance]:
    """Clear the passage of a random subset of `examples`, so that a missing passage does not predict an answer."""
    return [
        replace(example, passage="") if rng.random() < _PASSAGE_DROPOUT_RATE else example
        for example in examples
    ]


def fit_intent_heads(
    examples: list[LabelledUtterance],
    held_out: list[LabelledUtterance],
    log_probs: NDArray[Any],
    embedder: Embedder,
) -> Tensors:
    """Fit the hashed-feature classifier on `examples`, and the gate on `held_out` and its `log_probs`."""
    rng = random.Random(0)
    examples = _apply_passage_dropout(examples, rng)
    held_out = _apply_passage_dropout(held_out, rng)
    sampled = [
        example
        for example in examples
        if example.source in _INTENT_SOURCES or rng.random() < _OTHER_SOURCE_SAMPLE_RATE
    ]
    reference_texts, reference_labels = load_intent_examples()
    reference_embeddings = embedder.embed([normalize_text(text) for text in reference_texts])
    training_mask = np.array([not is_held_out(text) for text in reference_texts])
    training_embeddings = reference_embeddings[training_mask]
    training_labels = np.array(reference_labels)[training_mask].tolist()
    split_classifier = _fit_hashed_classifier(
        [example for example in sampled if not is_held_out(example.group)]
    )
    hashed_probabilities = split_classifier.predict_proba(_build_hashed_feature_matrix(held_out))
    embeddings = embedder.embed([example.corrected_text for example in held_out])
    features = [
        build_gate_features(
            probabilities,
            score_nearest_examples(embedding, training_embeddings, training_labels),
            example_log_probs,
            _build_intent_context(example).compute_overlap(example.corrected_text),
        )
        for example, probabilities, embedding, example_log_probs in zip(
            held_out, hashed_probabilities, embeddings, log_probs, strict=True
        )
    ]
    labels = [min(INTENTS.index(example.intent), NON_ANSWER_INDEX) for example in held_out]
    weights = [_GATE_ANSWER_WEIGHT if label == ANSWER_INDEX else 1 for label in labels]
    gate = LogisticRegression(alpha=10, max_iter=1000).fit(features, labels, weights)
    print(f"gate: {gate.score(features, labels):.3f} of {len(features)} held-out utterances")
    full_classifier = _fit_hashed_classifier(sampled)
    return _export_tensors("gate", gate) | {
        "cues.weight": full_classifier.coef_.T.astype(np.float16),
        "cues.bias": full_classifier.intercept_.astype(np.float32),
        "examples": reference_embeddings.astype(np.float16),
    }


def _fit_linear_ranker(
    rankings: list[tuple[NDArray[Any], NDArray[np.bool_]]], name: str
) -> NDArray[np.float32]:
    """Return the weights that maximize the softmax probability of the marked rows of each feature matrix."""

    def compute_loss(weights: NDArray[np.float64]) -> float:
        scored = ((features @ weights, mask) for features, mask in rankings)
        loss = sum(np.logaddexp.reduce(scores) - np.logaddexp.reduce(scores[mask]) for scores, mask in scored)
        return float(loss + _RANKER_L2_PENALTY * weights @ weights)

    weights: NDArray[np.float64] = minimize(
        compute_loss, np.zeros(rankings[0][0].shape[1]), method="L-BFGS-B", tol=1e-4
    ).x
    accuracy = np.mean([mask[(features @ weights).argmax()] for features, mask in rankings])
    print(f"{name}: {accuracy:.3f} of {len(rankings)}")
    return weights.astype(np.float32)


def fit_grading_head(held_out: list[LabelledUtterance], logits: NDArray[Any], embedder: Embedder) -> Tensors:
    """Calibrate the cross-encoder on the answers in `held_out` whose questions it was not trained on."""
    features = []
    labels = []
    weights = []
    for example, row in zip(held_out, logits, strict=True):
        if (
            not example.answer_key
            or example.label >= GradeLabel.NON_ANSWER
            or example.source == UtteranceSource.FILMS
        ):
            continue
        label = example.label
        if example.may_be_partial and row[GradeLabel.PARTLY] > row[GradeLabel.NO]:
            label = GradeLabel.PARTLY
        passage = index_passage(example.passage)
        features.append(
            extract_answer_features([_build_answer_pair(example)], row[None], passage, embedder)[0]
        )
        labels.append(int(label))
        weights.append(_HUMAN_SAMPLE_WEIGHT if example.source in _HUMAN_SOURCES else 1)
    classifier = LogisticRegression(alpha=_GRADING_L2_PENALTY, max_iter=2000).fit(features, labels, weights)
    print(f"grader: {classifier.score(features, labels):.3f} of {len(labels)} held-out utterances")
    return _export_tensors("marker", classifier)


def fit_diagnosis_head(models: ModelRegistry) -> Tensors:
    """Fit the diagnosis classifier on the diagnosed answers that the cross-encoder was not trained on."""
    features = []
    labels = []
    groups = []
    for example in load_diagnosed_answers(random.Random(0)):
        if example.diagnosis and is_held_out(example.group):
            grader = NeuralGrader(
                Question(example.question, (example.answer_key,)), index_passage(example.passage), models
            )
            pair, logits, answer_features, _ = grader.predict_from_key(example.corrected_text)
            features.append(extract_diagnosis_features(pair, logits, answer_features, grader.passage))
            labels.append(list(Diagnosis).index(example.diagnosis))
            groups.append(example.group)
    classifier = LogisticRegression(max_iter=2000, class_weight="balanced")
    accuracy = cross_val_score(classifier, features, labels, groups=groups, cv=GroupKFold()).mean()
    print(f"diagnosis: {accuracy:.3f} of {len(labels)}, cross-validated by passage")
    return _export_tensors("diagnosis", classifier.fit(features, labels))


def fit_option_head(models: ModelRegistry) -> Tensors:
    """Fit a softmax over each question's options and a last row, of zeros, that stands for none of them."""
    rankings = []
    for question in read_annotated_questions("options/*.txt"):
        if not is_held_out(question.passage):
            continue
        option_tokens = set(tokenize(" ".join(question.options)))
        for tag, text in question.answers:
            utterance = correct_spelling(text, option_tokens, index_passage(question.passage).vocabulary)
            pairs = [AnswerPair(question.text, utterance, option) for option in question.options]
            with_bias = np.pad(extract_option_features(pairs, models), ((0, 0), (0, 1)), constant_values=1)
            is_selected = np.array([*range(1, len(pairs) + 1), 0]) == int(tag)
            rankings.append((np.pad(with_bias, ((0, 1), (0, 0))).astype(np.float64), is_selected))
    weights = _fit_linear_ranker(rankings, "option")
    return {"option.weight": weights[None, :-1], "option.bias": weights[-1:]}


def fit_evidence_head(data_directory: Path, models: ModelRegistry) -> Tensors:
    """Fit a linear ranker that maximizes the softmax probability of each question's evidence sentences."""
    rankings = []
    for query in load_evidence_queries(data_directory):
        if is_held_out(query.group):
            candidates, feature_rows = extract_evidence_features(
                query.question, query.answer_key, index_passage(query.passage), models
            )
            is_evidence = np.array([index in query.evidence_indexes for index in candidates])
            if is_evidence.any():
                rankings.append((np.array(feature_rows, np.float64), is_evidence))
    return {"evidence.weight": _fit_linear_ranker(rankings, "evidence")}


def fit_choice_heads(data_directory: Path, backend: NluBackend) -> Tensors:
    """Fit the neural and lexical choice matchers on pairs of a matching and a non-matching choice."""
    written = list(load_written_choices())
    public = list(load_public_choices(data_directory))
    # Written examples are included twice because they are closer to the target domain.
    held_out = [example for example in written + written + public if is_held_out(example.group)]
    tensors: Tensors = {}
    for head_name, examples, head_backend in (
        ("choice", held_out, backend),
        ("choice_by_words", written + public[:_MAX_LEXICAL_PUBLIC_CHOICES], LexicalNluBackend()),
    ):
        feature_matrices = [
            extract_choice_features(example.utterance, example.choices, head_backend, example.context)
            for example in examples
        ]
        parameters = fit_choice_network(feature_matrices, [example.expected_index for example in examples])
        tensors |= {f"{head_name}.{name}": array for name, array in parameters.items()}
    return tensors


def fit_explanation_heads(backend: NluBackend) -> Tensors:
    """Fit the quality and strategy classifiers on all examples; their features exclude the cross-encoder."""
    examples = list(load_explanations())
    create_classifier = partial(LogisticRegression, max_iter=500)
    tensors: Tensors = {}
    for suffix, head_backend in (("", backend), ("_by_words", LexicalNluBackend())):
        features = np.array(
            [
                extract_explanation_features(example.utterance, example.target, head_backend)
                for example in examples
            ]
        )
        qualities = [example.quality for example in examples]
        tensors |= _export_tensors(
            f"quality{suffix}", create_classifier(alpha=1 / 3).fit(features, qualities)
        )
        strategy_heads = []
        for strategy in STRATEGIES:
            labels = [strategy in example.strategies for example in examples]
            classifier = create_classifier(alpha=0.1).fit(features, labels)
            strategy_heads.append(_export_tensors(f"strategies{suffix}", classifier))
        tensors |= {
            name: np.concatenate([head[name] for head in strategy_heads]) for name in strategy_heads[0]
        }
    return tensors


def fit_answer_heads(data_directory: Path, models: ModelRegistry) -> Tensors:
    """Fit the intent and grading heads, which share the cross-encoder's outputs on held-out utterances."""
    rng = random.Random(0)
    examples = [*load_labelled_utterances(data_directory), *load_open_responses()]
    held_out = [
        example
        for example in examples
        if is_held_out(example.group)
        and (
            example.source not in (UtteranceSource.WRITTEN, UtteranceSource.OPTIONS)
            or rng.random() < _WRITTEN_CALIBRATION_RATE
        )
    ]
    inputs = [
        build_grading_input(
            example.question,
            example.corrected_text,
            example.answer_key,
            select_shared_context([example]) if example.answer_key else "",
        )
        for example in held_out
    ]
    logits = models.judge.compute_logits(inputs)
    intent_tensors = fit_intent_heads(
        examples, held_out, log_softmax(logits[:, : len(GradeLabel)]), models.embedder
    )
    return intent_tensors | fit_grading_head(held_out, logits, models.embedder)


def main() -> None:
    models = ModelRegistry()
    backend = NeuralNluBackend(models)
    fitters: dict[str, Callable[[Path], Tensors]] = {
        "answer": lambda directory: fit_answer_heads(directory, models),
        "concern": lambda directory: fit_concern_heads(directory, models.embedder),
        "diagnosis": lambda _: fit_diagnosis_head(models),
        "option": lambda _: fit_option_head(models),
        "evidence": lambda directory: fit_evidence_head(directory, models),
        "choice": lambda directory: fit_choice_heads(directory, backend),
        "explanation": lambda _: fit_explanation_heads(backend),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", metavar="DATA", type=Path)
    parser.add_argument(
        "--heads", nargs="+", choices=fitters, default=list(fitters), help="the others are kept"
    )
    arguments = parser.parse_args()
    path = get_resource_path("exported_models/heads.safetensors")
    for name in arguments.heads:
        fitted = fitters[name](arguments.data_directory)
        tensors = load_file(path) | fitted
        save_file({key: np.ascontiguousarray(array) for key, array in tensors.items()}, path)


if __name__ == "__main__":
    main()
