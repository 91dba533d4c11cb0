"""Prediction of a key for a question that has none. `benchmarks.suggestions` fits and measures the constants."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from tutor_cli.domain.key_syntax import escape_answer
from tutor_cli.domain.lesson import GAP, Question
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.models.batching import Matrix
from tutor_cli.models.cross_encoder_inputs import (
    GradeLabel,
    build_evidence_input,
    build_grading_input,
    compute_log_odds,
)
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.classifier_heads import Vector, compute_softmax
from tutor_cli.nlu.evidence_retrieval import is_negated_question, requires_whole_passage
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas
from tutor_cli.text.lexical_overlap import compute_recall, get_novel_tokens
from tutor_cli.text.lexicon import SECOND_PERSON
from tutor_cli.text.tokenization import tokenize

# One weight for each column of `extract_option_features`.
OPTION_WEIGHTS = (0.49, 0.76, 0.23, 0.61, 0.17, 1.21)
CHOICE_CONFIDENCE_THRESHOLD = 0.55
WRITTEN_CONFIDENCE_THRESHOLD = 0.6

_MAX_JUDGED_SENTENCES = 3  # for each option
_MAX_OPTIONS = 8
_MAX_READER_TOKENS = 220  # of the passage; the reader truncates a longer text
_PREVIOUS_SENTENCE_WEIGHT = 0.4
_NEXT_SENTENCE_WEIGHT = 0.2
_WINDOW_TOKENS = 12
_WRITTEN_QUESTION_WORDS = frozenset({"who", "whom", "whose", "what", "which", "where", "when", "why", "how"})


@dataclass(frozen=True)
class KeySuggestion:
    """A predicted key."""

    answer: str  # an option, or an entry in the key syntax
    sentence_index: int  # of its evidence
    confidence: float  # from 0 to 1


@dataclass(frozen=True)
class _ReaderAnswer:
    text: str
    sentence_index: int
    probability: float


def suggest_key(question: Question, passage: PassageIndex, models: ModelRegistry) -> KeySuggestion | None:
    """Return the predicted key of `question`, or None if its confidence is below the threshold."""
    prediction = predict_key(question, passage, models)
    threshold = CHOICE_CONFIDENCE_THRESHOLD if question.options else WRITTEN_CONFIDENCE_THRESHOLD
    return prediction if prediction and prediction.confidence >= threshold else None


def is_predictable(question: Question) -> bool:
    """Return whether one sentence of the passage can state the answer to `question`."""
    if question.skill == "opinion" or is_selection_question(question) or is_negated_question(question):
        return False
    if any(requires_whole_passage(question, option) for option in question.options or [""]):
        return False
    if question.options:
        is_truth_choice = {option.lower().rstrip(".") for option in question.options} & {
            "true",
            "false",
            "yes",
            "no",
        }
        return len(question.options) <= _MAX_OPTIONS and not is_truth_choice
    tokens = tokenize(question.text)
    is_single_question = question.text.count("?") == 1 and question.text.endswith("?")
    return (
        is_single_question
        and not _WRITTEN_QUESTION_WORDS.isdisjoint(tokens)
        and SECOND_PERSON.isdisjoint(tokens)
    )


def predict_key(question: Question, passage: PassageIndex, models: ModelRegistry) -> KeySuggestion | None:
    """Return the most probable key of `question`, or None if its type has no prediction."""
    if not len(passage) or not is_predictable(question):
        return None
    if not question.options:
        return _predict_written_key(question.text, passage, models)
    features, sentence_indexes = extract_option_features(question, passage, models)
    probabilities = compute_softmax(features @ np.array(OPTION_WEIGHTS, np.float32))
    best = int(probabilities.argmax())
    return KeySuggestion(question.options[best], sentence_indexes[best], float(probabilities[best]))


def _predict_written_key(
    question_text: str, passage: PassageIndex, models: ModelRegistry
) -> KeySuggestion | None:
    """Return the reader's span, with a confidence that also depends on the judge's view of its sentence."""
    answer = _read_answer(question_text, passage, models)
    if not get_novel_tokens(answer.text, question_text):
        return None
    (log_odds,) = _judge_evidence(question_text, answer.text, [answer.sentence_index], passage, models)
    support_probability = 1 / (1 + math.exp(-log_odds))
    return KeySuggestion(
        escape_answer(answer.text), answer.sentence_index, answer.probability * support_probability
    )


def extract_option_features(
    question: Question, passage: PassageIndex, models: ModelRegistry
) -> tuple[Matrix, list[int]]:
    """Return a row of features, and the index of the best evidence sentence, for each option of `question`."""
    text = question.text.replace(GAP, "what")
    reader_answer = _read_answer(text, passage, models)
    inputs = [build_grading_input(text, reader_answer.text, option) for option in question.options]
    agreements = np.exp(models.judge.predict_log_probs(inputs)[:, GradeLabel.YES])
    question_scores = _score_sentences(text, passage)
    option_lemmas = [set(get_content_lemmas(option)) for option in question.options]
    shared_lemmas = set.intersection(*option_lemmas) | set(get_content_lemmas(text))
    rows = []
    sentence_indexes = []
    for option, lemmas, agreement in zip(question.options, option_lemmas, agreements, strict=True):
        scores = question_scores + _score_sentences(option, passage)
        candidates = np.argsort(-scores, kind="stable")[:_MAX_JUDGED_SENTENCES].tolist()
        log_odds = _judge_evidence(text, option, candidates, passage, models)
        sentence_indexes.append(candidates[int(log_odds.argmax())])
        own_lemmas = sorted(lemmas - shared_lemmas or lemmas)
        rows.append(
            [
                log_odds.max(),
                agreement,
                compute_recall(own_lemmas, get_content_lemmas(reader_answer.text)),
                compute_recall(own_lemmas, passage.lemmas[reader_answer.sentence_index]),
                compute_recall(own_lemmas, passage.lemma_set),
                _score_best_window(f"{text} {option}", passage),
            ]
        )
    return np.array(rows, np.float32), sentence_indexes


def _judge_evidence(
    question_text: str, answer: str, indexes: list[int], passage: PassageIndex, models: ModelRegistry
) -> Vector:
    """Return the log odds that each sentence at `indexes` supports `answer`."""
    inputs = [
        build_evidence_input(question_text, answer, passage[index], passage.get_previous_sentence(index))
        for index in indexes
    ]
    log_probs = models.judge.predict_log_probs(inputs)
    log_odds: Vector = compute_log_odds(log_probs)
    return log_odds


def _score_sentences(query: str, passage: PassageIndex) -> Vector:
    """Return the BM25 score of each sentence for `query`, with a share of its neighbours' scores."""
    scores = np.pad(passage.bm25.compute_scores(get_content_lemmas(query)), 1)
    smoothed = scores[1:-1] + _PREVIOUS_SENTENCE_WEIGHT * scores[:-2] + _NEXT_SENTENCE_WEIGHT * scores[2:]
    return np.asarray(smoothed, np.float32)


def _score_best_window(query: str, passage: PassageIndex) -> float:
    """Return the largest sum, over a window of the passage, of the inverse counts of the lemmas of `query`."""
    query_lemmas = set(get_content_lemmas(query))
    lemmas = [lemma for sentence_lemmas in passage.lemmas for lemma in sentence_lemmas]
    counts = Counter(lemmas)
    windows = (
        lemmas[start : start + _WINDOW_TOKENS] for start, lemma in enumerate(lemmas) if lemma in query_lemmas
    )
    return max(
        (
            math.fsum(math.log1p(1 / counts[lemma]) for lemma in query_lemmas.intersection(window))
            for window in windows
        ),
        default=0.0,
    )


def _read_answer(question_text: str, passage: PassageIndex, models: ModelRegistry) -> _ReaderAnswer:
    """Return the reader's answer from the sentences that are most relevant to `question_text`, in their order."""
    indexes: list[int] = []
    token_count = 0
    for index in np.argsort(-_score_sentences(question_text, passage), kind="stable").tolist():
        token_count += len(passage.tokens[index])
        if indexes and token_count > _MAX_READER_TOKENS:
            break
        indexes.append(index)
    indexes.sort()
    text = " ".join(passage[index] for index in indexes)
    span = models.reader.extract_span(question_text, text)
    end_offsets = np.cumsum([len(passage[index]) + 1 for index in indexes])
    position = int(np.searchsorted(end_offsets, span.start, side="right"))
    return _ReaderAnswer(text[span.start : span.end], indexes[position], span.probability)
