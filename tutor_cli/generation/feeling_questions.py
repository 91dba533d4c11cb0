"""Generation of choice questions on how a character feels, and on the sentence that shows it."""

import re
from dataclasses import dataclass

from tutor_cli.generation.backend import Backends
from tutor_cli.generation.distractors import select_unrelated_sentences
from tutor_cli.generation.question_candidates import QuestionCandidate, Skill
from tutor_cli.generation.sentence_form import (
    NAME_PATTERN,
    PERSON_PATTERN,
    is_name,
    is_narration,
    is_quotable_statement,
    lowercase_first,
)
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_lemmas
from tutor_cli.text.lexicon import ADJECTIVES_BY_FEELING, OTHER_FEELING_WORDS
from tutor_cli.text.tokenization import tokenize

_MAX_QUOTED_WORDS = 30
_INFERENCE_SCORE = 0.9
_EVIDENCE_SCORE = 0.8
_FEELING_WORDS = OTHER_FEELING_WORDS.union(ADJECTIVES_BY_FEELING, *ADJECTIVES_BY_FEELING.values())
# A subject at the start of a clause. An inanimate one, as in "the sun smiled", fails `_is_character`.
_SUBJECT = (
    r"(?:^|(?<=[,.!?\"”] )|(?<=\b[Aa]nd )|(?<=\b[Bb]ut )|(?<=\b[Tt]hen )|(?<=\b[Ss]o ))"
    rf"(?P<subject>(?i:he|she)|[Tt]he (?:old |young |little |poor )?[A-Za-z]+|{PERSON_PATTERN})"
)
# The "bit into it" of "She bit into it and smiled": words that start no other clause.
_FIRST_PREDICATE = r"[a-z]+(?: (?!(?:he|she|they|who|that|which|and|as|when)\b)[a-z]+){0,7}"
_HEART_OWNER = rf"\b(?P<subject>(?i:his|her)|{NAME_PATTERN})(?:['’]s)?"
_STATED_FEELING = re.compile(
    rf"{_SUBJECT} (?:was|felt|looked|became|grew|got) (?:(?:very|so|really|quite) )*(?P<adjective>[a-z]+)"
)
_SUBJECT_BY_POSSESSIVE = {"his": "he", "her": "she"}
_CHARACTER_CUE = (
    r"(?:(?:said|asked|replied|cried|shouted) {0}|{0} (?:said|asked|replied|thought|wanted|was))\b"
)


@dataclass(frozen=True)
class _Behavior:
    """A behavior that shows `feeling`, and feelings that it never shows."""

    pattern: re.Pattern[str]
    feeling: str
    distractors: tuple[str, str]


def _compile_action(predicates: str) -> re.Pattern[str]:
    return re.compile(rf"{_SUBJECT} (?:{_FIRST_PREDICATE} and )?(?:{predicates})\b")


_BEHAVIORS = (
    _Behavior(_compile_action("smiled|grinned|beamed|cheered"), "pleased", ("frightened", "angry")),
    _Behavior(_compile_action("giggled|chuckled|burst out laughing"), "amused", ("sad", "angry")),
    _Behavior(
        _compile_action("wept|sobbed|burst into tears|(?:began|started) (?:to cry|to weep|crying)(?! out)"),
        "upset",
        ("proud", "bored"),
    ),
    _Behavior(_compile_action("frowned|groaned"), "unhappy", ("delighted", "proud")),
    _Behavior(
        _compile_action("glared|scowled|stamped (?:his|her) f(?:oo|ee)t|slammed the door"),
        "angry",
        ("calm", "pleased"),
    ),
    _Behavior(
        _compile_action("trembled|shuddered|(?:began|started) to tremble"), "afraid", ("calm", "bored")
    ),
    _Behavior(_compile_action("gasped(?! for)"), "surprised", ("bored", "calm")),
    _Behavior(_compile_action("yawned"), "tired", ("excited", "frightened")),
    _Behavior(_compile_action("blushed"), "embarrassed", ("bored", "sleepy")),
    _Behavior(_compile_action("could(?:n['’]t| not| hardly) wait to"), "excited", ("bored", "sad")),
    _Behavior(
        re.compile(rf"{_HEART_OWNER} heart (?:was beating fast|beat fast|pounded|was pounding|raced)"),
        "nervous",
        ("calm", "bored"),
    ),
    _Behavior(re.compile(rf"{_HEART_OWNER} heart sank"), "disappointed", ("excited", "proud")),
)


def build_feeling_candidate(sentence_index: int, passage: PassageIndex) -> QuestionCandidate | None:
    """Return a question on the feeling that a sentence shows by a behavior and does not name, or None."""
    sentence = passage[sentence_index]
    if len(sentence.split()) > _MAX_QUOTED_WORDS or not is_narration(sentence_index, passage):
        return None
    for behavior in _BEHAVIORS:
        match = behavior.pattern.search(sentence)
        if not match or not _is_character(match["subject"], passage):
            continue
        first_predicate = match[0].rpartition(" and ")[0]
        remainder = f"{sentence[: match.start()]} {first_predicate} {sentence[match.end() :]}"
        if _mentions_feeling(remainder) or not {"but", "cold", "if"}.isdisjoint(tokenize(remainder)):
            return None
        subject = lowercase_first(match["subject"], passage)
        subject = _SUBJECT_BY_POSSESSIVE.get(subject, subject)
        text = f"The text says: “{sentence}” How did {subject} most likely feel?"
        return QuestionCandidate(
            text, behavior.feeling, sentence_index, _INFERENCE_SCORE, Skill.INFERENCE, behavior.distractors
        )
    return None


def build_feeling_evidence_candidate(
    sentence_index: int, section_indexes: range, passage: PassageIndex, backends: Backends
) -> QuestionCandidate | None:
    """Return a question on the sentence that supports a paraphrased claim about a feeling, or None."""
    sentence = passage[sentence_index]
    match = _STATED_FEELING.search(sentence)
    if not match or not is_quotable_statement(sentence_index, passage):
        return None
    feelings = [
        name for name, adjectives in ADJECTIVES_BY_FEELING.items() if match["adjective"] in adjectives
    ]
    subject = lowercase_first(match["subject"], passage)
    if not feelings or subject in ("he", "she") or not _is_character(match["subject"], passage):
        return None
    # A neighboring sentence often gives the cause or a sign of the feeling, and so also supports the claim.
    neutral_indexes = [
        index
        for index in section_indexes
        if abs(index - sentence_index) > 2 and not _may_show_feeling(passage[index])
    ]
    distractors = select_unrelated_sentences(f"How did {subject} feel?", neutral_indexes, passage, backends)
    if not distractors:
        return None
    text = f"Which sentence best shows that {subject} felt {feelings[0]}?"
    return QuestionCandidate(text, sentence, sentence_index, _EVIDENCE_SCORE, Skill.EVIDENCE, distractors)


def _is_character(subject: str, passage: PassageIndex) -> bool:
    """Return whether `subject` is a personal pronoun, a name, or a noun phrase that speaks or thinks."""
    if subject.lower() in ("he", "she", "his", "her"):
        return True
    if not subject.lower().startswith("the "):
        return is_name(subject, passage)
    cue = re.compile(_CHARACTER_CUE.format(re.escape(subject)), re.IGNORECASE)
    return any(map(cue.search, passage.paragraphs))


def _mentions_feeling(text: str) -> bool:
    return any(not _FEELING_WORDS.isdisjoint({token, *get_lemmas(token)}) for token in tokenize(text))


def _may_show_feeling(sentence: str) -> bool:
    return _mentions_feeling(sentence) or any(behavior.pattern.search(sentence) for behavior in _BEHAVIORS)
