"""Measure the coverage and precision of suggested keys, on lessons whose keys are removed.

With --fit, print the option weights and the precision at each threshold instead. Fit only on a training set.
"""

from dataclasses import replace

import numpy as np

from benchmarks.data import create_argument_parser, sample_lessons
from tutor_cli.domain.key_syntax import parse_literal
from tutor_cli.domain.lesson import Lesson
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.key_suggestion import extract_option_features, is_predictable, suggest_key
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas

_THRESHOLDS = (0.0, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8)
_MATCH_THRESHOLD = 0.5  # the F1 score, over content lemmas, from which a written answer matches the key
_L2_PENALTY = 1.0
_NEWTON_STEPS = 25


def fit_weights(features: list[np.ndarray], key_indexes: list[int]) -> np.ndarray:
    """Return the weights of a conditional logit model, fitted by Newton's method."""
    weights = np.zeros(features[0].shape[1])
    for _ in range(_NEWTON_STEPS):
        gradient = _L2_PENALTY * weights
        hessian = _L2_PENALTY * np.eye(len(weights))
        for rows, key_index in zip(features, key_indexes, strict=True):
            probabilities = compute_probabilities(rows, weights)
            centered = rows - probabilities @ rows
            gradient -= centered[key_index]
            hessian += centered.T @ (centered * probabilities[:, None])
        weights -= np.linalg.solve(hessian, gradient)
    return weights


def compute_probabilities(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    logits = rows @ weights
    probabilities: np.ndarray = np.exp(logits - np.logaddexp.reduce(logits))
    return probabilities


def print_fit(lessons: list[Lesson], models: ModelRegistry) -> None:
    features = []
    key_indexes = []
    for lesson in lessons:
        passage = PassageIndex(lesson.paragraphs)
        for question in filter(is_predictable, lesson.questions):
            features.append(extract_option_features(question, passage, models)[0])
            key_indexes.append(question.options.index(question.answers[0]))
    weights = fit_weights(features, key_indexes)
    print("OPTION_WEIGHTS =", tuple(weights.round(2).tolist()))
    distributions = [compute_probabilities(rows, weights) for rows in features]
    question_count = sum(len(lesson.questions) for lesson in lessons)
    for threshold in _THRESHOLDS:
        results = [
            probabilities.argmax() == key_index
            for probabilities, key_index in zip(distributions, key_indexes, strict=True)
            if probabilities.max() >= threshold
        ]
        print(f"threshold {threshold}: {format_results(results, question_count)}")


def matches_key(answer: str, key: str) -> bool:
    """Return whether the written `answer` shares enough content lemmas with `key`."""
    lemmas = set(get_content_lemmas(parse_literal(answer) or answer))
    key_lemmas = set(get_content_lemmas(key))
    return 2 * len(lemmas & key_lemmas) >= _MATCH_THRESHOLD * max(1, len(lemmas) + len(key_lemmas))


def print_measurement(lessons: list[Lesson], models: ModelRegistry, *, hide_options: bool) -> None:
    results = []
    for lesson in lessons:
        passage = PassageIndex(lesson.paragraphs)
        for question in lesson.questions:
            keyless = replace(question, answers=(), options=() if hide_options else question.options)
            if not (suggestion := suggest_key(keyless, passage, models)):
                continue
            if keyless.options:
                results.append(suggestion.answer in question.answers)
            else:
                results.append(any(matches_key(suggestion.answer, key) for key in question.answers))
    print(format_results(results, sum(len(lesson.questions) for lesson in lessons)))


def format_results(results: list[bool], question_count: int) -> str:
    return (
        f"{len(results)} of {question_count} questions get a suggestion ({len(results) / question_count:.0%}), "
        f"and {sum(results)} of those are right ({sum(results) / max(1, len(results)):.0%})"
    )


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--dataset", default="mctest-dev")
    parser.add_argument("--lessons", type=int, default=50, help="the size of the sample")
    parser.add_argument("--written", action="store_true", help="hide the options")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    lessons = sample_lessons(arguments.data_directory, arguments.dataset, arguments.lessons, arguments.seed)
    models = ModelRegistry("cpu")
    if arguments.fit:
        print_fit(lessons, models)
    else:
        print_measurement(lessons, models, hide_options=arguments.written)


if __name__ == "__main__":
    main()
