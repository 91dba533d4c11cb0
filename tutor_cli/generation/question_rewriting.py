"""Formatting of a question for display, including the rewriting of a cloze as a direct question."""

import re
from dataclasses import dataclass
from functools import partial

from tutor_cli.domain.answer_key import AnswerKey, parse_answer_key
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.enums import Source
from tutor_cli.domain.lesson import GAP, Question
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.question_candidates import Skill
from tutor_cli.generation.reranking import rerank_hypotheses
from tutor_cli.generation.validators import is_valid_rewrite
from tutor_cli.models.prompts import build_cloze_prompt
from tutor_cli.text.question_detection import starts_like_question
from tutor_cli.text.tokenization import get_content_tokens, tokenize

REWRITE_THRESHOLD = 0.85  # 88% precision on the held-out ratings
_MAX_CLOZE_CHARACTERS = 219
_TASK_MARKER = re.compile(rf"\btrue\b | \bT[ ]?(?:/|or)[ ]?F\b | \? | {GAP}", re.IGNORECASE | re.VERBOSE)
_INCOMPLETE_ENDING = re.compile(r"[^\W\d]$ | [^?]\.\.\.$ | …$", re.VERBOSE)  # a letter or an ellipsis
_FINAL_PUNCTUATION = re.compile(r"[.?!]\W*$")
_FINAL_GAP = re.compile(rf"{GAP}\W*$")


@dataclass(frozen=True)
class Utterance:
    """A text for the tutor to output, and the source of its wording."""

    text: str
    source: Source = Source.BUILT_IN


def format_question(question: Question, backends: Backends) -> Utterance:
    """Return the display text of `question`.

    A direct question is unchanged. A cloze is rewritten as a direct question if the generator produces a
    valid one, and is otherwise prefixed with an instruction.
    """
    if is_selection_question(question):
        return Utterance(_format_selection_question(question), _get_question_source(question))
    text = question.text
    key = parse_answer_key(question)
    if key.display_text.lower() in ("true", "false") and not _TASK_MARKER.search(text):
        return Utterance(f"True or false: {text}", Source.AUTHOR)
    if _has_implicit_gap(question):
        text = f"{text.rstrip('.…')} {GAP}."
    if _is_direct_question(text):
        return Utterance(text, _get_question_source(question))
    if not question.draft and (rewritten := _rewrite_cloze(text, key, backends)):
        return Utterance(rewritten, Source.GENERATOR)
    return Utterance(f"{_get_cloze_instruction(text)}: {text}")


def _format_selection_question(question: Question) -> str:
    """Return the text of `question` with an instruction that says what to type."""
    if question.answer_mode == AnswerMode.ORDER:
        return f"{question.text} (Type all the letters in order.)"
    if question.answer_mode == AnswerMode.ALL:
        letter_count = len(question.answers)
        return f"{question.text} (Type {letter_count} letters.)" if letter_count > 1 else question.text
    first, second, third = (option.rstrip(".").lower() for option in question.options)
    if "?" in question.text or third in question.text.lower():
        return question.text
    return f"{first.capitalize()}, {second} or {third}: {question.text}"


def _has_implicit_gap(question: Question) -> bool:
    """Return whether `question` is an incomplete sentence that its options complete."""
    return (
        not question.is_cloze
        and bool(question.options)
        and bool(_INCOMPLETE_ENDING.search(question.text))
        and not starts_like_question(question.text)
    )


def _is_direct_question(text: str) -> bool:
    """Return whether `text` has no gap, or is phrased as a question despite its gap."""
    return GAP not in text or ("?" in text and starts_like_question(text) and not text.startswith(GAP))


def _get_question_source(question: Question) -> Source:
    if not question.draft:
        return Source.AUTHOR
    return Source.GENERATOR if question.skill in (Skill.LITERAL, Skill.CAUSE) else Source.BUILT_IN


def _rewrite_cloze(cloze: str, key: AnswerKey, backends: Backends) -> str | None:
    """Return `cloze` as a direct question, or None if no rewrite reaches `REWRITE_THRESHOLD`."""
    is_rewritable = (
        key.accepted
        and cloze.count(GAP) == 1
        and get_content_tokens(cloze)
        and len(cloze) <= _MAX_CLOZE_CHARACTERS
        and "above" not in tokenize(key.display_text)[-1:]  # "all of the above"
    )
    if not is_rewritable:
        return None
    if not _FINAL_PUNCTUATION.search(cloze):
        cloze = f"{cloze}."
    validator = partial(is_valid_rewrite, cloze=cloze, answer=key.display_text)
    ranked = rerank_hypotheses(build_cloze_prompt(cloze, key.display_text), validator, backends)
    if not ranked:
        return None
    probability, rewritten = ranked[0]
    return rewritten if probability >= REWRITE_THRESHOLD else None


def _get_cloze_instruction(cloze: str) -> str:
    if cloze.count(GAP) != 1:
        return "Fill in the gaps"
    return "Finish this sentence" if _FINAL_GAP.search(cloze) else "Fill in the gap"
