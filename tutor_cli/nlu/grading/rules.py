"""The rules that withhold praise from an answer that the grader would otherwise accept.

`python -m benchmarks.verdicts DATA rules` reports each rule's effect on real answers.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from tutor_cli.domain.enums import Diagnosis, Verdict
from tutor_cli.nlu.grading.answer_pair import AnswerPair
from tutor_cli.nlu.grading.grade import Grade
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexical_overlap import get_discriminative_tokens, get_novel_tokens
from tutor_cli.text.lexicon import HEDGES

_MAX_BARE_CLAIM_TOKENS = 2
_MAX_QUANTITY_KEY_TOKENS = 4
_SUPPORT_REQUEST_PATTERN = re.compile(
    r"""
    \b(?:give|use|using|include|provide|cite|with)\b[^.?!]{0,30}\b(?:evidence|details?|quot\w+|reasons?\ for\ your)\b
    | \b(?:support|justify|explain|prove)\ your\ (?:answer|response|choice|thinking|reasoning)\b
    | \b(?:in|write)\ (?:two|three|2|3|a\ few)\ (?:full\ |complete\ )?sentences\b
    | \bwhy\ or\ why\ not\b
    | \?\s*(?:how\ (?:do|can)\ you\ (?:know|tell)|explain\b)   # after a question that asks for the claim
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "Give a detail that shows ..." asks only for the support, so a quotation answers it.
_EVIDENCE_ONLY_PATTERN = re.compile(
    r"^\W*(?:give|find|copy|quote|cite|provide|what|which)\b[^.?!]*[.?!]?\W*$", re.IGNORECASE
)


class Rule(NamedTuple):
    applies: Callable[[AnswerPair, PassageIndex], bool]
    verdict: Verdict
    diagnosis: Diagnosis


def requires_support(question: str) -> bool:
    """Return whether `question` asks for a claim together with evidence or an explanation."""
    return bool(_SUPPORT_REQUEST_PATTERN.search(question)) and not _EVIDENCE_ONLY_PATTERN.match(question)


def _is_unsupported_claim(pair: AnswerPair, _: PassageIndex) -> bool:
    tokens = [token for token in get_novel_tokens(pair.utterance, pair.question) if token not in HEDGES]
    has_reason = " because " in pair.utterance and len(tokens) > 1
    return requires_support(pair.question) and len(tokens) <= _MAX_BARE_CLAIM_TOKENS and not has_reason


def _is_bare_quotation(pair: AnswerPair, passage: PassageIndex) -> bool:
    return (
        requires_support(pair.question)
        and passage.contains_span(pair.utterance)
        and not pair.is_exact_match()
    )


def _has_quantity_conflict(pair: AnswerPair, _: PassageIndex) -> bool:
    # In a longer key, a number is usually incidental.
    is_short_key = len(get_discriminative_tokens(pair.answer, pair.question)) <= _MAX_QUANTITY_KEY_TOKENS
    return is_short_key and pair.has_number_conflict()


RULES = {
    "underspecified": Rule(
        lambda pair, _: pair.is_underspecified() and not pair.is_exact_match(),
        Verdict.UNSURE,
        Diagnosis.VAGUE,
    ),
    "unsupported_claim": Rule(_is_unsupported_claim, Verdict.PARTIAL, Diagnosis.INCOMPLETE),
    "bare_quotation": Rule(_is_bare_quotation, Verdict.PARTIAL, Diagnosis.INCOMPLETE),
    "quantity_conflict": Rule(_has_quantity_conflict, Verdict.INCORRECT, Diagnosis.CONTRADICTS_TEXT),
    "confusable_word": Rule(
        lambda pair, _: pair.has_confusable_word(), Verdict.UNSURE, Diagnosis.NOT_IN_TEXT
    ),
    "name_substitution": Rule(
        lambda pair, _: pair.has_name_substitution(), Verdict.UNSURE, Diagnosis.NOT_IN_TEXT
    ),
    "reversed_relation": Rule(
        lambda pair, _: pair.has_reversed_relation(), Verdict.UNSURE, Diagnosis.CONTRADICTS_TEXT
    ),
}


def apply_rules(grade: Grade, pair: AnswerPair, passage: PassageIndex) -> Grade:
    """Return the grade of the first rule that applies to `pair` and would lower `grade`, or else `grade`."""
    is_inconclusive = grade.verdict in (Verdict.PARTIAL, Verdict.UNSURE) and not grade.matched_parts
    for name, rule in RULES.items():
        is_lower = grade.verdict == Verdict.CORRECT or (is_inconclusive and rule.verdict == Verdict.INCORRECT)
        if is_lower and rule.applies(pair, passage):
            return Grade(rule.verdict, diagnosis=rule.diagnosis, rule=name)
    return grade
