"""Validation of a lesson's simpler wordings for `tutor check`."""

from collections.abc import Iterator

from tutor_cli.domain.lesson import Lesson
from tutor_cli.nlu.authored_wordings import find_named_sentences, is_unambiguous, leaks_answer
from tutor_cli.nlu.passage_index import PassageIndex


def iter_wording_warnings(lesson: Lesson, passage: PassageIndex) -> Iterator[str]:
    """Yield a warning for each simpler wording of `lesson` that leaks an answer or has no unique sentence."""
    for number, question in enumerate(lesson.questions, 1):
        if question.simpler_wording and leaks_answer(question.simpler_wording, question.text, question):
            yield f"Question {number} has a simpler wording that gives the answer away, which will not be used."
    reworded_indexes = set()
    for quotation, wording in lesson.simpler_sentences:
        subject = f"The simpler wording of “{quotation}”"
        indexes = find_named_sentences(quotation, passage)
        if not indexes:
            yield f"{subject} names no sentence of the passage."
        elif not is_unambiguous(indexes, passage):
            yield f"{subject} matches {len(indexes)} sentences of the passage: quote more of the sentence."
        elif indexes[0] in reworded_indexes:
            yield f"{subject} is the second for its sentence, and will not be used."
        else:
            reworded_indexes.add(indexes[0])
            for number, question in enumerate(lesson.questions, 1):
                if leaks_answer(wording, passage[indexes[0]], question):
                    yield f"{subject} gives away the answer to question {number}."
