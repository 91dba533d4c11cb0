"""The options of a true/false/not given question, and their spellings."""

import re
from collections.abc import Sequence

TRUE = "True"
FALSE = "False"
NOT_GIVEN = "Not given"
TRUTH_OPTIONS = (TRUE, FALSE, NOT_GIVEN)

_SPELLING_PATTERNS = {
    TRUE: re.compile(r"t|true|y|yes|right|correct"),
    FALSE: re.compile(r"f|false|n|no|wrong|incorrect"),
    NOT_GIVEN: re.compile(
        r"""
          n[ ]?[gm] | ds
        | (?: not | isnt | never ) [ ]? (?: given | stated | mentioned | said | there | in[ ]the[ ]\w+ )
        | (?: doesnt | does[ ]not | dosent | doesent | dosnt | didnt | did[ ]not | dont | never ) [ ]
          (?: says? | tells? | mentions? | states? )
        | (?: no | not[ ]enough ) [ ] (?: information | info | evidence )
        | (?: cant | cannot | can[ ]not ) [ ] (?: tell | say | know )
        """,
        re.VERBOSE,
    ),
}


def normalize_spelling(text: str) -> str:
    """Return the lower-case words of `text`, without apostrophes and other punctuation."""
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", text.lower())))


def parse_truth_option(text: str) -> str | None:
    """Return the member of `TRUTH_OPTIONS` that the whole of `text` spells, or None."""
    spelling = normalize_spelling(text)
    return next(
        (option for option, pattern in _SPELLING_PATTERNS.items() if pattern.fullmatch(spelling)), None
    )


def index_truth_options(options: Sequence[str]) -> dict[str, int]:
    """Return the index in `options` of each of `TRUTH_OPTIONS`, or {} if `options` has another meaning."""
    if len(options) != len(TRUTH_OPTIONS):
        return {}
    indexes = {
        meaning: index for index, option in enumerate(options) if (meaning := parse_truth_option(option))
    }
    return indexes if len(indexes) == len(TRUTH_OPTIONS) else {}
