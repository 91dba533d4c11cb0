"""A teacher's rulings, labelled examples and feedback policies, independent of their storage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tutor_cli.domain.answer_digest import compute_answer_digest
from tutor_cli.domain.enums import Act, Intent, Verdict
from tutor_cli.domain.lesson import AnswerExample, Question
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.feedback_policy import FeedbackPolicy
from tutor_cli.nlu.intent_classifier import ACT_BY_INTENT
from tutor_cli.text.tokenization import tokenize

_EXAMPLE_SIMILARITY_THRESHOLD = 0.85
_DEFAULT_INTENT_BY_ACT = {
    Act.ANSWER: Intent.ANSWER,
    Act.ACKNOWLEDGEMENT: Intent.ACKNOWLEDGEMENT,
    Act.STATEMENT: Intent.COMMENT,
    Act.QUESTION: Intent.ABOUT_TEXT,
    Act.REQUEST_FEEDBACK: Intent.REQUEST_FEEDBACK,
    Act.CLARIFICATION: Intent.UNCLEAR,
    Act.OTHER: Intent.NOISE,
}


@dataclass(frozen=True)
class TeacherOverrides:
    """The teacher's corrections, which take precedence over predictions."""

    # Keyed by the question's text, its answer key and the answer's digest.
    rulings: Mapping[tuple[str, tuple[str, ...], str], Verdict] = field(default_factory=dict)
    examples: Sequence[tuple[str, Act]] = ()  # utterances with the act that the teacher assigned
    feedback_policies: Mapping[str, FeedbackPolicy] = field(
        default_factory=dict
    )  # keyed by "comment" or "nudge"
    # The rulings whose text is still stored, keyed by the question's text and its answer key.
    answer_examples: Mapping[tuple[str, tuple[str, ...]], tuple[AnswerExample, ...]] = field(
        default_factory=dict
    )

    def get_ruling(self, question: Question, answer: str) -> Verdict | None:
        """Return the teacher's verdict on `answer` to `question`, or None if there is none."""
        return self.rulings.get((question.text, question.answers, compute_answer_digest(answer)))

    def get_examples(self, question: Question) -> tuple[AnswerExample, ...]:
        """Return the answers to `question` that the teacher has marked; none if it has options."""
        if question.options:
            return ()
        return self.answer_examples.get((question.text, question.answers), ())

    def override_intent(self, utterance: str, predicted_intent: Intent, backend: NluBackend) -> Intent:
        """Return `predicted_intent`, unless the example most similar to `utterance` has a different act."""
        similarities = backend.score_example_similarities(utterance, [text for text, _ in self.examples])
        max_similarity = max(similarities, default=0)
        if max_similarity < _EXAMPLE_SIMILARITY_THRESHOLD:
            return predicted_intent
        _, act = self.examples[similarities.index(max_similarity)]
        return predicted_intent if ACT_BY_INTENT[predicted_intent] == act else _DEFAULT_INTENT_BY_ACT[act]


def score_exact_matches(utterance: str, examples: Sequence[str]) -> list[float]:
    """Return 1 for each of `examples` that has the same tokens as `utterance`, and 0 for the others."""
    tokens = tokenize(utterance)
    return [float(tokenize(example) == tokens) for example in examples]
