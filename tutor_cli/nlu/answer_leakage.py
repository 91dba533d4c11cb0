"""Predicates that detect whether a text leaks the answer to a question."""

from collections.abc import Sequence

from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.text.lexical_overlap import (
    contains_lemma,
    get_discriminative_tokens,
    get_novel_tokens,
    has_same_prefix,
)
from tutor_cli.text.tokenization import is_number, tokenize

_LEAK_RECALL_THRESHOLD = 0.5


def contains_answer_token(text: str, answers: Sequence[str], question: str) -> bool:
    """Return whether `text` has any token of `answers` that is not in `question`, or contains an answer."""
    text_tokens = tokenize(text)
    answer_tokens = {token for answer in answers for token in get_novel_tokens(answer, question)}
    if any(has_same_prefix(answer_token, token) for answer_token in answer_tokens for token in text_tokens):
        return True
    return contains_answer(text, answers, question)


def contains_answer(text: str, answers: Sequence[str], question: str) -> bool:
    """Return whether `text` has a number, or at least half, of the discriminative tokens of one of `answers`."""
    text_tokens = tokenize(text)
    for answer in answers:
        answer_tokens = get_discriminative_tokens(answer, question)
        matched_tokens = [token for token in answer_tokens if contains_lemma(text_tokens, token)]
        if not matched_tokens:
            continue
        recall = len(matched_tokens) / len(answer_tokens)
        if recall >= _LEAK_RECALL_THRESHOLD or any(map(is_number, matched_tokens)):
            return True
    return False


def reveals_answer(text: str, question: Question) -> bool:
    """Return whether `text` contains an accepted answer to `question`.

    The result is False for a yes/no question, since "yes" and "no" also occur in unrelated text. It is
    also False for true/false/not given and for ordering, whose options are all displayed and all in the key.
    """
    if is_selection_question(question):
        return question.answer_mode == AnswerMode.ALL and contains_answer(
            text, question.answers, question.text
        )
    key = parse_answer_key(question)
    return key.truth is None and contains_answer(text, key.accepted, question.text)
