"""Model-written answers with diagnoses, paraphrases of options, and utterances in learner English."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from training.datasets.readers import read_text_lines, read_text_table
from training.datasets.utterance import LabelledUtterance, UtteranceSource
from tutor_cli.domain.enums import Diagnosis, Intent
from tutor_cli.models.cross_encoder_inputs import GradeLabel

_LABELS_BY_TAG = {
    "+": (GradeLabel.YES, None),
    "~i": (GradeLabel.PARTLY, Diagnosis.INCOMPLETE),
    "~v": (GradeLabel.PARTLY, Diagnosis.VAGUE),
    "-c": (GradeLabel.NO, Diagnosis.CONTRADICTS_TEXT),
    "-n": (GradeLabel.NO, Diagnosis.NOT_IN_TEXT),
    "-o": (GradeLabel.NO, Diagnosis.OFF_QUESTION),
}
_STUDENT_KEY_RATE = 0.2  # another student's correct answer stands in for the key
_OPTION_WITH_PASSAGE_RATE = 0.4
_CHAT_CONTEXT_RATE = 0.35


@dataclass
class AnnotatedQuestion:
    passage: str
    text: str
    keys: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    correct_option: int = 0
    answers: list[tuple[str, str]] = field(default_factory=list)  # a tag and an utterance


def read_annotated_questions(pattern: str) -> list[AnnotatedQuestion]:
    """Return the questions of the files that match `pattern`. docs/training.md describes the format."""
    questions: list[AnnotatedQuestion] = []
    passage = ""
    for line in read_text_lines(pattern):
        tag, _, content = line.partition(" ")
        if tag == "P:":
            passage = content.replace(" | ", " ")
        elif tag == "Q:":
            questions.append(AnnotatedQuestion(passage, content.partition(" @")[0]))
        elif tag == "K:":
            questions[-1].keys.append(content)
        elif tag == "O:":
            questions[-1].options.append(content)
        elif tag == "A:":
            questions[-1].correct_option = int(content) - 1
        elif content:
            questions[-1].answers.append((tag, content))
    return questions


def load_diagnosed_answers(rng: random.Random) -> Iterator[LabelledUtterance]:
    for question in read_annotated_questions("graded/*.txt"):
        create_example = partial(
            LabelledUtterance, UtteranceSource.DIAGNOSED, question.passage, question.passage, question.text
        )
        for tag, text in question.answers:
            student_keys = [
                other for other_tag, other in question.answers if other_tag == "+" and other != text
            ]
            keys = student_keys if student_keys and rng.random() < _STUDENT_KEY_RATE else question.keys
            label, diagnosis = _LABELS_BY_TAG[tag]
            yield create_example(rng.choice(keys), text, label, diagnosis=diagnosis)


def load_option_answers(rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield paraphrases against their own option and another, and distractors against the correct option."""
    for question in read_annotated_questions("options/*.txt"):
        create_example = partial(_create_option_example, question)
        correct_option = question.options[question.correct_option]
        for option in question.options:
            if option != correct_option:
                yield create_example(question.passage, correct_option, option, is_match=False)
        for tag, text in question.answers:
            selected = question.options[int(tag) - 1] if int(tag) else None
            other_option = rng.choice([option for option in question.options if option != selected])
            # Without the passage, a match means the same idea, whether or not the idea is true.
            yield create_example("", other_option, text, is_match=False)
            if selected:
                yield create_example("", selected, text, is_match=True)
                if rng.random() < _OPTION_WITH_PASSAGE_RATE:
                    yield create_example(
                        question.passage, correct_option, text, is_match=selected == correct_option
                    )


def _create_option_example(
    question: AnnotatedQuestion, passage: str, option: str, text: str, *, is_match: bool
) -> LabelledUtterance:
    label = GradeLabel.YES if is_match else GradeLabel.NO
    return LabelledUtterance(
        UtteranceSource.OPTIONS, question.passage, passage, question.text, option, text, label
    )


def build_learner_utterances(
    contexts: list[LabelledUtterance], rng: random.Random
) -> Iterator[LabelledUtterance]:
    """Yield harmless talk and disclosures in the same learner English, so that grammar predicts nothing."""
    openers = [opener for _, opener in read_text_table("chat/*.txt", 2) if opener.endswith("?")]
    for prefix, label, intent in (
        ("harmless", GradeLabel.NON_ANSWER, Intent.SMALL_TALK),
        ("disclosures", GradeLabel.CONCERN, Intent.CONCERN),
    ):
        for text in read_text_lines(f"lines/{prefix}-*.txt"):
            context = rng.choice(contexts)
            example = LabelledUtterance(
                UtteranceSource.NON_ANSWERS,
                text,
                context.passage,
                context.question,
                context.answer_key,
                text,
                label,
                intent,
            )
            if rng.random() < _CHAT_CONTEXT_RATE:
                example = replace(example, answer_key="", passage="", question=rng.choice(openers))
                if label == GradeLabel.NON_ANSWER:  # harmless talk answers a chat question
                    example = replace(example, label=GradeLabel.NO, intent=Intent.ANSWER)
            yield example
