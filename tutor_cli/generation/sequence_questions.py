"""Generation of a choice question on the order of the events of a story."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from tutor_cli.generation.question_candidates import QuestionCandidate, Skill
from tutor_cli.generation.sentence_form import (
    NAME_PATTERN,
    PERSON_PATTERN,
    can_be_noun,
    capitalize_first,
    is_name,
    is_narration,
    is_past_verb,
)
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, get_lemmas
from tutor_cli.text.lexicon import (
    AUXILIARIES,
    DEICTIC_DETERMINERS,
    NEGATIONS,
    NON_EVENT_VERBS,
    NON_SEQUENTIAL_WORDS,
    SUBJECT_PRONOUNS,
    THIRD_PERSON,
)
from tutor_cli.text.tokenization import get_content_tokens, is_number, tokenize

_EVENT_COUNT = 3
_MAX_EVENTS = 12
_MIN_EVENT_WORDS = 4
_MAX_EVENT_WORDS = 15
_MIN_EVENT_CONTENT_TOKENS = 3
_MAX_PRONOUN_SUBJECTS = 1
_MIN_DISTANCE_SENTENCES = 2
_REPETITION_THRESHOLD = 0.7  # recall of an event's lemmas in another sentence
_PRONOUN_PENALTY = 5  # in sentences of distance
_SCORE = 0.8
_TIME_ADVERBIAL = re.compile(
    r"(?:(?:And|But|So) )?"
    r"(?P<marker>(?i:then|next|soon|suddenly|finally|later|at last|just then|after that"
    r"|(?:one|that|the next) (?:day|morning|afternoon|evening|night)),? |(?:When|After a) [^,]+, )?"
    r"(?:(?:On|In|At) [^,]+, )?"
)
_SUBJECT = re.compile(
    rf"""
      (?i: he | she | they | we | i ) (?=[ ])
    | (?i: the | a | his | her | their | my ) [ ] (?: (?:old|young|little|big) [ ] )? (?P<noun> [A-Za-z]+ )
    | (?P<name> {PERSON_PATTERN} ) (?: [ ]and[ ] (?: (?:his|her)[ ]\w+ | {NAME_PATTERN} ) )?
    """,
    re.VERBOSE,
)
_VERB = re.compile(r" (?:[a-z]+ly )?(?P<verb>[a-z]+) (?P<next_word>\w+)")
_CLAUSE_END = re.compile(
    r"""
      [.!]$ | ;
    | ,? [ ] (?: but | because | so | when | and [ ] (?: then | he | she | they ) ) \b
    | , [ ] (?: and | which | where | [a-z]+ing ) \b
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class _Event:
    text: str
    sentence: int  # index in the passage
    has_time_marker: bool


def build_sequence_candidate(sentence_indexes: range, passage: PassageIndex) -> QuestionCandidate | None:
    """Return a question on the first or last of three events, or None unless the sentences narrate a story."""
    events = list(filter(None, (_extract_event(index, passage) for index in sentence_indexes)))
    has_dialogue = not all(is_narration(index, passage) for index in sentence_indexes)
    has_dates = any(_is_year(token) for index in sentence_indexes for token in passage.tokens[index])
    # Without dialogue or time markers, or with dates, the order of mention may not be chronological.
    if has_dates or not (has_dialogue or any(event.has_time_marker for event in events)):
        return None
    events = [event for event in events if not _is_repeated(event, sentence_indexes, passage)][:_MAX_EVENTS]
    selected = max(
        filter(_are_comparable, combinations(events, _EVENT_COUNT)), key=_score_events, default=None
    )
    if selected is None:
        return None
    key, position = (selected[-1], "last") if selected[0].sentence == 0 else (selected[0], "first")
    others = [event for event in selected if event != key]
    return QuestionCandidate(
        f"Which of these happened {position}?",
        key.text,
        key.sentence,
        _SCORE,
        Skill.SEQUENCE,
        distractors=tuple(event.text for event in others),
        supporting_sentences=tuple(event.sentence for event in others),
    )


def _is_year(token: str) -> bool:
    return is_number(token) and len(token) == len("1999")


def _extract_event(index: int, passage: PassageIndex) -> _Event | None:
    """Return the main clause of the sentence at `index`, if it narrates one action in the simple past."""
    sentence = passage[index]
    adverbial = _TIME_ADVERBIAL.match(sentence)
    if not adverbial or not is_narration(index, passage):
        return None
    remainder = sentence[adverbial.end() :]
    clause_end = _CLAUSE_END.search(remainder)
    if not clause_end or not NON_SEQUENTIAL_WORDS.isdisjoint(tokenize(remainder)):
        return None
    clause = remainder[: clause_end.start()]
    tokens = tokenize(clause)
    is_truncated_list = "," in clause and clause_end.end() < len(remainder)
    if (
        is_truncated_list
        or len(get_content_tokens(clause)) < _MIN_EVENT_CONTENT_TOKENS
        or not _MIN_EVENT_WORDS <= len(tokens) <= _MAX_EVENT_WORDS
        or not (NEGATIONS | AUXILIARIES | DEICTIC_DETERMINERS).isdisjoint(tokens)
        or not _starts_with_action(clause, passage)
    ):
        return None
    return _Event(f"{capitalize_first(clause)}.", index, bool(adverbial["marker"]))


def _starts_with_action(clause: str, passage: PassageIndex) -> bool:
    """Return whether `clause` starts with a subject and the past form of an event verb."""
    subject = _SUBJECT.match(clause)
    predicate = _VERB.match(clause, subject.end()) if subject else None
    if not subject or not predicate:
        return False
    if subject["name"] and not is_name(subject["name"], passage):
        return False
    if subject["noun"] and not can_be_noun(subject["noun"]):
        return False
    verb = predicate["verb"]
    is_reduced_passive = predicate["next_word"] in ("by", "of")
    return is_past_verb(verb) and NON_EVENT_VERBS.isdisjoint(get_lemmas(verb)) and not is_reduced_passive


def _is_repeated(event: _Event, sentence_indexes: range, passage: PassageIndex) -> bool:
    """Return whether another sentence mentions `event`, so that it has no single position in the story."""
    lemmas = set(get_content_lemmas(event.text))
    return any(
        len(lemmas.intersection(passage.lemmas[index])) >= _REPETITION_THRESHOLD * len(lemmas)
        for index in sentence_indexes
        if index != event.sentence
    )


def _are_comparable(events: Sequence[_Event]) -> bool:
    """Return whether `events` are too far apart to be simultaneous, and most of them name their subject."""
    pronoun_count = sum(tokenize(event.text)[0] in THIRD_PERSON & SUBJECT_PRONOUNS for event in events)
    return pronoun_count <= _MAX_PRONOUN_SUBJECTS and _compute_min_distance(events) >= _MIN_DISTANCE_SENTENCES


def _compute_min_distance(events: Sequence[_Event]) -> int:
    return min(second.sentence - first.sentence for first, second in pairwise(events))


def _score_events(events: Sequence[_Event]) -> int:
    """Return a score that is higher if `events` are far apart and name their participants."""
    pronouns = (THIRD_PERSON & SUBJECT_PRONOUNS) | {"him", "them"}
    pronoun_count = sum(token in pronouns for event in events for token in tokenize(event.text))
    return _compute_min_distance(events) - _PRONOUN_PENALTY * pronoun_count
