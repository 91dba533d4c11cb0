"""The wording of feedback on a partial or correct answer."""

from collections.abc import Sequence

from tutor_cli.dialogue.templates import TemplateRenderer, ensure_final_punctuation, join_sentences
from tutor_cli.domain.enums import Diagnosis
from tutor_cli.domain.lesson import Question
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.grading.grade import PLAUSIBLE_THRESHOLD, Grade
from tutor_cli.nlu.grading.rules import requires_support
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.tokenization import tokenize

_MAX_JUSTIFICATION_TOKENS = 45


def describe_partial_answer(
    utterance: str,
    grade: Grade,
    question: Question,
    evidence: Evidence,
    passage: PassageIndex,
    render: TemplateRenderer,
) -> str:
    """Return what `utterance` lacks, according to its diagnosis and the kind of `question`."""
    if requires_support(question.text):
        return render("partial.needs_claim" if passage.contains_span(utterance) else "partial.needs_evidence")
    if grade.correct_probability >= PLAUSIBLE_THRESHOLD:  # so it is not certain that anything is missing
        return render("partial.close")
    if evidence.kind == "whole":
        return render("partial.needs_main_idea")
    if grade.diagnosis == Diagnosis.VAGUE:
        request = render("partial.vague")
    elif _asks_for_reason(question):
        request = render("partial.needs_reason")
    else:
        request = render("partial.incomplete")
    if evidence.is_confident and len(passage.paragraphs) > 1:
        paragraph = passage.sentences[evidence.sentences[0]].paragraph + 1
        return join_sentences(request, render("partial.paragraph", paragraph=paragraph))
    return request


def justify_inference(
    question: Question,
    evidence: Evidence,
    later_questions: Sequence[Question],
    passage: PassageIndex,
    render: TemplateRenderer,
) -> str | None:
    """Return the evidence for an inference just answered, unless it gives away one of `later_questions`."""
    is_inference = question.skill == "inference" or (not question.skill and _asks_for_reason(question))
    if not is_inference or not evidence.is_confident:
        return None
    # An inference can depend on every sentence of its evidence, so one alone is never quoted.
    text = " … ".join(passage[index] for index in sorted(evidence.sentences))
    is_spoiler = any(reveals_answer(text, later_question) for later_question in later_questions)
    if is_spoiler or len(tokenize(text)) > _MAX_JUSTIFICATION_TOKENS:
        return None
    return render("verdict.justification", sentence=ensure_final_punctuation(text))


def _asks_for_reason(question: Question) -> bool:
    return not {"why", "because"}.isdisjoint(tokenize(question.text))
