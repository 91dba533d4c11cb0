"""Lookup of an author's simpler wordings, and detection of the rewordings that leak an answer."""

import re

from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexical_overlap import compute_recall, get_discriminative_tokens
from tutor_cli.text.tokenization import get_content_tokens, tokenize

_QUESTION_RECALL_THRESHOLD = 0.5
_QUOTATION_PATTERN = re.compile(r"""["“]([^"“”]+)["”]|(?<!\w)['‘](.+?)['’](?!\w)""")
_MEANING_TOKENS = frozenset({"mean", "means", "meaning", "meant", "synonym", "opposite", "define", "replace"})
_METALINGUISTIC_TOKENS = frozenset({"word", "words", "phrase", "expression", "underlined"})


def get_tested_tokens(question: Question) -> list[str]:
    """Return the content tokens whose meaning `question` may ask for; none unless it tests vocabulary.

    They are the quoted tokens, or all tokens if `question` quotes nothing.
    """
    tokens = set(tokenize(question.text))
    is_vocabulary = question.skill == "vocabulary" or tokens & (_MEANING_TOKENS | _METALINGUISTIC_TOKENS)
    if not is_vocabulary or not parse_answer_key(question).accepted:
        return []
    quotations = [double or single for double, single in _QUOTATION_PATTERN.findall(question.text)]
    return get_content_tokens(" ".join(quotations) or question.text)


def leaks_answer(wording: str, original: str, question: Question) -> bool:
    """Return whether `wording` reveals more of the answer to `question` than `original` does.

    A wording that replaces a quoted word, whose meaning `question` asks for, reveals that meaning.
    """
    is_revealing = reveals_answer(wording, question) and not reveals_answer(original, question)
    if is_revealing and (_is_about_question(original, question) or _has_whole_answer(wording, question)):
        return True
    tested_tokens = get_tested_tokens(question) if _QUOTATION_PATTERN.search(question.text) else []
    is_in_original = compute_recall(tested_tokens, tokenize(original)) == 1
    return is_in_original and compute_recall(tested_tokens, tokenize(wording)) < 1


def _is_about_question(text: str, question: Question) -> bool:
    """Return whether `text` is the evidence, a hint or a near copy of `question`.

    Unrelated text often shares one common word with a short answer, which reveals nothing.
    """
    tokens = tokenize(text)
    if any(
        compute_recall(tokenize(quotation), tokens) == 1
        for quotation in (*question.evidence, *question.hints)
    ):
        return True
    return compute_recall(get_content_tokens(question.text), tokens) >= _QUESTION_RECALL_THRESHOLD


def _has_whole_answer(text: str, question: Question) -> bool:
    tokens = tokenize(text)
    return any(
        compute_recall(get_discriminative_tokens(answer, question.text), tokens) == 1
        for answer in parse_answer_key(question).accepted
    )


def find_named_sentences(quotation: str, passage: PassageIndex) -> list[int]:
    """Return the indexes of the sentences that equal `quotation` or, if none does, that contain it."""
    tokens = tokenize(quotation)
    if not tokens:
        return []
    equal_indexes = [index for index, other in enumerate(passage.tokens) if other == tokens]
    padded_text = f" {' '.join(tokens)} "
    return equal_indexes or [
        index for index, other in enumerate(passage.tokens) if padded_text in f" {' '.join(other)} "
    ]


def is_unambiguous(indexes: list[int], passage: PassageIndex) -> bool:
    """Return whether `indexes` denote one sentence of `passage`, which may be repeated."""
    return len({passage.tokens[index] for index in indexes}) == 1


def find_sentence_wording(lesson: Lesson, passage: PassageIndex, index: int) -> str | None:
    """Return the author's first simpler wording of the sentence at `index`, or None."""
    padded_text = f" {' '.join(passage.tokens[index])} "
    for quotation, wording in lesson.simpler_sentences:
        if f" {' '.join(tokenize(quotation))} " in padded_text:
            indexes = find_named_sentences(quotation, passage)
            if index in indexes and is_unambiguous(indexes, passage):
                return wording
    return None
