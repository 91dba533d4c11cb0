"""Grading with the cross-encoder, calibrated by the grading head and corrected by the question's examples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tutor_cli.cache import OnceCache
from tutor_cli.domain.enums import Diagnosis, Verdict
from tutor_cli.domain.lesson import Question
from tutor_cli.models.activations import log_softmax
from tutor_cli.models.cross_encoder_inputs import GradeLabel, build_grading_input, compute_log_odds
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.classifier_heads import Vector, compute_logits, compute_softmax
from tutor_cli.nlu.evidence_retrieval import locate_quotation
from tutor_cli.nlu.grading.answer_grader import AnswerGrader
from tutor_cli.nlu.grading.answer_pair import AnswerPair
from tutor_cli.nlu.grading.calibration import predict_grade_probabilities
from tutor_cli.nlu.grading.context import find_key_sentences, find_source_sentences, format_context
from tutor_cli.nlu.grading.example_classifier import AnswerRepresentation, ExampleClassifier
from tutor_cli.nlu.grading.features import extract_answer_features, extract_diagnosis_features
from tutor_cli.nlu.grading.grade import LABEL_BY_VERDICT, Grade, select_verdict
from tutor_cli.nlu.grading.option_matcher import predict_option_probabilities
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexicon import NEGATIONS
from tutor_cli.text.tokenization import get_content_tokens, tokenize

_MAX_CACHED_UTTERANCES = 512
_MAX_AUTHORED_EVIDENCE_SENTENCES = 3
_PART_MATCH_THRESHOLD = 0.8  # on the sum of the token recall and the cross-encoder's probability
_MAX_LIST_ITEM_TOKENS = 3
_SINGLE_PART_QUESTION = "Name one."
_CORRECT_OPTION_THRESHOLD = 0.6
_OPTION_ATTRIBUTION_THRESHOLD = 0.8
_UNLIKELY_OPTION_THRESHOLD = 0.25
_FEEDBACK_SIMILARITY_THRESHOLD = 0.72
_UPHELD_THRESHOLD = 0.55
_DIAGNOSES_BY_VERDICT = {
    Verdict.INCORRECT: (Diagnosis.CONTRADICTS_TEXT, Diagnosis.NOT_IN_TEXT, Diagnosis.OFF_QUESTION),
    Verdict.PARTIAL: (Diagnosis.INCOMPLETE, Diagnosis.VAGUE),
    Verdict.UNSURE: tuple(Diagnosis),
}


class KeyPrediction(NamedTuple):
    """The comparison of an utterance with the accepted answer that it matches best."""

    pair: AnswerPair
    logits: Vector  # the cross-encoder's
    features: Vector  # the grading head's
    probabilities: Vector  # of NO, YES and PARTLY, calibrated


class NeuralGrader(AnswerGrader):
    """Grades answers to one question with `models`. It is thread-safe, and caches its predictions."""

    def __init__(self, question: Question, passage: PassageIndex, models: ModelRegistry) -> None:
        super().__init__(question, passage)
        self._models = models
        self._cache = OnceCache()
        self.predict_from_key = lru_cache(_MAX_CACHED_UTTERANCES)(self._predict_from_key)

    def prefetch_examples(self) -> None:
        self._get_example_classifier()

    def predict_label_log_probs(self, utterance: str) -> Vector:
        log_probs: Vector = log_softmax(self.predict_from_key(utterance).logits[None, : len(GradeLabel)])[0]
        return log_probs

    def represent_answer(self, utterance: str) -> AnswerRepresentation:
        embedding = self._models.embedder.embed_cached(utterance)
        return AnswerRepresentation(utterance, embedding, self.predict_from_key(utterance).probabilities)

    def _predict_from_key(self, utterance: str) -> KeyPrediction:
        pairs = [
            self._build_pair(utterance, answer) for answer in self._select_nearest_answers(utterance) or [""]
        ]
        context = self._select_context(utterance)
        inputs = [build_grading_input(pair.question, pair.utterance, pair.answer, context) for pair in pairs]
        logits = self._models.judge.compute_logits(inputs)
        features = extract_answer_features(pairs, logits, self.passage, self._models.embedder)
        probabilities = predict_grade_probabilities(pairs, features)
        best_index = int(probabilities[:, GradeLabel.YES].argmax())
        return KeyPrediction(
            pairs[best_index], logits[best_index], features[best_index], probabilities[best_index]
        )

    def _select_context(self, utterance: str) -> str:
        if not self.key.accepted:
            return ""
        key_indexes = self._cache.get("evidence", self._find_evidence_sentences)
        source_indexes = find_source_sentences(self.question.text, utterance, self.passage)
        return format_context(key_indexes | source_indexes, self.passage)

    def _find_evidence_sentences(self) -> set[int]:
        quoted = [
            index
            for quotation in self.question.evidence
            for index in locate_quotation(quotation, self.passage)
        ]
        authored_indexes = set(quoted[:_MAX_AUTHORED_EVIDENCE_SENTENCES])
        return authored_indexes or find_key_sentences(self.question.text, self.key.accepted[0], self.passage)

    def _get_example_classifier(self) -> ExampleClassifier | None:
        def fit_classifier() -> ExampleClassifier:
            answers = [self.represent_answer(text) for text in self.examples]
            return ExampleClassifier(
                answers, [LABEL_BY_VERDICT[example.verdict] for example in self.examples.values()]
            )

        return self._cache.get("classifier", fit_classifier) if self.examples else None

    def _predict_probabilities(self, utterance: str) -> tuple[AnswerPair, Vector]:
        prediction = self.predict_from_key(utterance)
        classifier = self._get_example_classifier()
        if not classifier:
            return prediction.pair, prediction.probabilities
        corrected = classifier.predict_probabilities(self.represent_answer(utterance))
        # The examples overturn a correct verdict only if they disagree with it, and not if they are inconclusive.
        is_upheld = (
            select_verdict(prediction.probabilities) == Verdict.CORRECT
            and corrected[GradeLabel.YES] >= _UPHELD_THRESHOLD
        )
        return prediction.pair, prediction.probabilities if is_upheld else corrected

    def _compare_with_answers(self, utterance: str, answers: Sequence[str]) -> Vector:
        return predict_option_probabilities(
            [self._build_pair(utterance, answer) for answer in answers], self._models
        )

    def _grade_paraphrased_option(self, utterance: str, probabilities: Vector) -> Grade:
        option_probabilities = self._compare_with_answers(utterance, self.question.options)
        is_accepted = np.array([option in self.key.accepted for option in self.question.options])
        correct_probability = option_probabilities[is_accepted].sum()
        distractor_probability = option_probabilities[~is_accepted].sum()
        best_index = int(option_probabilities.argmax())
        verdict = select_verdict(probabilities)
        is_disputed = verdict == Verdict.CORRECT and not is_accepted[best_index]
        if option_probabilities[best_index] >= _OPTION_ATTRIBUTION_THRESHOLD and not is_disputed:
            return self.grade_option(best_index)
        is_supported = verdict == Verdict.CORRECT and distractor_probability < _UNLIKELY_OPTION_THRESHOLD
        if correct_probability >= _CORRECT_OPTION_THRESHOLD or is_supported:
            return Grade(Verdict.CORRECT)
        if verdict != Verdict.CORRECT and correct_probability < _UNLIKELY_OPTION_THRESHOLD:
            return Grade(verdict)
        return Grade(Verdict.UNSURE)

    def _is_list_key(self) -> bool:
        # The cross-encoder judges the clauses of an explanation better as a whole than one by one.
        has_short_items = all(
            len(get_content_tokens(part)) <= _MAX_LIST_ITEM_TOKENS for part in self.key.parts
        )
        return super()._is_list_key() and (has_short_items or bool(self.key.required_count))

    def _find_matched_parts(self, utterance: str) -> tuple[str, ...]:
        pairs = [self._build_pair(utterance, part) for part in self.key.parts]
        # Each part is scored as the whole key of a question that asks for one item.
        inputs = [build_grading_input(_SINGLE_PART_QUESTION, pair.utterance, pair.answer) for pair in pairs]
        log_probs = self._models.judge.predict_log_probs(inputs)
        match_probabilities = 1 / (1 + np.exp(-compute_log_odds(log_probs)))
        # Token recall is ignored after a negation, since any part may be in its scope.
        has_negation = not NEGATIONS.isdisjoint(tokenize(utterance))
        matched_parts = []
        for pair, match_probability in zip(pairs, match_probabilities, strict=True):
            recall = 0.0 if has_negation else pair.compute_answer_recall()
            if recall + match_probability >= _PART_MATCH_THRESHOLD and not pair.has_number_conflict():
                matched_parts.append(pair.answer)
        return tuple(matched_parts)

    def _diagnose_answer(self, utterance: str, grade: Grade) -> Grade:
        candidates = _DIAGNOSES_BY_VERDICT[grade.verdict]
        prediction = self.predict_from_key(utterance)
        features = extract_diagnosis_features(
            prediction.pair, prediction.logits, prediction.features, self.passage
        )
        logits = compute_logits("diagnosis", features)
        probabilities = compute_softmax(
            logits[[list(Diagnosis).index(diagnosis) for diagnosis in candidates]]
        )
        diagnosis = candidates[int(probabilities.argmax())]
        return replace(grade, diagnosis=diagnosis, diagnosis_probability=float(probabilities.max()))

    def _find_example_feedback(self, utterance: str, verdict: Verdict) -> str:
        """Return the feedback of the most similar example, if it is close enough and has the same `verdict`."""
        classifier = self._get_example_classifier()
        if not classifier:
            return ""
        similarities = classifier.compute_similarities(self.represent_answer(utterance))
        example = list(self.examples.values())[int(similarities.argmax())]
        is_same_idea = similarities.max() >= _FEEDBACK_SIMILARITY_THRESHOLD and example.verdict == verdict
        return example.feedback if is_same_idea else ""
