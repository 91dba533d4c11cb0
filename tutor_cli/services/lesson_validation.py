"""Validation of an imported lesson for `tutor check`."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from tutor_cli.domain.answer_digest import compute_answer_digest
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Verdict
from tutor_cli.domain.lesson import Question
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.question_rewriting import format_question
from tutor_cli.lesson_io.importers.json_lesson import serialize_lesson
from tutor_cli.lesson_io.loader import summarize_lesson
from tutor_cli.lesson_io.worksheet.parser import ImportResult
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.evidence_retrieval import Evidence, find_evidence, locate_quotation
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.pipeline import parse_utterance
from tutor_cli.nlu.readability import estimate_readability
from tutor_cli.services.key_suggestions import add_suggestions
from tutor_cli.services.script_validation import get_script_warnings
from tutor_cli.services.wording_validation import iter_wording_warnings
from tutor_cli.storage.verdict_index import get_key_digests
from tutor_cli.text.line_numbering import cites_line, has_line_breaks

_IMAGE_REFERENCE = re.compile(
    r"""
    \b (?: look[ ]at | in | from | to | which(?:[ ]of)? ) [ ]
    (?: (?:the|this|these)[ ] )? (?: following[ ] )?
    (?: picture | diagram | photo | figure | chart | graph ) s? \b
    """,
    re.IGNORECASE | re.VERBOSE,
)


def validate_lesson(import_result: ImportResult, backends: Backends) -> dict[str, Any]:
    """Return the serialized lesson, with its summary, reading level, warnings and per-question analysis."""
    lesson = add_suggestions(import_result.lesson, backends.nlu)
    warnings = list(import_result.notes)
    passage = PassageIndex(lesson.paragraphs)
    report = serialize_lesson(lesson)
    if not lesson.questions:
        warnings.append("There are no questions, so the tutor will draft its own.")
    for number, (question, entry) in enumerate(zip(lesson.questions, report["questions"], strict=True), 1):
        evidence = find_evidence(question, passage, backends.nlu)
        entry["ask"] = format_question(question, backends).text
        entry["evidence"] = [passage[index] for index in evidence.sentences]
        entry["evidence_kind"] = evidence.kind
        for warning in _iter_question_warnings(question, evidence, passage, backends.nlu):
            warnings.append(f"Question {number} {warning}.")
    return report | {
        "summary": summarize_lesson(lesson),
        "reading_level": asdict(estimate_readability(passage)),
        "left_out": import_result.left_out,
        "warnings": [*warnings, *iter_wording_warnings(lesson, passage), *get_script_warnings(lesson)],
    }


def _iter_question_warnings(
    question: Question, evidence: Evidence, passage: PassageIndex, backend: NluBackend
) -> Iterator[str]:
    """Yield each warning about `question`, as a clause that follows "Question N"."""
    accepted_answers = parse_answer_key(question).accepted
    if not question.answers and not question.draft and question.skill != "opinion":
        yield "has no answer, so it will be asked but not marked"
    if evidence.kind == "background":
        yield "has an answer that the passage does not seem to support"
    if (
        accepted_answers
        and parse_utterance(accepted_answers[0], question, passage, backend).verdict != Verdict.CORRECT
    ):
        yield "has an answer that its own key would not accept"
    if _IMAGE_REFERENCE.search(question.text) and not _IMAGE_REFERENCE.search(" ".join(passage.paragraphs)):
        yield "seems to need a picture, which the tutor cannot show"
    if cites_line(question.text) and not has_line_breaks(passage.paragraphs):
        yield "cites a line number, but the passage has no fixed lines"
    if len(set(question.options)) < len(question.options):
        yield "has the same option twice"
    if not all(locate_quotation(quotation, passage) for quotation in question.evidence):
        yield "quotes evidence that is not in the passage"
    if any(reveals_answer(hint, question) for hint in question.hints):
        yield "has a hint that gives the answer away, which will not be used"
    yield from _iter_example_warnings(question)


def _iter_example_warnings(question: Question) -> Iterator[str]:
    """Yield each warning about the examples of `question`, as a clause that follows "Question N"."""
    accepted_digests = get_key_digests(question)
    rejected_answers = list(parse_answer_key(question).rejected)
    if question.answers:
        rejected_answers += question.options
    rejected_digests = set(map(compute_answer_digest, rejected_answers)) - accepted_digests
    verdict_by_digest: dict[str, Verdict] = {}
    for example in question.examples:
        digest = compute_answer_digest(example.student)
        description = f"has the example “{example.student}”"
        if digest in accepted_digests and example.verdict != Verdict.CORRECT:
            yield f"{description} marked {example.verdict}, but its key accepts that answer"
        if digest in rejected_digests and example.verdict == Verdict.CORRECT:
            yield f"{description} marked correct, but its key rejects that answer"
        first_verdict = verdict_by_digest.setdefault(digest, example.verdict)
        if first_verdict != example.verdict:
            yield f"{description} marked both {first_verdict} and {example.verdict}"
        # Feedback on a correct answer is displayed after the question is closed.
        if example.verdict != Verdict.CORRECT and reveals_answer(example.feedback, question):
            yield f"{description} with feedback that reveals the answer"
