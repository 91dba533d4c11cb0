"""The features of each segment: its shape, numbering, words, neighbours and overlap with the document."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence

from tutor_cli.domain.key_syntax import POINTS_ANNOTATION
from tutor_cli.lesson_io.layout.markers import group_lists
from tutor_cli.lesson_io.layout.segments import FIELD_PATTERN, Segment
from tutor_cli.lesson_io.worksheet.line_scanner import is_boilerplate, is_instruction
from tutor_cli.lesson_io.worksheet.passage_parser import is_worksheet_metadata
from tutor_cli.lesson_io.worksheet.section_splitter import classify_heading
from tutor_cli.text.lexicon import FUNCTION_WORDS
from tutor_cli.text.question_detection import starts_like_question, starts_like_task

WORD_FEATURE_PREFIXES = ("first=", "second=", "last=", "word=", "field=")

_MAX_CHARACTERS = 1500  # of a segment's text that are examined
_STEM_CHARACTERS = 5
_MAX_WORD_FEATURES = 14
_WORD_COUNT_BOUNDS = (1, 2, 3, 5, 8, 12, 18, 26, 40, 65)
_SHARE_BOUNDS = (0.01, 0.3, 0.6, 0.9)
_WORD_PATTERN = re.compile(r"[^\W\d_]+")
_PATTERNS = {
    name: re.compile(pattern)
    for name, pattern in {
        "gap": r"___|\.{4}|……|\(\s*\)",
        "numbered gap": r"\d\)?\s?(?:___|\.{4}|…)|__\(?\d",
        "question mark": r"\?",
        "tab": r"\t",
        "digit": r"\d",
        "year": r"\b(?:19|20)\d\d\b",
        "letter run": r"\b[A-FT]{3,}\b\W*$",
        "checkbox": r"\[[ x]\]|[☐□○]",
        "range": r"\d ?[-–] ?\d",
        "quotation": r"[\"“”]",
        "opening quotation": r"^[\"“‘']",
        "parenthesized": r"^[(\[].*[)\]]$",
        "final parenthesis": r"\w.*\([^()]{1,60}\)\W?$",
        "option a": r"\s\(?[aA][.)]\s?\S",
        "option b": r"\s\(?[b-eB-E][.)]\s?\S",
        "right column": r"[\t_]\s?\(?[a-hA-H][.)]\s",
        "inner number": r"\s\(?\d{1,2}[.)-]\s?\S",
        "number sequence": r"(?i)\b(?:1\W.{0,80}\b2|i[.)].{0,80}\bii)\W",
        "number and letter": r"\d\W{0,3}[A-Ea-e]\b(?:\W|$)",
        "single letter": r"^\W?[A-Ha-h]\W{0,2}$",
        "leading letter": r"^(?:\w+: )?\(?[A-Ha-h](?:[.)]|\s[-–(])",
        "truth value": r"(?i)^\W?(?:true|false|t|f|not given|ng|yes|no)\b",
        "truth choice": r"(?i)\b(?:true|t|yes)\W{0,4}(?:or )?(?:false|f|no)\b",
        "definition": r"^[^.:=\t]{2,30}(?::|\s[-–—=]|\t)\s?\S",
        "slash": r"/",
        "link": r"https?:|www\.|@|©",
        "markup": r"[{}<>]",
        "other script": r"[\u0370-\u1dff\u3040-\ud7af]",
        "symbol": r"^[\u2600-\u27bf\U0001f300-\U0001faff]",
        "part": r"(?i)^\W*(?:part|section|task|exercise|activity)\s+\w{1,5}\b",
        "passage number": r"(?i)^\W*(?:reading )?(?:passage|text|story)\s+\w{1,3}\b",
    }.items()
}
_MAX_LEXICON_CHARACTERS = 200
_LEXICON_PREDICATES = {
    "instruction": is_instruction,
    "metadata": is_worksheet_metadata,
    "form line": is_boilerplate,
}
_ANSWER_FEATURES = frozenset(("single letter", "leading letter", "truth value"))
KEY_HEADING_PATTERN = re.compile(
    r"""
      \b (?: answers | answer (?= \W*$ | [ ] (?: key | sheet | section | guide | page ) )
           | keys? (?![ ] (?: word | term | voc | point | idea ))
           | solutions? | mark\w*[ ](?: scheme | guide ) | memo(?:randum)? | teacher\S{0,2} | your[ ]work
           | ответы | ключи? | respuestas | soluciones | corrigé | réponses | lösungen | gabarito
           | đáp[ ]án | jawaban ) \b
    | 答案 | 解答 | 정답
    """,
    re.IGNORECASE | re.VERBOSE,
)


def extract_stems(text: str) -> set[str]:
    """Return the prefixes of the content words of `text`, and its numbers."""
    words = re.findall(r"[^\W\d_]{3,}|\d+", text.lower())
    return {word[:_STEM_CHARACTERS] for word in words if word not in FUNCTION_WORDS}


def extract_features(segments: Sequence[Segment]) -> list[list[str]]:
    """Return the names of the features of each of `segments`."""
    texts = [_truncate_text(segment.text) for segment in segments]
    rows = [
        _describe_text(text) + _describe_format(segment, text)
        for segment, text in zip(segments, texts, strict=True)
    ]
    _add_list_features(segments, texts, rows)
    _add_context_features(segments, texts, rows)
    return rows


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else text[: _MAX_CHARACTERS - 100] + text[-100:]


def _describe_text(text: str) -> list[str]:
    unmarked_text = POINTS_ANNOTATION.sub("", text)
    words = _WORD_PATTERN.findall(unmarked_text)
    lower_words = [word.lower() for word in words]
    ending = unmarked_text.rstrip("\"'”’ \t")[-1:]
    sentence_count = len(re.findall(r"[a-z][.!?][\"”’']? [\"“‘']?[A-Z]", text))
    features = [
        f"words={bisect(_WORD_COUNT_BOUNDS, len(words))}",
        f"sentences={bisect((1, 2, 4), sentence_count)}",
        f"start={_classify_character(text[:1])}",
        f"end={_classify_character(ending)}",
    ]
    features += [
        name
        for name, pattern in _PATTERNS.items()
        if pattern.search(text[-400:] if name == "final parenthesis" else text)
    ]
    if KEY_HEADING_PATTERN.search(text[:30]):
        features.append("key word")
    if len(text) <= _MAX_LEXICON_CHARACTERS:
        features += [name for name, predicate in _LEXICON_PREDICATES.items() if predicate(text)]
        features.append(f"section={classify_heading(text)}")
    if unmarked_text != text:
        features.append("marks")
    if words:
        capital_share = sum(word[0].isupper() for word in words) / len(words)
        function_share = sum(word in FUNCTION_WORDS for word in lower_words) / len(words)
        features += [
            f"capitals={'all' if text.isupper() else bisect(_SHARE_BOUNDS, capital_share)}",
            f"function words={bisect(_SHARE_BOUNDS, function_share)}",
            f"first={lower_words[0]}",
            f"last={lower_words[-1]}",
            *(f"second={word}" for word in lower_words[1:2]),
        ]
    features += [
        f"word={word}"
        for word in dict.fromkeys(lower_words[:_MAX_WORD_FEATURES])
        if word not in FUNCTION_WORDS
    ]
    if field := FIELD_PATTERN.match(text):
        features += ["field", f"field={field[0].lower().rstrip(': \t').split()[-1]}"]
    if starts_like_question(text[:60]):
        features.append("question opener")
    if starts_like_task(text[:60]):
        features.append("task opener")
    return features


def _classify_character(character: str) -> str:
    if character.isalpha():
        return "lower" if character.islower() else "upper"
    return "digit" if character.isdigit() else character


def _describe_format(segment: Segment, text: str) -> list[str]:
    emphasis_share = sum(map(len, segment.emphasized_spans)) / max(len(text), 1)
    flags = {
        "heading": segment.is_heading,
        "top heading": segment.is_heading and segment.block.level == 1,
        "nested": not segment.is_heading and segment.block.level > 0,
        "indented": segment.indent > 1,
        "starts block": not segment.line_index,
        "table": segment.block.cell is not None,
        "answer space": segment.has_answer_space,
        "follows rule": segment.follows_rule,
        "key file": segment.is_in_key_file,
        "emphasized": emphasis_share > 0.8,
        "partly emphasized": 0 < emphasis_share <= 0.8,
        "question prefix": segment.marker.text.lower().startswith("q") and len(segment.marker.text) > 1,
        "bare marker": segment.marker.is_bare,
        "subpart": segment.marker.parent > 0,
    }
    return [
        f"marker={segment.marker.type}",
        f"style={segment.marker.style[-2:]}",
        f"marker case={segment.marker.text.isupper()}",
        f"ordinal={bisect((1, 2, 5, 7), segment.marker.ordinal)}",
        *(name for name, is_set in flags.items() if is_set),
    ]


def _add_list_features(segments: Sequence[Segment], texts: list[str], rows: list[list[str]]) -> None:
    """Add the statistics of each list to the `rows` of its members."""
    for members in group_lists([segment.marker for segment in segments]):
        question_share = sum("?" in texts[index] for index in members) / len(members)
        mean_word_count = sum(len(texts[index].split()) for index in members) / len(members)
        answer_share = sum(not _ANSWER_FEATURES.isdisjoint(rows[index]) for index in members) / len(members)
        shared = [
            f"list answers={bisect(_SHARE_BOUNDS, answer_share)}",
            f"list size={bisect((2, 3, 6), len(members))}",
            f"list questions={bisect(_SHARE_BOUNDS, question_share)}",
            f"list words={bisect((2, 5, 12, 30), mean_word_count)}",
            f"list is contiguous={members[-1] - members[0] < len(members)}",
        ]
        for index in members:
            rows[index] += shared
        rows[members[-1]].append("ends list")


def _add_context_features(segments: Sequence[Segment], texts: list[str], rows: list[list[str]]) -> None:
    """Add to `rows` the features that compare each segment with the rest of the document."""
    stem_sets = [extract_stems(text) for text in texts]
    stem_counts = Counter(stem for stems in stem_sets for stem in stems)
    openings = [" ".join(_WORD_PATTERN.findall(text[:80].lower())[:7]) for text in texts]
    opening_counts = Counter(openings)
    seen_openings: set[str] = set()
    prose_stems: set[str] = set()
    question_count = 0
    is_after_key_heading = False
    for index, (segment, text, stems, row) in enumerate(zip(segments, texts, stem_sets, rows, strict=True)):
        if stems:
            row.append(f"prose overlap={bisect(_SHARE_BOUNDS, len(stems & prose_stems) / len(stems))}")
            repeated_count = sum(stem_counts[stem] > 1 for stem in stems)
            row.append(f"document overlap={bisect(_SHARE_BOUNDS, repeated_count / len(stems))}")
        if len(openings[index]) > 15 and opening_counts[openings[index]] > 1:
            row.append("repeats" if openings[index] in seen_openings else "is repeated")
        seen_openings.add(openings[index])
        row += [f"index={bisect((1, 3, 8), index)}", f"questions above={bisect((1, 3), question_count)}"]
        if index:
            previous = segments[index - 1]
            if segment.marker.text and segment.marker.style == previous.marker.style:
                row.append(
                    f"same style, next ordinal={segment.marker.ordinal == previous.marker.ordinal + 1}"
                )
            depth, previous_depth = (
                (other.block.level * (not other.is_heading), other.indent) for other in (segment, previous)
            )
            row.append(f"depth change={(depth > previous_depth) - (depth < previous_depth)}")
        word_count = len(text.split())
        if word_count > 30:
            is_after_key_heading = is_after_key_heading and bool(
                segment.marker.text or FIELD_PATTERN.match(text)
            )
        elif word_count < 7 and not segment.marker.text and KEY_HEADING_PATTERN.search(text):
            is_after_key_heading = question_count > 0
        if is_after_key_heading:
            row.append("after key heading")
        if word_count > 30 or not (segment.marker.text or text.endswith("?")):
            prose_stems |= stems
        question_count += bool(segment.marker.ordinal) or text.endswith("?")
