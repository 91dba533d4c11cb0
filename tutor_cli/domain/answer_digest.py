"""The digest that identifies an answer in a teacher's ruling."""

import hashlib
import re

_DIGEST_CHARACTERS = 16
_APOSTROPHE = re.compile("['’]")
_NUMBER_OR_WORD = re.compile(r"-?\d+(?:[.,/:]\d+)*|[^\W\d_]+")


def compute_answer_digest(answer: str) -> str:
    """Return a hash of `answer` that ignores case, whitespace and punctuation outside numbers.

    Rulings store this hash instead of the text, so they remain valid after the student is deleted. The
    algorithm is part of the stored format.
    """
    tokens = _NUMBER_OR_WORD.findall(_APOSTROPHE.sub("", answer.casefold()))
    normalized = " ".join(tokens) or answer
    return hashlib.sha256(normalized.encode(errors="replace")).hexdigest()[:_DIGEST_CHARACTERS]
