"""Acknowledgement of a student's reply to a chat opener."""

import re
from collections.abc import Sequence

from tutor_cli.dialogue.chat_opener import get_opener_question
from tutor_cli.dialogue.templates import TemplateRenderer, join_sentences
from tutor_cli.domain.enums import Intent
from tutor_cli.nlu.definition_request_parser import is_clarification_request
from tutor_cli.text.lemmatization import get_content_lemmas
from tutor_cli.text.lexicon import (
    AFFIRMATIVES,
    AUXILIARIES,
    DEFINITION_REQUEST_WORDS,
    NEGATIVES,
    QUESTION_WORDS,
    RECIPROCAL_QUESTION_WORDS,
)
from tutor_cli.text.sensitive_words import expresses_sadness, is_safe_topic
from tutor_cli.text.tokenization import get_content_tokens, tokenize

# These intents decline the chat opener.
_DECLINE_INTENTS = frozenset(
    {
        Intent.SKIP,
        Intent.BLANK,
        Intent.NOISE,
        Intent.REQUEST_ANSWER,
        Intent.HINT,
        Intent.PASTED,
        Intent.ECHO,
        Intent.UNKNOWN_COMMAND,
    }
)
_CLAUSE_BOUNDARY_PATTERN = re.compile(
    r"(?<=[.!?])\s+|(?:,\s*|,?\s+(?:but|and)\s+)(?=(?:why|how|what|who|where)\b)", re.IGNORECASE
)
_QUESTION_INVITATION_PATTERN = re.compile(r"\blike to (?:ask|know)\b")
_SUBJECT_OPENERS = frozenset({"he", "she", "they", "it", "the", "there"})
_MIN_QUESTION_TOKENS = 3
_REASON_PATTERN = re.compile(r"\b(?:because|becuase|becos|cos|coz|cuz)\b", re.IGNORECASE)
# A statement about the student's own life, as opposed to "my favourite part" or "i feel sad for her".
_PERSONAL_STATEMENT_PATTERN = re.compile(
    r"\b(?:my|our) (?!opinion|view|answer|favou?rite|best part)|^i (?:am|feel)\b(?!.* (?:for|about|that|when) )"
)
_MIN_REASON_LEMMAS = 1


def split_reply(utterance: str, intent: Intent, opener: str) -> tuple[str, str]:
    """Return the part of `utterance` that answers `opener`, and its question about the passage.

    Either is "" if `utterance` has none.
    """
    is_invited = bool(_QUESTION_INVITATION_PATTERN.search(get_opener_question(opener)))
    is_aside = intent in (Intent.ABOUT_TUTOR, Intent.OFF_TOPIC, Intent.ABOUT_TASK) and not is_invited
    if intent in _DECLINE_INTENTS or intent == Intent.RUDE or is_aside or utterance.startswith("/"):
        return "", ""
    clauses = _CLAUSE_BOUNDARY_PATTERN.split(utterance)
    questions = [clause for clause in clauses if _is_passage_question(clause, is_invited=is_invited)]
    statements = [clause for clause in clauses if clause not in questions and _is_statement(clause)]
    return " ".join(statements), next(iter(questions), "")


def _has_content(text: str) -> bool:
    """Return whether `text` has a content word that is not part of a request for help."""
    return not DEFINITION_REQUEST_WORDS.issuperset(get_content_tokens(text))


def _is_statement(clause: str) -> bool:
    """Return whether `clause` can be an answer to an opener."""
    if clause.endswith("?") or is_clarification_request(clause):
        return False
    return _has_content(clause) or " ".join(tokenize(clause)) in AFFIRMATIVES | NEGATIVES


def _is_passage_question(clause: str, *, is_invited: bool) -> bool:
    """Return whether `clause` asks about the passage. `is_invited` is whether the opener asks for a question."""
    tokens = tokenize(clause)
    if len(tokens) < _MIN_QUESTION_TOKENS or not _has_content(clause) or _has_reciprocal_question(clause):
        return False
    if "i" in tokens[1:3]:  # "can i go home" is about the student
        return False
    is_marked = is_invited or clause.endswith("?")
    if tokens[0] in QUESTION_WORDS:
        return is_marked or tokens[1] in AUXILIARIES
    return tokens[0] in AUXILIARIES and (is_marked or tokens[1] in _SUBJECT_OPENERS)


def acknowledge_reply(
    utterance: str, intent: Intent, opener: str, render: TemplateRenderer, names: Sequence[str] = ()
) -> str:
    """Return an acknowledgement of `utterance`, the reply to `opener`, that neither quotes it nor adds a claim.

    `names` are the characters of the passage, which are the only topics that it can name.
    """
    if intent in _DECLINE_INTENTS:
        return render("chat.pass")
    if intent == Intent.RUDE:
        return render("chat.rude")
    if intent in (Intent.ABOUT_TUTOR, Intent.OFF_TOPIC):
        return render(f"aside.{intent}")
    if intent == Intent.DONT_KNOW:
        return render("chat.unsure")
    acknowledgement = _format_acknowledgement(utterance, opener, names, render)
    if _has_reciprocal_question(utterance):
        return join_sentences(acknowledgement, render("chat.and_you"))
    return acknowledgement


def _has_reciprocal_question(utterance: str) -> bool:
    """Return whether `utterance` ends with a question to the tutor, such as "what about you"."""
    tokens = tokenize(utterance)
    if tokens[-3:] == ("do", "you", "think"):
        return True
    if not tokens or tokens[-1] != "you":
        return False
    return utterance.endswith("?") or (len(tokens) > 1 and tokens[-2] in RECIPROCAL_QUESTION_WORDS)


def _format_acknowledgement(
    utterance: str, opener: str, names: Sequence[str], render: TemplateRenderer
) -> str:
    """Return the most specific acknowledgement template that is certain to be true of `utterance`."""
    tokens = tokenize(utterance)
    if _PERSONAL_STATEMENT_PATTERN.search(" ".join(tokens)):
        return render("chat.hard" if expresses_sadness(utterance) else "chat.heard")
    claim, *reasons = _REASON_PATTERN.split(utterance, maxsplit=1)
    has_reason = bool(reasons) and len(get_content_lemmas(reasons[0])) >= _MIN_REASON_LEMMAS
    if is_safe_topic(utterance):
        if name := _find_topic(claim, names):
            return render("chat.topic_reason" if has_reason else "chat.topic", name=name)
        if has_reason:
            return render("chat.reason")
    reply = " ".join(tokens)
    # A single letter, such as "t" or "f", is an answer only to a true-or-false question.
    if len(reply) > 1 and _is_yes_no_question(opener):
        if reply in AFFIRMATIVES:
            return render("chat.yes")
        if reply in NEGATIVES or reply == "not really":
            return render("chat.no")
    return render("chat.heard")


def _is_yes_no_question(opener: str) -> bool:
    """Return whether `opener`, after any quotation, starts with an auxiliary."""
    return not AUXILIARIES.isdisjoint(tokenize(get_opener_question(opener))[:1])


def _find_topic(claim: str, names: Sequence[str]) -> str | None:
    """Return the item of `names` that `claim` mentions, or None unless there is exactly one."""
    text = f" {' '.join(tokenize(claim))} "
    mentioned_names = [name for name in names if f" {' '.join(tokenize(name))} " in text]
    return mentioned_names[0] if len(mentioned_names) == 1 and "?" not in claim else None
