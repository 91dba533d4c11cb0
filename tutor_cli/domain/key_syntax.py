"""The syntax that delimits whole answers in a key. `answer_key` expands the variants within one answer."""

import re

POINTS_ANNOTATION = re.compile(
    r"""
    \s*
    (?: (?<!\\) [(\[] \s* \d+ [ ]? (?: marks? | points? | pts? ) \.? \s* [)\]]  # (2 marks)
      | \t \d (?: [ ]marks? | [ ]points? )? $                                   # a final column
      | \s \[ \d \] $                                                           # [2]
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
REJECTED_ANSWER = re.compile(
    r"""
    [\s(\[;,.]* \b (?: do[ ]not | don['’]t ) [ ] (?: accept | allow ) \b :?
    ( [^)\]]* )  # the rejected answers
    [)\]]?
    """,
    re.IGNORECASE | re.VERBOSE,
)
ANY_OF = re.compile(
    r"""
    \W*
    (?: any [ ] (?P<count_after_any>\w+)
        (?: [ ] (?: of | from ) (?: [ ]the[ ]following | [ ]these )? :? | : )
      | (?P<count>\w+) [ ] (?: of | from ) (?: [ ]the[ ]following | [ ]these )? :
    )
    (?P<items>.+)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_OPEN_ENDED_MARKER = re.compile(
    r"""
    \W*
    (?: (?: \w+ ['’]? s? ['’]? [ ] )? (?: answers? | responses? | opinions? ) [ ]
        (?: will[ ] | may[ ] | can[ ] )? (?: vary | differ )
      | (?: various | varied ) [ ] answers
      | (?: \w+ ['’]? s ['’]? [ ] | your[ ] )? (?: own | personal ) [ ] (?: answer | opinion | idea | response )
      | (?: your[ ] )? \w+ ['’] s [ ] opinion
      | open [- ] ended
      | no [ ] (?: single[ ] | one[ ] | set[ ] )? (?: right | correct | fixed | set ) (?: [ ]or[ ]wrong )?
        [ ] answer
      # These are markers only if they are the whole key.
      | (?: 略 | varies | opinion | opinion[ ]question | open [ ] (?: answer | response | question )
          | teacher[ ]to[ ] (?: mark | check ) | n/a
        ) \W* $
      | (?: accept[ ] )? any [ ]
        (?: reasonable | relevant | sensible | suitable | valid | plausible | thoughtful
          | \w* [- ]? (?: reasoned | supported )
        ) [ ]
        (?: answer | response | opinion | idea | view ) s? \b
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ALSO_ACCEPT_SEPARATOR = re.compile(
    r"""
      [\s(\[;,.–-]* \b also [ ] (?: accept | allow ) (?: able | ed )? \b :?
    | (?: ^ (?=\w+:) | [(\[;,.] ) \s* (?: accept | allow ) \b :?
    | [(\[] or \b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PASSAGE_REFERENCE = re.compile(
    r"\s* [(\[] (?: see[ ] )? (?: paragraphs? | paras? | lines? | pp? | ¶ ) \.? [ ]? \d [\d, –-]* [)\]]",
    re.IGNORECASE | re.VERBOSE,
)
_ALTERNATIVE_SEPARATOR = re.compile(r"\s+(?:OR|/|\|)\s+(?![^(]*\))")  # outside parentheses
_LAST_CLOSING_BRACKET = re.compile(r"[)\]](?=[^)\]]*$)")
_LITERAL = re.compile(r'="(.*\S.*)"')
# An allowlist of the text that needs no quoting.
_FREE_OF_SYNTAX = re.compile(
    r"""
    (?! [tf] $ | .* (?: \b (?: or | and | any ) \b | accept | allow ) )   # no keyword of the key syntax
    (?: [\w'’ ]+                                                          # plain words
      | [-$£€]? \d (?: [\w %°.-] | [:/] (?=\d) (?<=\d.) | , (?=\d{3}) )*  # a quantity, date or time
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)


def parse_literal(answer: str) -> str | None:
    """Return the text of a literal answer, such as `="now or never"`, or None for any other answer."""
    match = _LITERAL.fullmatch(answer)
    return match[1] if match else None


def quote_literal(text: str) -> str:
    """Return `text` as a literal answer, in which no word or punctuation is key syntax."""
    return f'="{text}"'


def escape_answer(text: str) -> str:
    """Return the key entry that denotes `text` as one whole answer, quoted only if it could be key syntax."""
    if _FREE_OF_SYNTAX.fullmatch(text) and not is_open_ended(text):
        return text
    return quote_literal(text)


def is_open_ended(answer: str) -> bool:
    """Return whether `answer` marks its question as open-ended, as "answers will vary" does."""
    return parse_literal(answer) is None and bool(_OPEN_ENDED_MARKER.match(answer))


def split_alternatives(answer: str) -> list[str]:
    """Return the alternatives in `answer`, which has a form such as "a / b" or "a (also accept b)".

    A literal, an "any two of" list and an answer with a "do not accept" clause are not split.
    """
    if parse_literal(answer) is not None:
        return [answer]
    answer = _PASSAGE_REFERENCE.sub("", POINTS_ANNOTATION.sub("", answer))
    if ANY_OF.fullmatch(answer) or REJECTED_ANSWER.search(answer):
        return [answer]
    alternatives = [
        alternative.strip(" ,;:")
        for clause in _ALSO_ACCEPT_SEPARATOR.split(answer)
        for alternative in _ALTERNATIVE_SEPARATOR.split(_remove_unmatched_bracket(clause))
    ]
    return [alternative for alternative in alternatives if any(map(str.isalnum, alternative))] or [answer]


def _remove_unmatched_bracket(text: str) -> str:
    """Return `text` without its last closing bracket, if it has more closing than opening brackets."""
    if text.count(")") + text.count("]") > text.count("(") + text.count("["):
        return _LAST_CLOSING_BRACKET.sub("", text)
    return text
