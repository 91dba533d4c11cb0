"""The meaning of a word in a sentence: from the glossary, a phrase, the learner's dictionary or WordNet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.part_of_speech_tagger import tag_part_of_speech
from tutor_cli.nlu.sense_ranker import score_senses
from tutor_cli.nlu.word_sense import disambiguate_sense, get_word_senses, lookup_glossary, simplify_definition
from tutor_cli.text.dictionary import (
    PART_OF_SPEECH_BY_TAG,
    Entry,
    PartOfSpeech,
    find_derivation,
    find_entries,
)
from tutor_cli.text.lemmatization import get_content_lemmas
from tutor_cli.text.lexicon import DETERMINERS, FUNCTION_WORDS
from tutor_cli.text.phrase_matching import find_phrase_entries, find_phrases, format_headword, match_phrase
from tutor_cli.text.tokenization import SURFACE_WORD, fold_word, tokenize
from tutor_cli.text.word_levels import LEVEL_NAMES, get_word_level
from tutor_cli.text.word_occurrence import Occurrence, find_occurrences, split_surface_tokens

type Glossary = Sequence[tuple[str, str]]

# The second sense is also given if its probability is at least this fraction of the first sense's.
CLOSE_SENSE_RATIO = 0.4
# WordNet is consulted for a listed word if the tagger gives its listed parts of speech less than this in total.
MIN_LISTED_PROBABILITY = 0.05
_CERTAIN_SENSE_PROBABILITY = 0.9
_DETERMINER = "|".join(sorted(DETERMINERS | {"his", "her", "its", "their"}))
_CONTENT_WORD = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))})\b)[\w'’-]+"
# A question whose main verb is between a noun phrase and an object: "Why would a message suit a wombat?"
_INVERTED_QUESTION_PATTERN = re.compile(
    rf"""
    (?: (?:why|how|when|where) [ ] )?
    (?P<auxiliary> do|does|did|can|could|will|would|should|may|might|must ) [ ]
    (?P<subject> (?: (?:{_DETERMINER}) [ ] )? (?: {_CONTENT_WORD} [ ] ){{1,3}}? )
    (?P<predicate> (?P<verb> {_CONTENT_WORD} ) [ ] (?:{_DETERMINER}|him|them|it) \b [^?]* ) \?
    """,
    re.VERBOSE | re.IGNORECASE,
)


class LookupSource(Enum):
    """The origin of a meaning."""

    GLOSSARY = auto()
    PHRASE = auto()
    DICTIONARY = auto()
    WORDNET = auto()


@dataclass(frozen=True)
class WordLookup:
    """The result of a lookup.

    Attributes:
        word: The word or phrase that is explained, as the sentence or the request has it.
        part_of_speech: The part of speech of `word`. It differs from that of `entry` if `word` is derived
            from the headword, as "bewildering" is from "bewilder".
        entry: The most probable sense. Its example may be empty.
        source: The origin of `entry`.
        is_certain: Whether the other senses of `word` are improbable.
        alternative: A second sense whose probability is close to that of `entry`, or None.
    """

    word: str
    part_of_speech: PartOfSpeech
    entry: Entry
    source: LookupSource
    is_certain: bool = True
    alternative: Entry | None = None

    @property
    def headword(self) -> str:
        """The headword of `entry`, for display."""
        return format_headword(self.entry.headword)


def lookup_word(
    phrase: str,
    sentence: str = "",
    backend: NluBackend | None = None,
    glossary: Glossary = (),
    match_index: int = 0,
) -> WordLookup | None:
    """Return the meaning of `phrase`, one or more words, or None if no source has it.

    Args:
        phrase: The word or words to explain.
        sentence: The context. If it lacks `phrase`, the most frequent sense is returned.
        backend: Improves the choice of sense, and enables WordNet. Without it no model or database is read.
        glossary: The lesson's terms and their meanings, which take precedence.
        match_index: Selects among several occurrences of `phrase` in `sentence`.
    """
    words = [fold_word(word) for word in SURFACE_WORD.findall(phrase)]
    if not words:
        return None
    phrase = " ".join(words)
    word = max(words, key=_get_difficulty)
    sentence = _convert_to_statement(sentence, word)
    occurrences = find_occurrences(word, sentence)
    if occurrences:
        occurrence = occurrences[min(match_index, len(occurrences) - 1)]
    else:
        occurrence = Occurrence(tuple(words), words.index(word))
    if lookup := _lookup_in_glossary(phrase, occurrence, glossary):
        return lookup
    if occurrences and (lookup := _lookup_containing_phrase(occurrence, backend)):
        return lookup
    if len(words) == 1:
        lookup = _lookup_single_word(occurrence, bool(occurrences) and len(tokenize(sentence)) > 1, backend)
    elif entries := find_phrase_entries(Occurrence(tuple(words), words.index(word))):
        lookup = _select_sense(phrase, _score_by_rank(entries), LookupSource.PHRASE)
    else:
        lookup = _lookup_in_wordnet(phrase, sentence, backend)
    parts = [part for part in phrase.replace("-", " ").split() if part not in FUNCTION_WORDS]
    if lookup or parts in ([], [phrase]):
        return lookup
    return lookup_word(max(parts, key=_get_difficulty), sentence.replace("-", " "), backend, glossary)


def _convert_to_statement(sentence: str, word: str) -> str:
    """Return `sentence` in statement order if it is a question whose main verb is `word`, or else unchanged.

    The tagger sees only adjacent words, so it takes a verb that is separated from its auxiliary for a noun.
    """
    match = _INVERTED_QUESTION_PATTERN.fullmatch(sentence)
    if match is None or fold_word(match["verb"]) != word:
        return sentence
    return f"{match['subject']}{match['auxiliary'].lower()} {match['predicate']}."


def _get_difficulty(word: str) -> int:
    """Return the CEFR level of `word`: 0 for a function word, and above every level for an unlisted word."""
    if word in FUNCTION_WORDS:
        return 0
    return get_word_level(word) or len(LEVEL_NAMES) + 1


def _lookup_in_glossary(phrase: str, occurrence: Occurrence, glossary: Glossary) -> WordLookup | None:
    """Return the meaning in `glossary` of `phrase`, or of a term of several words that contains `occurrence`."""
    probabilities = tag_part_of_speech(occurrence)
    tagged_part_of_speech = max(probabilities, key=probabilities.__getitem__)
    if meaning := lookup_glossary(phrase, glossary):
        is_verb_phrase = " " in phrase and meaning.startswith("to ")
        part_of_speech = PartOfSpeech.VERB if is_verb_phrase else tagged_part_of_speech
        entry = Entry(phrase, part_of_speech, meaning.rstrip("."), "")
        return WordLookup(phrase, part_of_speech, entry, LookupSource.GLOSSARY)
    for term, meaning in glossary:
        term_tokens = split_surface_tokens(term)
        if len(term_tokens) < 2:
            continue
        # The part of speech determines which word of the term may be inflected.
        parts_of_speech = [PartOfSpeech.NOUN, PartOfSpeech.VERB]
        for part_of_speech in reversed(parts_of_speech) if meaning.startswith("to ") else parts_of_speech:
            entry = Entry(" ".join(term_tokens), part_of_speech, meaning.rstrip("."), "")
            if match := match_phrase(entry, occurrence):
                text = " ".join(occurrence.surface_tokens[match.start : match.end])
                return WordLookup(text, part_of_speech, entry, LookupSource.GLOSSARY)
    return None


def _lookup_containing_phrase(occurrence: Occurrence, backend: NluBackend | None) -> WordLookup | None:
    """Return the meaning of the dictionary's phrase that contains `occurrence`, or None."""
    matches = find_phrases(occurrence)
    if not matches:
        return None
    start = matches[0].start
    entries = [match.entry for match in matches if match.start == start]
    probabilities = score_senses(Occurrence(occurrence.surface_tokens, start), entries, backend)
    text = " ".join(occurrence.tokens[start : matches[0].end])
    return _select_sense(text, dict(zip(entries, probabilities, strict=True)), LookupSource.PHRASE)


def _lookup_single_word(
    occurrence: Occurrence, has_context: bool, backend: NluBackend | None
) -> WordLookup | None:
    """Return the meaning of the word of `occurrence` from the learner's dictionary, or else from WordNet."""
    word = occurrence.word
    sentence = " ".join(occurrence.surface_tokens) if has_context else ""
    entries = (
        find_entries(word) or find_entries(word.replace("-", " ")) or find_entries(word.replace("-", ""))
    )
    if entries and not has_context:
        return _select_sense(word, _score_by_rank(entries), LookupSource.DICTIONARY)
    if entries:
        return _disambiguate_entries(occurrence, entries, backend)
    if derivation := find_derivation(word):
        part_of_speech, adjective_entries = derivation
        scores = _score_by_rank(adjective_entries)  # the examples show another part of speech
        return replace(_select_sense(word, scores, LookupSource.DICTIONARY), part_of_speech=part_of_speech)
    return _lookup_in_wordnet(
        word, sentence, backend, tag_part_of_speech(occurrence) if has_context else None
    )


def _disambiguate_entries(
    occurrence: Occurrence, entries: Sequence[Entry], backend: NluBackend | None
) -> WordLookup:
    """Return the most probable of `entries`, by the product of the tagger's and the ranker's probabilities."""
    word = occurrence.word
    tag_probabilities = tag_part_of_speech(occurrence)
    listed_tags = dict.fromkeys(entry.part_of_speech for entry in entries)
    # The senses of a verb also explain its participles as adjectives and nouns, unless these are listed.
    tags_by_listed_tag = {tag: [tag] for tag in listed_tags}
    if PartOfSpeech.VERB in listed_tags:
        tags_by_listed_tag[PartOfSpeech.VERB] += [
            tag for tag in _list_participle_tags(word, entries) if tag not in listed_tags
        ]
    weights = {
        listed_tag: sum(tag_probabilities[tag] for tag in tags)
        for listed_tag, tags in tags_by_listed_tag.items()
    }
    if sum(weights.values()) < MIN_LISTED_PROBABILITY:
        lookup = _lookup_in_wordnet(word, " ".join(occurrence.surface_tokens), backend, tag_probabilities)
        if lookup and lookup.part_of_speech not in listed_tags:
            return lookup
    scores: dict[Entry, float] = {}
    for listed_tag, weight in weights.items():
        group = [entry for entry in entries if entry.part_of_speech == listed_tag]
        if weight < max(weights.values()) * CLOSE_SENSE_RATIO:
            scores[group[0]] = weight / len(group)  # the ranker is skipped, since the group is improbable
            continue
        probabilities = score_senses(occurrence, group, backend)
        scores |= {
            entry: weight * probability for entry, probability in zip(group, probabilities, strict=True)
        }
    best_tag = max(weights, key=weights.__getitem__)
    lookup = _select_sense(word, scores, LookupSource.DICTIONARY, best_tag)
    return replace(
        lookup, part_of_speech=max(tags_by_listed_tag[best_tag], key=tag_probabilities.__getitem__)
    )


def _list_participle_tags(word: str, entries: Sequence[Entry]) -> list[PartOfSpeech]:
    """Return the parts of speech besides the verb that `word` can have as a participle of one of `entries`."""
    if word.endswith("s") or any(
        entry.headword == word for entry in entries if entry.part_of_speech == PartOfSpeech.VERB
    ):
        return []
    return [PartOfSpeech.ADJECTIVE, PartOfSpeech.NOUN] if word.endswith("ing") else [PartOfSpeech.ADJECTIVE]


def _score_by_rank(entries: Sequence[Entry]) -> dict[Entry, float]:
    """Return a score for each of `entries` by Zipf's law, for a word without a context."""
    return {entry: 1 / rank for rank, entry in enumerate(entries, 1)}


def _select_sense(
    word: str, scores: dict[Entry, float], source: LookupSource, part_of_speech: PartOfSpeech | None = None
) -> WordLookup:
    """Return the entry with the highest of `scores`, within `part_of_speech` if given, and its closest rival."""
    entries = sorted(scores, key=scores.__getitem__, reverse=True)
    best_entry = next(entry for entry in entries if part_of_speech in (None, entry.part_of_speech))
    close_entries = [
        entry
        for entry in entries
        if not _is_same_sense(entry, best_entry) and scores[entry] >= scores[best_entry] * CLOSE_SENSE_RATIO
    ]
    is_certain = scores[best_entry] >= sum(scores.values()) * _CERTAIN_SENSE_PROBABILITY
    alternative = close_entries[0] if close_entries else None
    return WordLookup(word, best_entry.part_of_speech, best_entry, source, is_certain, alternative)


def _is_same_sense(entry: Entry, other_entry: Entry) -> bool:
    """Return whether the entries have one meaning, or are one sense as two parts of speech, as with "numb"."""
    if entry.part_of_speech == other_entry.part_of_speech:
        return entry.meaning == other_entry.meaning
    return not set(get_content_lemmas(entry.meaning)).isdisjoint(get_content_lemmas(other_entry.meaning))


def _lookup_in_wordnet(
    phrase: str,
    sentence: str,
    backend: NluBackend | None,
    tag_probabilities: dict[PartOfSpeech, float] | None = None,
) -> WordLookup | None:
    """Return the WordNet sense of `phrase` in `sentence`, or None if there is none or `backend` is None."""
    if backend is None or not tokenize(phrase):
        return None
    sense = disambiguate_sense(phrase, sentence, tag_probabilities or {}, backend)
    if sense is None:
        return None
    entry = Entry(sense.word, PART_OF_SPEECH_BY_TAG[sense.part], simplify_definition(sense, backend), "")
    is_certain = len(get_word_senses(phrase)) == 1
    return WordLookup(phrase, entry.part_of_speech, entry, LookupSource.WORDNET, is_certain)
