"""Grading of an answer against its answer key: the logic that both backends share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Diagnosis, Verdict
from tutor_cli.domain.lesson import AnswerExample, Question
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.classifier_heads import Vector
from tutor_cli.nlu.grading.answer_pair import AnswerPair
from tutor_cli.nlu.grading.grade import Grade, select_verdict
from tutor_cli.nlu.grading.rules import apply_rules
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexical_overlap import (
    compute_prefix_recall,
    compute_recall,
    get_discriminative_tokens,
    get_novel_tokens,
)
from tutor_cli.text.lexicon import (
    AFFIRMATIVES,
    NEGATIONS,
    NEGATIVES,
    TRUTH_VALUE_FILLER_WORDS,
    TRUTH_VALUE_WORDS,
)
from tutor_cli.text.quantities import align_quantities, is_single_quantity, replace_equivalent_quantities
from tutor_cli.text.spelling_correction import correct_spelling
from tutor_cli.text.tokenization import SURFACE_WORD, get_content_tokens, tokenize

_MAX_COMPARED_ANSWERS = 4
_REJECTED_ANSWER_THRESHOLD = 0.5
_PARAPHRASED_LIST_THRESHOLD = 0.8
_CONTRADICTED_LIST_THRESHOLD = 0.8
_MIN_ECHO_TOKENS = 3
_ECHO_RECALL_THRESHOLD = 0.8


class AnswerGrader(ABC):
    """Grades spelling-corrected utterances for one question. `NluBackend.create_grader` returns a subclass."""

    def __init__(self, question: Question, passage: PassageIndex) -> None:
        self.question = question
        self.passage = passage
        self.key = parse_answer_key(question)

    @cached_property
    def examples(self) -> dict[str, AnswerExample]:
        """The question's examples by their corrected text. Of two identical ones, the later wins.

        An example whose verdict contradicts the answer key is omitted, so that it cannot affect similar answers.
        """
        if not self.key.accepted:
            return {}
        examples = {
            " ".join(tokenize(self.correct_utterance(example.student))): example
            for example in self.question.examples
        }
        return {
            text: example
            for text, example in examples.items()
            if (grade := self._match_key(text)) is None or grade.verdict == example.verdict
        }

    def correct_utterance(self, text: str) -> str:
        """Return `text` normalized, with misspellings of the lesson's words corrected."""
        key_text = " ".join([*self.key.accepted, *self.question.options])
        key_tokens = {*tokenize(key_text), *SURFACE_WORD.findall(key_text.lower())}  # both "9" and "nine"
        return correct_spelling(text, key_tokens, self.passage.vocabulary | set(tokenize(self.question.text)))

    def prefetch_examples(self) -> None:  # noqa: B027 (optional for a subclass)
        """Compute what grading needs from the examples, which does not depend on the utterance."""

    def grade_answer(self, utterance: str) -> Grade:
        """Return the grade of `utterance`, without a diagnosis. The answer key must have an accepted answer."""
        if grade := self.grade_exact_match(utterance):
            return grade
        if grade := self._grade_leading_truth_value(utterance):
            return apply_rules(grade, self._build_pair(utterance, self.key.accepted[0]), self.passage)
        pair, probabilities = self._predict_probabilities(utterance)
        grade = Grade(select_verdict(probabilities))
        if self.question.options:
            grade = self._grade_paraphrased_option(utterance, probabilities)
        elif self._is_list_key():
            grade = self._grade_list_answer(utterance, probabilities) or grade
        if grade.verdict == Verdict.CORRECT and self._matches_rejected_answer(utterance, pair.answer):
            return Grade(Verdict.INCORRECT)
        grade = replace(
            grade,
            confidence=float(probabilities[GradeLabel.NO]),
            correct_probability=float(probabilities[GradeLabel.YES]),
        )
        return apply_rules(grade, pair, self.passage)

    def explain_grade(self, utterance: str, grade: Grade) -> Grade:
        """Return `grade` with a diagnosis and any matching example's feedback, unless it is correct."""
        if grade.verdict == Verdict.CORRECT:
            return grade
        if grade.option is not None:
            utterance = self.correct_utterance(self.question.options[grade.option])
        if grade.matched_parts:
            grade = replace(grade, diagnosis=Diagnosis.INCOMPLETE, diagnosis_probability=1.0)
        elif not grade.diagnosis:
            grade = self._diagnose_answer(utterance, grade)
        example = self._get_identical_example(utterance)
        is_identical = example is not None and example.verdict == grade.verdict
        feedback = (
            example.feedback
            if example and is_identical
            else self._find_example_feedback(utterance, grade.verdict)
        )
        return grade if reveals_answer(feedback, self.question) else replace(grade, feedback=feedback)

    def grade_exact_match(self, utterance: str) -> Grade | None:
        """Return the grade if `utterance` equals an option, a key's answer, a truth value or an example."""
        if grade := self._match_key(utterance):
            if self.question.options:
                return grade
            return apply_rules(grade, AnswerPair(self.question.text, utterance, utterance), self.passage)
        example = self._get_identical_example(utterance)
        return Grade(example.verdict) if example else None

    def _get_identical_example(self, utterance: str) -> AnswerExample | None:
        return self.examples.get(" ".join(tokenize(utterance)))

    def _match_key(self, utterance: str) -> Grade | None:
        if grade := self._grade_option_text(utterance):
            return grade
        accepted = self.key.accepted
        rejected = self.key.rejected
        # A notation that the key rejects is incorrect, although its value equals an accepted answer's.
        if self._matches_verbatim(utterance, rejected) and not self._matches_verbatim(utterance, accepted):
            return Grade(Verdict.INCORRECT)
        if any(self._build_pair(utterance, answer).is_exact_match() for answer in accepted):
            return Grade(Verdict.CORRECT)
        if any(self._build_pair(utterance, answer).is_exact_match() for answer in rejected):
            return Grade(Verdict.INCORRECT)
        if self.key.truth is not None and (truth_value := _parse_truth_value(utterance)) is not None:
            return Grade(Verdict.CORRECT if truth_value == self.key.truth else Verdict.INCORRECT)
        return None

    def grade_option(self, option_index: int) -> Grade:
        """Return the grade for selecting the option at `option_index`."""
        verdict = Verdict.CORRECT if self._is_accepted_option(option_index) else Verdict.INCORRECT
        return Grade(verdict, option_index)

    def is_question_echo(self, utterance: str) -> bool:
        """Return whether `utterance` repeats the question and adds no content token or negation."""
        question_tokens = tokenize(self.question.text)
        tokens = tokenize(utterance)
        added_negations = NEGATIONS.intersection(tokens).difference(question_tokens)
        if (
            len(tokens) < _MIN_ECHO_TOKENS
            or added_negations
            or get_novel_tokens(utterance, self.question.text)
        ):
            return False
        return compute_recall(question_tokens, tokens) >= _ECHO_RECALL_THRESHOLD

    @abstractmethod
    def predict_label_log_probs(self, utterance: str) -> Vector:
        """Return the log-probability of each `GradeLabel` for `utterance` and the nearest accepted answer."""

    @abstractmethod
    def _predict_probabilities(self, utterance: str) -> tuple[AnswerPair, Vector]:
        """Return the pair with the best-matching accepted answer, and the probabilities of NO, YES and PARTLY."""

    @abstractmethod
    def _compare_with_answers(self, utterance: str, answers: Sequence[str]) -> Vector:
        """Return the probability that `utterance` means each of `answers`, whether or not it is true."""

    @abstractmethod
    def _grade_paraphrased_option(self, utterance: str, probabilities: Vector) -> Grade:
        """Return the grade for a question with options, given the `probabilities` for the correct one."""

    @abstractmethod
    def _find_matched_parts(self, utterance: str) -> tuple[str, ...]:
        """Return the parts of the answer key that `utterance` contains."""

    @abstractmethod
    def _diagnose_answer(self, utterance: str, grade: Grade) -> Grade:
        """Return `grade`, which is not correct, with a diagnosis."""

    def _find_example_feedback(self, utterance: str, verdict: Verdict) -> str:
        """Return the feedback of an example that is similar to `utterance`, or an empty string."""
        return ""

    def _is_list_key(self) -> bool:
        """Return whether the parts of the answer key are matched separately."""
        return bool(self.key.parts) and not is_single_quantity(self.key.accepted[0])

    def _matches_rejected_answer(self, utterance: str, accepted_answer: str) -> bool:
        if not self.key.rejected:
            return False
        accepted, *rejected = self._compare_with_answers(utterance, [accepted_answer, *self.key.rejected])
        return bool(max(rejected) > max(accepted, _REJECTED_ANSWER_THRESHOLD))

    def _build_pair(self, utterance: str, answer: str) -> AnswerPair:
        """Return the pair of `utterance` and `answer`, with equal quantities in the notation of `answer`."""
        sentences = [sentence.text for sentence in self.passage.sentences]
        utterance = replace_equivalent_quantities(utterance, answer, sentences)
        return AnswerPair(self.question.text, align_quantities(utterance, answer, self.question.text), answer)

    def _matches_verbatim(self, utterance: str, answers: Sequence[str]) -> bool:
        """Return whether `utterance` equals one of `answers` without quantity alignment."""
        return any(AnswerPair(self.question.text, utterance, answer).is_exact_match() for answer in answers)

    def _is_accepted_option(self, option_index: int) -> bool:
        return self.question.options[option_index] in self.key.accepted

    def _accepts_subset(self) -> bool:
        """Return whether the answer key requires only some of its parts."""
        return 0 < self.key.required_count < len(self.key.parts)

    def _select_nearest_answers(self, utterance: str) -> list[str]:
        """Return the accepted answers that overlap `utterance` most, in descending order of recall."""

        def compute_answer_recall(answer: str) -> float:
            aligned_utterance = self._build_pair(utterance, answer).utterance
            return compute_prefix_recall(tokenize(answer), tokenize(aligned_utterance))

        return sorted(self.key.accepted, key=compute_answer_recall, reverse=True)[:_MAX_COMPARED_ANSWERS]

    def _grade_option_text(self, utterance: str) -> Grade | None:
        """Return the grade if `utterance` equals the text or the value of an option, else None."""
        options = self.question.options
        value_matches = [
            index
            for index, option in enumerate(options)
            if self._build_pair(utterance, option).is_exact_match()
        ]
        if not value_matches:
            return None
        # A verbatim match takes precedence over a match by value.
        verbatim_matches = [
            index for index in value_matches if self._matches_verbatim(utterance, [options[index]])
        ]
        if not verbatim_matches and len({self._is_accepted_option(index) for index in value_matches}) > 1:
            return Grade(Verdict.UNSURE)  # "5", where the options are "5 m" and "5 km"
        token_matches = [index for index in value_matches if tokenize(options[index]) == tokenize(utterance)]
        best_matches = token_matches or verbatim_matches or value_matches
        return self.grade_option(max(best_matches, key=self._is_accepted_option))

    def _grade_leading_truth_value(self, utterance: str) -> Grade | None:
        """Return the grade if the first token of `utterance` decides a yes/no question, else None."""
        tokens = tokenize(utterance)
        if self.key.truth is None or not tokens or tokens[0] not in TRUTH_VALUE_WORDS:
            return None
        is_affirmative = tokens[0] in AFFIRMATIVES
        boolean_tokens = {"true", "false"}.intersection(tokens)
        asserts_true = ("true" in boolean_tokens) != ("not" in tokens)
        if boolean_tokens and (len(boolean_tokens) > 1 or is_affirmative != asserts_true):
            return Grade(Verdict.UNSURE)  # "yes it is false"
        if is_affirmative != self.key.truth:
            return Grade(Verdict.INCORRECT)
        if len(tokenize(self.key.accepted[0])) == 1:
            return Grade(Verdict.CORRECT)  # The key has no justification to compare with the student's.
        return None

    def _grade_list_answer(self, utterance: str, probabilities: Vector) -> Grade | None:
        """Return the grade for a key with several parts, or None if `probabilities` for the whole key decide."""
        key = self.key
        verdict = select_verdict(probabilities)
        matched_parts = self._find_matched_parts(utterance)
        if verdict == Verdict.INCORRECT and not self._accepts_subset():
            # The whole key does not match, so only a part with lexical overlap is credible.
            matched_parts = self._filter_overlapping_parts(utterance, matched_parts)
        if len(matched_parts) >= (key.required_count or len(key.parts)):
            is_contradicted = probabilities[GradeLabel.NO] >= _CONTRADICTED_LIST_THRESHOLD
            return Grade(
                Verdict.UNSURE if is_contradicted and not self._accepts_subset() else Verdict.CORRECT
            )
        has_token_per_part = len(get_content_tokens(utterance)) >= len(key.parts)
        has_own_words = bool(get_novel_tokens(utterance, " ".join([self.question.text, *matched_parts])))
        is_confident = not key.required_count or probabilities[GradeLabel.YES] >= _PARAPHRASED_LIST_THRESHOLD
        if (
            verdict == Verdict.CORRECT
            and has_own_words
            and is_confident
            and (has_token_per_part or not key.required_count)
        ):
            return None  # The other parts are present, but paraphrased too freely to be matched separately.
        return Grade(Verdict.PARTIAL, matched_parts=matched_parts) if matched_parts else None

    def _filter_overlapping_parts(self, utterance: str, parts: Sequence[str]) -> tuple[str, ...]:
        """Return the `parts` that share a discriminative token with `utterance`."""
        tokens = tokenize(utterance)
        return tuple(
            part
            for part in parts
            if compute_prefix_recall(get_discriminative_tokens(part, self.question.text), tokens)
        )


def _parse_truth_value(utterance: str) -> bool | None:
    """Return the truth value of `utterance`, or None unless it has only a truth value and filler words."""
    tokens = [token for token in tokenize(utterance) if token not in TRUTH_VALUE_FILLER_WORDS]
    if {"correct", "incorrect"}.intersection(tokens) and utterance.rstrip(".!") not in tokens:
        return None  # "is it correct" refers to the previous answer.
    if tokens in (["not", "true"], ["not", "false"]):
        return tokens[1] == "false"
    if tokens and (set(tokens) <= AFFIRMATIVES or set(tokens) <= NEGATIVES):
        return tokens[0] in AFFIRMATIVES
    return None
