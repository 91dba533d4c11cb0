"""Task-specific validators of generated text. The checks that all tasks share are in `reranking`."""

import re

from tutor_cli.nlu.answer_leakage import contains_answer, contains_answer_token
from tutor_cli.text.lexical_overlap import compute_recall, contains_lemma, get_novel_tokens
from tutor_cli.text.lexicon import (
    ANAPHORIC_PRONOUNS,
    DEICTIC_DETERMINERS,
    FIRST_PERSON,
    GUIDING_FRAME_WORDS,
    NARRATOR_PRONOUNS,
    NEGATIONS,
    QUESTION_FRAME_WORDS,
    QUESTION_WORDS,
    REASON_ANSWER_OPENERS,
    SECOND_PERSON,
)
from tutor_cli.text.question_detection import asks_for_quantity
from tutor_cli.text.sensitive_words import is_safe_topic
from tutor_cli.text.tokenization import SURFACE_WORD, get_content_tokens, is_number, tokenize

_MIN_GROUNDED_TOKENS = 2
_MAX_QUESTION_WORD_POSITION = 3  # 1-based
_ANSWER_LEAKAGE_THRESHOLD = 0.5  # recall of the answer's content tokens in the question
_HINT_FORMAT = re.compile(r"Find the part (?:about|where) [^.?]+\. [A-Z][^.?]+\?")
_HINT_LOCATION = re.compile(r"Find the part .+?(?<!\bMr)(?<!\bMrs)\. ")
_NAME_PATTERN = re.compile(r"\b[A-Z]\w*(?:[ -][A-Z]\w*)*")
_TYPED_QUESTION_WORDS = frozenset({"who", "where", "when", "why"})


def _contains_negation(text: str) -> bool:
    return not NEGATIONS.isdisjoint(tokenize(text))


def is_valid_rewrite(question: str, cloze: str, answer: str) -> bool:
    """Return whether `question` has exactly the content of the cloze `cloze` and does not leak `answer`."""
    tokens = tokenize(question)
    return (
        compute_recall(get_content_tokens(cloze), tokens) == 1
        and set(get_novel_tokens(question, cloze)) <= QUESTION_FRAME_WORDS
        and _contains_negation(question) == _contains_negation(cloze)
        and not QUESTION_WORDS.isdisjoint(tokens)
        and not (get_novel_tokens(answer, cloze) and contains_answer_token(question, [answer], cloze))
    )


def is_valid_question(question: str, answer: str, context: str) -> bool:
    """Return whether `question` is self-contained, follows the context `context` and does not leak `answer`."""
    tokens = tokenize(question)
    return (
        _is_supported_by_context(question, context)
        and not QUESTION_WORDS.isdisjoint(tokens[:_MAX_QUESTION_WORD_POSITION])
        and not _has_unresolved_reference(tokens)
        and compute_recall(get_content_tokens(answer), tokens) < _ANSWER_LEAKAGE_THRESHOLD
        and _contains_lowercase_content_word(question)
        and '"' not in question
        and _matches_answer_type(tokens, tokenize(answer))
        and not contains_answer(question, [answer], context.replace(f"[{answer}]", ""))
    )


def _is_supported_by_context(question: str, context: str) -> bool:
    """Return whether `question` uses content tokens of `context`, and adds neither content nor negation."""
    context_tokens = tokenize(context)
    grounded_count = sum(contains_lemma(context_tokens, token) for token in get_content_tokens(question))
    return (
        grounded_count >= _MIN_GROUNDED_TOKENS
        and set(get_novel_tokens(question, context)) <= QUESTION_FRAME_WORDS
        and (not _contains_negation(question) or _contains_negation(context))
    )


def _has_unresolved_reference(tokens: tuple[str, ...]) -> bool:
    """Return whether `tokens` contain a deictic word, or a pronoun with no possible antecedent before it."""
    if not (NARRATOR_PRONOUNS | DEICTIC_DETERMINERS).isdisjoint(tokens):
        return True
    for index, token in enumerate(tokens):
        if token in ANAPHORIC_PRONOUNS:
            return not get_content_tokens(" ".join(tokens[:index]))
    return False


def _contains_lowercase_content_word(text: str) -> bool:
    """Return whether `text` has a content word that is not a name."""
    return any(word.islower() and get_content_tokens(word) for word in SURFACE_WORD.findall(text))


def _matches_answer_type(question_tokens: tuple[str, ...], answer_tokens: tuple[str, ...]) -> bool:
    """Return whether `answer_tokens` are self-contained and have the type that the question word requires."""
    question_word = question_tokens[0]
    first_answer_token = answer_tokens[0] if answer_tokens else ""
    expects_number = asks_for_quantity(question_tokens) or "percentage" in question_tokens
    if expects_number or question_word == "which":
        has_number = any(map(is_number, answer_tokens))
        return has_number == expects_number and first_answer_token not in ("by", "because", "to")
    if question_word == "why":
        return first_answer_token in REASON_ANSWER_OPENERS
    if question_word == "how":
        return (
            "feel" in question_tokens
            or first_answer_token == "through"
            or answer_tokens[-1].endswith("ly")
            or (first_answer_token == "by" and answer_tokens[1].endswith("ing"))
        )
    is_incomplete_action = question_tokens[-1] == "do" and len(answer_tokens) < 2
    return {"it", "them"}.isdisjoint(answer_tokens) and not is_incomplete_action


def is_valid_hint(hint: str, question: str, answers: tuple[str, ...]) -> bool:
    """Return whether `hint` has the hint format, adds content to `question` and leaks none of `answers`."""
    if not _HINT_FORMAT.fullmatch(hint.replace("Mr.", "Mr").replace("Mrs.", "Mrs")):
        return False
    novel_tokens = set(get_novel_tokens(hint, question)) - {"find", "part"}
    return bool(novel_tokens) and not contains_answer_token(hint, answers, question)


def parse_hint_question(hint: str) -> str:
    """Return the question that follows the "Find the part" sentence of `hint`, or "" if there is none."""
    match = _HINT_LOCATION.match(hint)
    return hint[match.end() :] if match else ""


def is_valid_guiding_question(
    text: str, question: str, answers: tuple[str, ...], sentence: str, context: str
) -> bool:
    """Return whether `text` asks about `sentence`, adds to `question` and leaks none of `answers`.

    `question` is the displayed text, and `context` is `sentence` with any antecedent sentence.
    """
    tokens = tokenize(text)
    names = " ".join(word for word in SURFACE_WORD.findall(context) if word[0].isupper())
    source_text = f"{sentence} {question} {names}"
    return (
        not QUESTION_WORDS.isdisjoint(tokens[:_MAX_QUESTION_WORD_POSITION])
        and len(get_content_tokens(text)) >= _MIN_GROUNDED_TOKENS
        and compute_recall(get_content_tokens(text), tokenize(sentence)) > 0
        and set(get_novel_tokens(text, source_text)) <= GUIDING_FRAME_WORDS
        and (not _contains_negation(text) or _contains_negation(sentence))
        and (NARRATOR_PRONOUNS | DEICTIC_DETERMINERS | {"following"}).isdisjoint(tokens)
        and ("writer" not in tokens or not FIRST_PERSON.isdisjoint(tokenize(sentence)))
        and (SECOND_PERSON.isdisjoint(tokens) or not SECOND_PERSON.isdisjoint(tokenize(sentence)))
        and '"' not in text
        and _has_same_answer_type(tokens, tokenize(question))
        and not _restates_question(text, question)
        and not _truncates_name(text, f"{context} {question}")
        and not contains_answer_token(text, answers, question)
    )


def _has_same_answer_type(tokens: tuple[str, ...], question_tokens: tuple[str, ...]) -> bool:
    """Return whether `tokens` ask for the quantity, person, place, time or reason that `question_tokens` do."""
    if asks_for_quantity(question_tokens):
        return asks_for_quantity(tokens)
    if "why" in tokens:
        return not {"why", "because", "reason"}.isdisjoint(question_tokens)
    return _TYPED_QUESTION_WORDS.intersection(question_tokens[:1]).issubset(tokens[:1])


def _restates_question(text: str, question: str) -> bool:
    """Return whether `text` adds no content word to `question`, apart from names."""
    return GUIDING_FRAME_WORDS.issuperset(get_novel_tokens(_NAME_PATTERN.sub("", text), question))


def _truncates_name(text: str, source_text: str) -> bool:
    """Return whether `text` has a name that `source_text` has only as the start of a longer name."""
    source_names = _NAME_PATTERN.findall(source_text)
    for name in _NAME_PATTERN.findall(text.partition(" ")[2]):
        is_complete = any(f" {source_name}".endswith(f" {name}") for source_name in source_names)
        if not is_complete and any(f" {name} " in f" {source_name}" for source_name in source_names):
            return True
    return False


def is_valid_opener(opener: str, sentence: str) -> bool:
    """Return whether `opener` addresses the student about a safe topic of `sentence`, without names."""
    tokens = tokenize(opener)
    return (
        not SECOND_PERSON.isdisjoint(tokens)
        and FIRST_PERSON.isdisjoint(tokens)
        and "." not in opener
        and any(contains_lemma(tokenize(sentence), token) for token in get_content_tokens(opener))
        and not any(word[0].isupper() for word in SURFACE_WORD.findall(opener)[1:])
        and is_safe_topic(f"{opener} {sentence}")
    )
