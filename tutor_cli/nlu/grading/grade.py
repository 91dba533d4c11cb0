"""The result of grading, and the bands that map probabilities to a verdict."""

from dataclasses import dataclass

from tutor_cli.domain.enums import Diagnosis, Verdict
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.nlu.classifier_heads import Vector

ANSWER_LABEL_COUNT = 3  # NO, YES and PARTLY
LABEL_BY_VERDICT = {
    Verdict.INCORRECT: GradeLabel.NO,
    Verdict.CORRECT: GradeLabel.YES,
    Verdict.PARTIAL: GradeLabel.PARTLY,
}

# Chosen on the development sets: see docs/figures.md.
CORRECT_THRESHOLD = 0.75
INCORRECT_THRESHOLD = 0.5
PLAUSIBLE_THRESHOLD = 0.25  # an answer with this probability of being correct is not called wrong
PARTIAL_THRESHOLD = 0.1
CERTAINTY_THRESHOLD = 0.85  # from here, feedback may state why an answer is wrong


@dataclass(frozen=True)
class Grade:
    """The result of grading one answer."""

    verdict: Verdict
    option: int | None = None  # the index of the option that the utterance matched
    matched_parts: tuple[str, ...] = ()  # the parts of the answer key that a partial answer contains
    diagnosis: Diagnosis | None = None  # None for a correct answer
    diagnosis_probability: float = 0.0
    confidence: float = 1.0  # the probability that an incorrect answer is incorrect
    correct_probability: float = 0.0
    feedback: str = ""  # of an example answer that expresses the same idea
    rule: str | None = None  # the name of the rule in `RULES` that decided the verdict


def select_verdict(probabilities: Vector) -> Verdict:
    """Return the verdict for the probabilities of NO, YES and PARTLY. Praise and "wrong" both need confidence."""
    if probabilities[GradeLabel.YES] >= CORRECT_THRESHOLD:
        return Verdict.CORRECT
    is_plausible = probabilities[GradeLabel.YES] >= PLAUSIBLE_THRESHOLD
    if probabilities[GradeLabel.NO] >= INCORRECT_THRESHOLD and not is_plausible:
        return Verdict.INCORRECT
    return Verdict.PARTIAL if probabilities[GradeLabel.PARTLY] >= PARTIAL_THRESHOLD else Verdict.UNSURE
