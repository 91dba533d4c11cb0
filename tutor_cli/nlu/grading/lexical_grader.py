"""Grading by lexical overlap, for use without models."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tutor_cli.domain.enums import Diagnosis, Verdict
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.nlu.classifier_heads import Vector
from tutor_cli.nlu.grading.answer_grader import AnswerGrader
from tutor_cli.nlu.grading.answer_pair import AnswerPair
from tutor_cli.nlu.grading.grade import Grade, select_verdict
from tutor_cli.text.lemmatization import is_known_word, lemmatize
from tutor_cli.text.lexical_overlap import get_discriminative_tokens
from tutor_cli.text.lexicon import HEDGES, NEGATIONS
from tutor_cli.text.tokenization import is_number, tokenize

_INCONCLUSIVE = 0.45  # a probability between the bands for "correct" and "incorrect"
_MAX_EXTRA_TOKENS = 3  # unless the utterance quotes the passage


class LexicalGrader(AnswerGrader):
    """Grades an answer as correct or incorrect if its tokens are conclusive, and otherwise as unsure."""

    def predict_label_log_probs(self, utterance: str) -> Vector:
        """Return the uniform distribution: there is no model to predict the labels."""
        return np.full(len(GradeLabel), -np.log(len(GradeLabel)), np.float32)

    def _predict_probabilities(self, utterance: str) -> tuple[AnswerPair, Vector]:
        pairs = [self._build_pair(utterance, answer) for answer in self._select_nearest_answers(utterance)]
        pair = max(pairs, key=self._estimate_correct_probability)
        probability = self._estimate_correct_probability(pair)
        return pair, np.array([1 - probability, probability, 0], np.float32)

    def _compare_with_answers(self, utterance: str, answers: Sequence[str]) -> Vector:
        pairs = [self._build_pair(utterance, answer) for answer in answers]
        return np.array([self._estimate_correct_probability(pair) for pair in pairs], np.float32)

    def _grade_paraphrased_option(self, utterance: str, probabilities: Vector) -> Grade:
        matches = np.flatnonzero(self._compare_with_answers(utterance, self.question.options) == 1).tolist()
        if len({self._is_accepted_option(index) for index in matches}) > 1:
            return Grade(Verdict.UNSURE)
        return self.grade_option(matches[0]) if len(matches) == 1 else Grade(select_verdict(probabilities))

    def _diagnose_answer(self, utterance: str, grade: Grade) -> Grade:
        """Return `grade` with a diagnosis whose probability is 0, since word overlap cannot establish one."""
        pair, _ = self._predict_probabilities(utterance)
        if grade.verdict != Verdict.INCORRECT:
            diagnosis = Diagnosis.INCOMPLETE if 0 < pair.compute_answer_recall() < 1 else Diagnosis.VAGUE
        elif pair.has_negation_mismatch() or pair.has_number_conflict() or self.key.truth is not None:
            diagnosis = Diagnosis.CONTRADICTS_TEXT
        elif self._are_passage_tokens(pair.get_extra_tokens()):
            diagnosis = Diagnosis.OFF_QUESTION
        else:
            diagnosis = Diagnosis.NOT_IN_TEXT
        return replace(grade, diagnosis=diagnosis)

    def _find_matched_parts(self, utterance: str) -> tuple[str, ...]:
        if not NEGATIONS.isdisjoint(tokenize(utterance)):
            return ()  # Any part may be in the scope of the negation.
        return tuple(
            part for part in self.key.parts if self._build_pair(utterance, part).compute_answer_recall() == 1
        )

    def _estimate_correct_probability(self, pair: AnswerPair) -> float:
        """Return 1 or 0 if the tokens of `pair` are conclusive, and otherwise `_INCONCLUSIVE`."""
        if pair.has_number_conflict() or pair.has_confusable_word():
            return 0.0
        extra_tokens = [token for token in pair.get_extra_tokens() if token not in HEDGES]
        recall = pair.compute_answer_recall()
        if recall == 1 and not pair.has_negation_mismatch():
            return _INCONCLUSIVE if self._is_ambiguous_match(pair, extra_tokens) else 1.0
        if recall == 1:
            return _INCONCLUSIVE if extra_tokens else 0.0
        answer_tokens = get_discriminative_tokens(pair.answer, pair.question)
        has_no_synonym = all(is_number(token) or not is_known_word(token) for token in answer_tokens)
        if recall == 0 and extra_tokens and (has_no_synonym or self._are_passage_tokens(extra_tokens)):
            return 0.0
        return _INCONCLUSIVE

    def _is_ambiguous_match(self, pair: AnswerPair, extra_tokens: Sequence[str]) -> bool:
        """Return whether the utterance of `pair` may differ in meaning although it has every answer token."""
        if (pair.has_reordered_tokens() and not self.key.parts) or pair.has_reversed_relation():
            return True
        if len(extra_tokens) > 1 and not self._are_passage_tokens(extra_tokens):
            return True
        answer_tokens = tokenize(pair.answer)
        if NEGATIONS.intersection(tokenize(pair.utterance)).difference(answer_tokens):
            return True
        if f"{answer_tokens[-1]}'s " in pair.utterance and extra_tokens:
            return True  # The answer is a possessor: "Nadia's uncle" for "Nadia".
        return len(extra_tokens) > _MAX_EXTRA_TOKENS and not self.passage.find_quoted_sentences(
            pair.utterance
        )

    def _are_passage_tokens(self, tokens: Sequence[str]) -> bool:
        """Return whether the lemma of each of `tokens` occurs in the passage."""
        return all(lemmatize(token) in self.passage.lemma_set for token in tokens)
