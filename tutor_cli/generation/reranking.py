"""The validation that all generated text must pass, and its reranking by the cross-encoder."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import exp

from tutor_cli.generation.backend import Backends
from tutor_cli.models.generator import Hypothesis, Prompt
from tutor_cli.text.lexicon import AUXILIARIES, FUNCTION_WORDS, INVALID_QUESTION_ENDINGS, QUESTION_WORDS
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import SURFACE_WORD, tokenize

logger = logging.getLogger(__name__)

_MIN_QUESTION_TOKENS = 3
_MAX_QUESTION_TOKENS = 32
# The generator's score is added to the cross-encoder's log odds, with this weight and offset.
_GENERATOR_SCORE_WEIGHT = 0.3
_GENERATOR_SCORE_OFFSET = 1
_INVALID_PUNCTUATION = re.compile(
    r"""
      [\[\]_]           # markup copied from the prompt
    | [,.] [ ]? [,.?]   # consecutive punctuation
    | [ ] [,.?]         # a space before punctuation
    | [ ] - [ ]         # a dash
    """,
    re.VERBOSE,
)


def is_well_formed(text: str) -> bool:
    """Return whether `text` is one complete question, without repeated tokens or profanity."""
    tokens = tokenize(text)
    return (
        _MIN_QUESTION_TOKENS <= len(tokens) <= _MAX_QUESTION_TOKENS
        and text[0].isupper()
        and _has_valid_punctuation(text)
        and not _has_repeated_tokens(tokens)
        and tokens[-1] not in INVALID_QUESTION_ENDINGS
        and not (QUESTION_WORDS | AUXILIARIES).isdisjoint(tokens)
        and not contains_profanity(text)
    )


def _has_valid_punctuation(text: str) -> bool:
    return (
        text.endswith("?")
        and text.count("?") == 1
        and text.count('"') % 2 == 0
        and text.count("(") == text.count(")")
        and not _INVALID_PUNCTUATION.search(text)
    )


def _has_repeated_tokens(tokens: Sequence[str]) -> bool:
    """Return whether `tokens` contain two equal adjacent tokens or a duplicate trigram."""
    if any(token == next_token for token, next_token in pairwise(tokens)):
        return True
    trigram_counts = Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))
    return any(count > 1 for count in trigram_counts.values())


def is_grounded(text: str, context: str) -> bool:
    """Return whether every name and number in `text` occurs in `context`."""
    non_initial_words = (
        word for sentence in re.split(r"[.?] ", text) for word in SURFACE_WORD.findall(sentence)[1:]
    )
    entities = " ".join(word for word in non_initial_words if word[0].isupper() or word[0].isdigit())
    return set(tokenize(entities)) - FUNCTION_WORDS <= set(tokenize(context))


def generate_valid_hypotheses(
    prompt: Prompt, validator: Callable[[str], bool], backends: Backends
) -> list[Hypothesis]:
    """Return the hypotheses for `prompt` that are well formed, grounded and accepted by `validator`."""
    return [
        hypothesis
        for hypothesis in backends.generation.generate_hypotheses(prompt)
        if is_well_formed(hypothesis.text)
        and is_grounded(hypothesis.text, prompt.context)
        and validator(hypothesis.text)
    ]


def rerank_hypotheses(
    prompt: Prompt, validator: Callable[[str], bool], backends: Backends
) -> list[tuple[float, str]]:
    """Return the acceptance probability and text of each valid hypothesis for `prompt`, most probable first.

    The result is empty without models.
    """
    hypotheses = generate_valid_hypotheses(prompt, validator, backends)
    generator_scores = {hypothesis.text: hypothesis.score for hypothesis in hypotheses}
    texts = list(generator_scores)
    logger.debug("Task %r has %d valid hypotheses", prompt.task, len(texts))
    if not texts:
        return []
    ranked = []
    for text, log_odds in zip(texts, backends.generation.score_hypotheses(prompt, texts), strict=True):
        combined = log_odds + _GENERATOR_SCORE_WEIGHT * (generator_scores[text] + _GENERATOR_SCORE_OFFSET)
        ranked.append((1 / (1 + exp(-combined)), text))
    return sorted(ranked, reverse=True)
