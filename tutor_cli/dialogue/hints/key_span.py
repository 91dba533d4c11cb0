"""Alignment of an answer key with the words of a passage sentence."""

import re

from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import GAP, Question
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.text.lexical_overlap import compute_recall, contains_lemma, get_discriminative_tokens
from tutor_cli.text.lexicon import DETERMINERS
from tutor_cli.text.tokenization import SURFACE_WORD, get_content_tokens, tokenize

_CLAUSE_START = re.compile(r'(?:[,;:]\s|["“”])\s*(?:(?:and|but|so|then)\s)?|\s(?:but|so)\s')
_CLAUSE_END = re.compile(r'[,;:]\s|["“”]|\s(?:and|but|so)\s|[.!?]+$')


def matches_key(text: str, question: Question) -> bool:
    """Return whether `text` contains an answer to `question`, and more of it than of any distractor."""
    if not reveals_answer(text, question):
        return False
    answers = parse_answer_key(question).accepted
    distractors = [option for option in (*question.options, *question.wrong_options) if option not in answers]
    key_recall = max(_compute_answer_recall(answer, text, question) for answer in answers)
    return all(_compute_answer_recall(option, text, question) < key_recall for option in distractors)


def _compute_answer_recall(answer: str, text: str, question: Question) -> float:
    """Return the fraction of the discriminative tokens of `answer` that occur in `text`."""
    return compute_recall(get_discriminative_tokens(answer, question.text), tokenize(text))


def find_key_span(question: Question, sentence: str) -> str | None:
    """Return the shortest phrase of `sentence` that states the key of `question`, or None if there is none."""
    if not reveals_answer(sentence, question):
        return None
    answer = max(
        parse_answer_key(question).accepted, key=lambda text: _compute_answer_recall(text, sentence, question)
    )
    words = list(SURFACE_WORD.finditer(sentence))
    word_tokens = [tokenize(word[0]) for word in words]
    occurrences = [
        [index for index, tokens in enumerate(word_tokens) if contains_lemma(tokens, answer_token)]
        for answer_token in get_discriminative_tokens(answer, question.text)
    ]
    if not any(occurrences):
        return None
    start, end = _find_shortest_window([indexes for indexes in occurrences if indexes])
    # The generator is trained on whole phrases, such as "in the barn" instead of "barn".
    answer_tokens = set(tokenize(answer))
    while start > 0 and (answer_tokens | DETERMINERS).issuperset(word_tokens[start - 1]):
        start -= 1
    while end + 1 < len(words) and answer_tokens.issuperset(word_tokens[end + 1]):
        end += 1
    return sentence[words[start].start() : words[end].end()]


def build_clause_cloze(sentence: str, span: str) -> str:
    """Return the clause of `sentence` that contains `span`, as a sentence with a gap in place of `span`."""
    match = re.search(rf"(?<!\w){re.escape(span)}(?!\w)", sentence)
    if match is None:
        raise ValueError(f"span {span!r} is not a phrase of sentence {sentence!r}")
    prefix = _CLAUSE_START.split(sentence[: match.start()])[-1]
    suffix = _CLAUSE_END.split(sentence[match.end() :])[0]
    if not get_content_tokens(f"{prefix} {suffix}"):
        prefix = sentence[: match.start()]
    cloze = f"{prefix}{GAP}{suffix}".strip()
    return f"{cloze[0].upper()}{cloze[1:]}."


def _find_shortest_window(occurrences: list[list[int]]) -> tuple[int, int]:
    """Return the inclusive bounds of the shortest range with an index from each sorted list in `occurrences`."""
    last_start = min(indexes[-1] for indexes in occurrences)
    starts = sorted({index for indexes in occurrences for index in indexes if index <= last_start})
    windows = [
        (start, max(next(index for index in indexes if index >= start) for indexes in occurrences))
        for start in starts
    ]
    return min(windows, key=lambda window: window[1] - window[0])
