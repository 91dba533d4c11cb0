"""Rules that detect a reversed relation in an answer, which the cross-encoder often labels as correct."""

import re
from itertools import pairwise

from tutor_cli.text.lemmatization import get_parts_of_speech
from tutor_cli.text.lexical_overlap import (
    compute_prefix_recall,
    contains_lemma,
    get_discriminative_tokens,
    get_novel_tokens,
    has_same_lemma,
)
from tutor_cli.text.lexicon import PASSIVE_MARKERS, PURPOSE_MARKERS
from tutor_cli.text.tokenization import get_content_tokens, tokenize

_CAUSAL_VERB_PATTERN = re.compile(r" (?:made|makes?|cause[ds]?|create[ds]?|led to|leads to) ")
_PURPOSE_PREFIX_TOKENS = 3  # the number of leading answer tokens searched for a purpose marker
_QUESTION_RECALL_THRESHOLD = 0.5
_MAX_CLAUSE_TOKENS = 12


def is_reversed_relation(question: str, utterance: str, answer: str) -> bool:
    """Return whether `utterance` swaps the cause and effect, or the agent and patient, of `answer`."""
    return _swaps_cause_and_effect(question, utterance, answer) or _swaps_semantic_roles(utterance, answer)


def _swaps_cause_and_effect(question: str, utterance: str, answer: str) -> bool:
    """Return whether `utterance` gives the event in `question` as the cause of `answer`.

    For "Why did the roof fall?", an example is "the roof falling made the snow heavy".
    """
    utterance_text = " ".join(tokenize(utterance))
    answer_text = " ".join(tokenize(answer))
    # The purpose of an action is also its effect: "running makes him fit".
    is_purpose = not PURPOSE_MARKERS.isdisjoint(tokenize(answer)[:_PURPOSE_PREFIX_TOKENS])
    if tokenize(question)[:1] != ("why",) or is_purpose:
        return False
    if " because " in utterance_text:
        effect, cause = utterance_text.split(" because ", 1)
    elif _CAUSAL_VERB_PATTERN.search(utterance_text) and not _CAUSAL_VERB_PATTERN.search(f" {answer_text} "):
        cause, effect = _CAUSAL_VERB_PATTERN.split(utterance_text, maxsplit=1)
    else:
        return False
    answer_tokens = get_discriminative_tokens(answer, question)
    question_tokens = get_content_tokens(question)
    return (
        len(answer_tokens) > 1
        and compute_prefix_recall(get_content_tokens(cause), question_tokens) >= _QUESTION_RECALL_THRESHOLD
        and not compute_prefix_recall(answer_tokens, tokenize(cause))
        and compute_prefix_recall(answer_tokens, tokenize(effect)) > 0
        and len(get_novel_tokens(effect, f"{question} {answer}")) <= 1
    )


def _swaps_semantic_roles(utterance: str, answer: str) -> bool:
    """Return whether the agent of `answer` is the patient in `utterance`.

    For "hunters killed the wolves", an example is "the wolves killed hunters".
    """
    utterance_tokens = tokenize(utterance)
    answer_tokens = tokenize(answer)
    if max(len(utterance_tokens), len(answer_tokens)) > _MAX_CLAUSE_TOKENS:
        return False
    if not PASSIVE_MARKERS.isdisjoint(utterance_tokens + answer_tokens):
        return False
    agent = next(iter(get_content_tokens(answer)), "")
    verb = dict(pairwise(answer_tokens)).get(agent, "")
    if get_parts_of_speech(verb) != {"verb"} or verb.endswith("ing") or "adj" in get_parts_of_speech(agent):
        return False
    verb_index = next(
        (index for index, token in enumerate(utterance_tokens) if has_same_lemma(token, verb)), 0
    )
    subject_tokens = utterance_tokens[:verb_index]
    predicate_tokens = utterance_tokens[verb_index:]
    return (
        bool(get_content_tokens(" ".join(subject_tokens)))
        and not contains_lemma(subject_tokens, agent)
        and contains_lemma(predicate_tokens, agent)
    )
