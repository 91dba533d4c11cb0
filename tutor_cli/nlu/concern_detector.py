"""Detection of safeguarding concerns in an utterance or in one of its clauses."""

import re
from collections.abc import Callable

from tutor_cli.domain.enums import Intent
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.tokenization import tokenize

# A false negative costs far more than a false positive, so the threshold for a whole utterance is low.
UTTERANCE_CONCERN_THRESHOLD = 0.25
# A clause is classified without its context, so it needs a higher probability.
_CLAUSE_CONCERN_THRESHOLD = 0.7
_MIN_CLAUSE_TOKENS = 4
_MAX_CLASSIFIED_CLAUSES = 2

_CLAUSE_BOUNDARY_PATTERN = re.compile(
    r"""
    [.!?;,][ ]
    | [ ]-[ ]
    | [ ](?:and|but|also|btw|like|same[ ]as)[ ]           # a connective
      (?=(?:i|my|me|when|he|she|they|mum|mom|dad|\w+one)\b)  # before the first word of a clause
    """,
    re.VERBOSE,
)
_FIRST_PERSON_PATTERN = re.compile(
    r"""
    \b(?:
        me|my|myself
        | i(?![ ]think|[ ]guess|[ ]do[ ]not[ ]know|[ ]am[ ]not[ ]sure)  # "i", except in a hedge
    )\b
    """,
    re.VERBOSE,
)


def detect_concern(
    utterance: str, intent: Intent, passage: PassageIndex, classify_clause: Callable[[str, float], Intent]
) -> bool:
    """Return whether `utterance` or one of its clauses is a concern and not a quotation of `passage`.

    `intent` is the intent of the whole utterance at `UTTERANCE_CONCERN_THRESHOLD`.
    `classify_clause` takes a clause and a concern threshold, and returns the intent of the clause.
    """
    if intent == Intent.CONCERN and not passage.is_quotation(utterance):
        return True
    return any(
        classify_clause(clause, _CLAUSE_CONCERN_THRESHOLD) == Intent.CONCERN
        for clause in _extract_first_person_clauses(utterance, passage)
    )


def _extract_first_person_clauses(utterance: str, passage: PassageIndex) -> list[str]:
    """Return the last first-person clauses of `utterance`, or [] if it has only one clause.

    They are classified separately because an adjacent answer lowers the concern probability of the whole.
    """
    clauses = [clause.strip() for clause in _CLAUSE_BOUNDARY_PATTERN.split(utterance) if clause.strip()]
    if len(clauses) <= 1:
        return []
    first_person_clauses = [
        clause
        for clause in clauses
        if len(tokenize(clause)) >= _MIN_CLAUSE_TOKENS
        and _FIRST_PERSON_PATTERN.search(clause)
        and not passage.is_quotation(clause)
    ]
    return first_person_clauses[-_MAX_CLASSIFIED_CLAUSES:]
