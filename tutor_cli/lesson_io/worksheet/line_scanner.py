"""Splitting of worksheet text into lines, and detection of instructions and boilerplate."""

import re
from dataclasses import dataclass, replace

from tutor_cli.domain.lesson_factory import EXAMPLE_VERDICTS
from tutor_cli.text.lemmatization import is_known_word
from tutor_cli.text.sanitization import sanitize_line, strip_markup

MAX_LABELLED_CHARACTERS = 400  # a longer line is prose, regardless of its prefix

_HEADING_PATTERN = re.compile(r"(#{1,6})(?:\s+|(?=[^\W\d]))(.*?)(?:\s#+)?")
_EMPHASIS_PATTERN = re.compile(
    r"(?<![\w*\\])(\*{1,3}|_{1,2})(?=[^\s*_])(.{1,2000}?)(?<=[^\s*_\\])\1(?![\w*])"
)
_HORIZONTAL_RULE_PATTERN = re.compile(r"(?:[-=*_.…~–—✂+|·]\s*){3,}")
_BLANK_CHARACTER_CLASS = r"[\s_.…/:]"
_FORM_FIELD = (
    r"(?:(?:student|pupil|parent|teacher|candidate|first|last|full|your|my)(?:['’]s)? )?"
    r"(?:signature|name|student|pupil|learner|surname|date|class|period|group|form|score"
    r"|marks?|total(?: marks| score)?|teacher|grade|year|section|sec|roll no|set|room|no|number)"
)
_FORM_LINE_PATTERN = re.compile(
    rf"(?:{_FORM_FIELD}\b{_BLANK_CHARACTER_CLASS}*+"
    rf"(?:(?:out of )?\d+\w?(?: marks| points)?{_BLANK_CHARACTER_CLASS}*+)?"
    rf"[|,#]?{_BLANK_CHARACTER_CLASS}*+)+",
    re.IGNORECASE,
)
_PAGE_FOOTER_PATTERN = re.compile(
    r"[-–(\[]?\s*(?:page \d+(?: of \d+)?|p\. ?\d+|end of (?:the )?(?:test|worksheet|paper|questions|quiz)|turn over"
    r"|please turn over|p\.?t\.?o\.?)\s*[-–)\]]?",
    re.IGNORECASE,
)
_INSTRUCTION_PATTERN = re.compile(
    r"\W*?(?:(?:[A-H]|[IVX]+|Q\.?\d)[.)]\s)?(?:on the basis of[^.]*"
    r"|[^A-Za-z]{0,9}[\u4e00-\u9fff]{2}|(?:directions|instructions?|task"
    r"|time allowed|time|note|learning objective|objective|lo|walt)\s*:"
    r"|(?:(?:now|first|then|please|carefully),? )?(?:read|re-?read"
    r"|answer|circle|tick|choose|select|underline|write|complete"
    r"|try|attempt|check|identify|indicate|talk|think|discuss|skim|study|fill|decide|use|mark|put|look|shade)\b.*\b(?:passage|text|story|article|extract|poem|letter|questions?|answers?"
    r"|sentences?|statements?|blanks?|gaps?|box|boxes|paragraphs?|options?|choices?|true|title|partner|following)\b"
    r"|(?:finished early|early finishers?|extension|challenge)\s*[?:]|\[[^\]]*\]\(\S+\)$"
    r"|(?:where|if|for) [^.]{0,60}, (?:circle|tick|underline|shade)\b|you (?:have \d+ minutes|may (?:use|look|refer))"
    r"|(?:each|every|all) (?:question|(?:correct )?answer)s? (?:is"
    r"|are|carr|has)|teachers?\W?s? (?:copy|version|edition)"
    r"|(?:the )?(?:correct |right )?(?:answers|choices|options) (?:are|is) (?:\w+ed|shown|in bold|at the|on the))",
    re.IGNORECASE,
)
PART_HEADING_PATTERN = re.compile(
    r"(?:part|section|task|exercise|activity)\s+([a-z]|[ivx]+|\d+|one|two|three|four)\b(?!['’])",
    re.IGNORECASE,
)
BULLET_PATTERN = re.compile(r"^(?:--|[-*+•◦▪‣●○·])\s+")
# The groups are the verdict, which may be invalid, and the answer.
EXAMPLE_PATTERN = re.compile(r"(?:[-*+•]\s+)?example\s*\(\s*([a-z]+)\s*\)\s*:\s*(.*)", re.IGNORECASE)
_FEEDBACK_PATTERN = re.compile(r"(?:[-*+•]\s+)?feedback\s*:\s*(.*)", re.IGNORECASE)
SIMPLER_FIELD = "simpler wording"
SIMPLER_PATTERN = re.compile(rf"(?:[-*+•]\s+)?{SIMPLER_FIELD}\s*:\s*(.*)", re.IGNORECASE)
_BLOCK_QUOTE_PATTERN = re.compile(r"^\s*>\s?")
_WIDE_SPACE_PATTERN = re.compile(r"\t|\s{2,}")
_UNDERLINE_PATTERN = re.compile(r"={3,}|-{3,}|~{3,}")
_BANNER_PATTERN = re.compile(r"(?:[-=*~#] ?){3,}+\s*(\w.{0,80}?)\s*(?: ?[-=*~#]){3,}")
# Full-width punctuation, as typed on a Chinese keyboard.
_FULL_WIDTH_TO_ASCII = {"（": "(", "）": ")", "．": ". ", "：": ":", "？": "?"}
# A character class: ASCII punctuation, and the other characters that have a meaning inside a line.
ESCAPABLE_CHARACTER_CLASS = r"[!-/:-@\[-`{-~（）．：？→←✓✔✅…–—]"
_ESCAPE_PATTERN = re.compile(rf"\\({ESCAPABLE_CHARACTER_CLASS})|^\\")
_FULL_WIDTH_OR_ESCAPE_PATTERN = re.compile(rf"\\.|[{''.join(_FULL_WIDTH_TO_ASCII)}]")


@dataclass(frozen=True)
class Line:
    number: int
    text: str  # without emphasis, with its backslash escapes; a tab stands for any wide space
    indent: int = 0
    starts_block: bool = True  # whether a blank line precedes it
    heading_level: int = 0  # 0 if the line is not a heading
    emphasized_spans: tuple[str, ...] = ()
    example_field: tuple[str, str] | None = None  # an example answer, its feedback or a simpler wording

    @property
    def is_prose(self) -> bool:
        """Whether the line cannot have a label, because it is too long or starts with an escape."""
        is_escaped = BULLET_PATTERN.sub("", self.text).startswith("\\")
        return is_escaped or len(self.text) - self.text.count("\\") > MAX_LABELLED_CHARACTERS

    @property
    def is_instruction(self) -> bool:
        return not self.is_prose and is_instruction(self.text)


def is_instruction(text: str) -> bool:
    return len(text.split()) <= 50 and bool(_INSTRUCTION_PATTERN.match(text))


def is_boilerplate(text: str) -> bool:
    """Return whether `text` is a horizontal rule, a form line such as "Name: ___", or a page footer."""
    if len(text) > MAX_LABELLED_CHARACTERS or re.fullmatch(
        r"(?i)score: ?\d+", text
    ):  # "Score: 2" is a role-play field
        return False
    return bool(
        _HORIZONTAL_RULE_PATTERN.fullmatch(text)
        or _PAGE_FOOTER_PATTERN.fullmatch(text)
        or (_FORM_LINE_PATTERN.fullmatch(text) and re.search(r":|__|\.{4}|……", text))
    )


def unescape_text(text: str) -> str:
    """Return `text` without its backslash escapes, and with its whitespace collapsed."""
    if "\\" in text:
        text = _ESCAPE_PATTERN.sub(lambda match: match[1] or "", text)
    return " ".join(text.split())


def decode_markup(text: str) -> str:
    """Return `text` without its backslash escapes, HTML tags and entities. An escaped tag or entity is text."""
    entities = {"<": "&lt;", "&": "&amp;"}
    html = _ESCAPE_PATTERN.sub(lambda match: entities.get(match[1], match[1] or ""), text)
    return " ".join(strip_markup(html).split())


def join_wrapped_lines(first: str, second: str) -> str:
    """Join the lines `first` and `second`, removing a hyphen at the break unless it belongs to a compound."""
    if not (prefix_match := re.search(r"([^\W\d_]+)-$", first[-40:])) or not (
        suffix_match := re.match(r"[^\W_]+", second)
    ):
        return f"{first} {second}".strip()
    prefix, suffix = prefix_match[1].lower(), suffix_match[0]
    is_compound = not suffix.islower() or (
        not is_known_word(prefix + suffix) and is_known_word(prefix) and is_known_word(suffix)
    )
    return (first if is_compound else first[:-1]) + second


def _parse_example_field(text: str, previous_line: Line | None) -> tuple[str, str] | None:
    """Return the name and value of an example, of feedback directly below one, or of a simpler wording.

    The name of an example is its verdict.
    """
    if match := SIMPLER_PATTERN.fullmatch(text):
        return SIMPLER_FIELD, match[1]
    if (match := EXAMPLE_PATTERN.fullmatch(text)) and match[1].lower() in EXAMPLE_VERDICTS:
        return match[1].lower(), match[2]
    if previous_line and previous_line.example_field and (match := _FEEDBACK_PATTERN.fullmatch(text)):
        return "feedback", match[1]
    return None


def _strip_emphasis(text: str) -> tuple[str, tuple[str, ...]]:
    """Return `text` without emphasis markers, and its bold spans."""
    if "*" not in text and "_" not in text:
        return text, ()
    bold_spans = tuple(match[2] for match in _EMPHASIS_PATTERN.finditer(text) if match[1] not in "*_")
    return _EMPHASIS_PATTERN.sub(r"\2", _EMPHASIS_PATTERN.sub(r"\2", text)), bold_spans


def scan_lines(text: str) -> list[Line]:
    """Return the lines of `text` with their layout, omitting blank lines and boilerplate."""
    lines: list[Line] = []
    starts_block = True
    text = _FULL_WIDTH_OR_ESCAPE_PATTERN.sub(lambda match: _FULL_WIDTH_TO_ASCII.get(match[0], match[0]), text)
    if front_matter := re.match(r"---\r?\n(?:[\w -]+:.*\n|\s+-.*\n){1,30}---", text):  # YAML front matter
        text = (
            re.sub(
                r"(?im)^(?!title:|level:|topic:|hints:|chat:).*|[\"']\s*?$|(?<=: )[\"']", "", front_matter[0]
            )
            + text[front_matter.end() :]
        )
    for number, raw_line in enumerate(
        re.split(r"\r\n|[\r\n\x0b\x0c\x85\u2028\u2029]", re.sub("\xad\r?\n", "", text)), 1
    ):
        segments = _WIDE_SPACE_PATTERN.split(_BLOCK_QUOTE_PATTERN.sub("", raw_line).strip())
        plain_text, emphasized_spans = _strip_emphasis("\t".join(filter(None, map(sanitize_line, segments))))
        indent = len(raw_line.expandtabs(4)) - len(raw_line.expandtabs(4).lstrip())
        if example_field := _parse_example_field(plain_text, lines[-1] if lines else None):
            lines.append(Line(number, plain_text, indent, starts_block, 0, emphasized_spans, example_field))
            starts_block = False
            continue
        if (
            not starts_block
            and _UNDERLINE_PATTERN.fullmatch(plain_text)
            and lines[-1].starts_block
            and len(lines[-1].text.split()) < 13
        ):
            lines[-1] = replace(lines[-1], heading_level=1 if plain_text[0] == "=" else 2)
        is_trailing_gap = not starts_block and re.fullmatch(r"_+\.", plain_text)
        if not plain_text or (is_boilerplate(plain_text) and not is_trailing_gap):
            starts_block = True
            continue
        banner_match = _BANNER_PATTERN.fullmatch(plain_text)
        heading_match = None if banner_match else _HEADING_PATTERN.fullmatch(plain_text)
        level, plain_text = (
            (len(heading_match[1]), heading_match[2])
            if heading_match
            else (2, banner_match[1])
            if banner_match
            else (0, plain_text)
        )
        if plain_text:
            lines.append(
                Line(number, plain_text, indent, starts_block or bool(level), level, emphasized_spans)
            )
        starts_block = bool(level)
    return _punctuate_option_letters(lines)


def _punctuate_option_letters(lines: list[Line]) -> list[Line]:
    """Add a period to the letters of consecutive unpunctuated options, such as "A cat", "B dog", "C hen"."""
    for start_index, line in enumerate(lines):
        if line.text.startswith(("A ", "A\t")):
            candidate_texts = [other_line.text for other_line in lines[start_index : start_index + 8]]
            match = re.match(r"A\s.*[\t\n]B\s.*[\t\n]C\s.*(?:[\t\n][D-H]\s.*)*", "\n".join(candidate_texts))
            for index, text in enumerate(match[0].split("\n") if match else (), start_index):
                lines[index] = replace(
                    lines[index], text=re.sub(r"(^|\t)([A-H])\s(?![-–]\s)", r"\1\2. ", text)
                )
    return lines
