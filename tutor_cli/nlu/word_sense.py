"""Glossary lookup, and the selection and simplification of WordNet definitions."""

import re
from collections.abc import Mapping, Sequence
from math import log

from tutor_cli.models.embedder import Embedder
from tutor_cli.models.wordnet import Sense, lookup_senses
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.text.dictionary import PART_OF_SPEECH_BY_TAG, PartOfSpeech
from tutor_cli.text.lemmatization import load_lemma_table
from tutor_cli.text.lexical_overlap import has_same_lemma, has_same_prefix
from tutor_cli.text.lexicon import (
    ADJECTIVE_PREDECESSORS,
    AUXILIARIES,
    DETERMINERS,
    NOUN_PREDECESSORS,
    PERFECT_AUXILIARIES,
    PREPOSITIONS,
    VERB_PREDECESSORS,
)
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import tokenize

_MAX_CANDIDATE_SENSES = 16
_SENSE_COUNT_WEIGHT = 0.05
_SENSE_RANK_WEIGHT = 0.03
_PART_OF_SPEECH_WEIGHT = 0.6
_MAX_CANDIDATE_CLAUSES = 2
_SYNONYM_RANK_THRESHOLD = 9000  # A synonym must have a lower frequency rank.

_UNSAFE_DEFINITION_PATTERN = re.compile("sexual|obscene|offensive|slur")
_PARENTHETICAL_PATTERN = re.compile(r"\([^)]*\)")


def lookup_glossary(phrase: str, glossary: Sequence[tuple[str, str]]) -> str | None:
    """Return the definition of `phrase`, in any inflection, from `glossary`, or None."""
    phrase_tokens = tokenize(phrase)
    for term, definition in glossary:
        term_tokens = tokenize(term)
        if len(term_tokens) != len(phrase_tokens):
            continue
        if all(map(has_same_lemma, term_tokens, phrase_tokens, strict=True)):
            return definition
    return None


def get_word_senses(phrase: str) -> list[Sense]:
    """Return the WordNet senses of `phrase` and of its lemmas, excluding those unsafe for children."""
    first_token, *other_tokens = tokenize(phrase)
    tagged_lemmas = {
        (lemma, part_of_speech.lower())
        for part_of_speech, lemmas in load_lemma_table().get(first_token, {}).items()
        for lemma in lemmas
        if lemma != first_token
    }
    senses = list(lookup_senses(" ".join([first_token, *other_tokens])))
    for lemma, part_of_speech in sorted(tagged_lemmas):
        lemma_senses = lookup_senses(" ".join([lemma, *other_tokens]))
        senses += [sense for sense in lemma_senses if sense.part == part_of_speech]
    safe_senses = [sense for sense in senses if _is_safe_sense(sense)]
    # The comparison is case-sensitive, which excludes proper names with the same spelling.
    common_senses = [sense for sense in safe_senses if sense.word in sense.synonyms.split(", ")]
    return common_senses or safe_senses


def _is_safe_sense(sense: Sense) -> bool:
    """Return whether `sense` has no profanity and is not defined as sexual or offensive."""
    has_profanity = contains_profanity(f"{sense.word} {sense.meaning}")
    return not has_profanity and not _UNSAFE_DEFINITION_PATTERN.search(sense.meaning)


def disambiguate_sense(
    phrase: str, sentence: str, tag_probabilities: Mapping[PartOfSpeech, float], backend: NluBackend
) -> Sense | None:
    """Return the best sense of `phrase` in `sentence` by frequency, part of speech and similarity, or None."""
    senses = sorted(get_word_senses(phrase), key=lambda sense: (-sense.count, sense.rank))[
        :_MAX_CANDIDATE_SENSES
    ]
    if not senses:
        return None
    scores = [_compute_prior_score(sense, tag_probabilities) for sense in senses]
    if sentence and len(senses) > 1:
        similarities = backend.score_sense_similarities(sentence, senses)
        scores = [score + similarity for score, similarity in zip(scores, similarities, strict=True)]
    return senses[scores.index(max(scores))]


def _compute_prior_score(sense: Sense, tag_probabilities: Mapping[PartOfSpeech, float]) -> float:
    """Return the score of `sense` from its frequency and the probability of its part of speech."""
    score = _SENSE_COUNT_WEIGHT * log(1 + sense.count) - _SENSE_RANK_WEIGHT * log(sense.rank)
    return score + _PART_OF_SPEECH_WEIGHT * tag_probabilities.get(PART_OF_SPEECH_BY_TAG[sense.part], 0)


def predict_parts_of_speech(phrase: str, sentence: str) -> set[str]:
    """Return the parts of speech of `phrase` that its adjacent tokens in `sentence` allow; empty if unknown."""
    padded_tokens = ["", *tokenize(sentence), ""]
    token = tokenize(phrase)[0]
    if token not in padded_tokens:
        return set()
    index = padded_tokens.index(token)
    previous_token = padded_tokens[index - 1]
    next_token = padded_tokens[index + 1]
    if previous_token in ADJECTIVE_PREDECESSORS:
        return {"adj", "verb"} if token.endswith(("ed", "ing", "en")) else {"adj", "adv"}
    if previous_token in NOUN_PREDECESSORS:
        next_parts_of_speech = {tag.lower() for tag in load_lemma_table().get(next_token, ())}
        precedes_noun = "noun" in next_parts_of_speech and next_token not in AUXILIARIES | PREPOSITIONS
        return {"adj", "noun"} if precedes_noun else {"noun"}
    if (
        previous_token in VERB_PREDECESSORS | PERFECT_AUXILIARIES
        or token.endswith("ed")
        or next_token in DETERMINERS
    ):
        return {"verb"}
    return set()


def simplify_definition(sense: Sense, backend: NluBackend) -> str:
    """Return one clause of the definition of `sense`, preceded by a more frequent synonym if there is one."""
    definition = _select_definition_clause(sense)
    prefix = "to " if sense.part == "verb" else ""
    if not definition.startswith(prefix):
        definition = f"{prefix}{definition}"
    synonym = backend.find_simpler_synonym(sense, definition)
    return f"{prefix}{synonym}, or {definition}" if synonym else definition


def _select_definition_clause(sense: Sense) -> str:
    """Return the first non-circular clause among the leading clauses of `sense`, or else its first clause."""
    raw_clauses = _PARENTHETICAL_PATTERN.sub("", sense.meaning).split(";")
    clauses = [" ".join(clause.split()).strip(" ,") for clause in raw_clauses]
    clauses = [clause for clause in clauses if clause] or [sense.meaning]
    non_circular_clauses = [
        clause
        for clause in clauses[:_MAX_CANDIDATE_CLAUSES]
        if not any(has_same_prefix(sense.word, token) for token in tokenize(clause))
    ]
    return (non_circular_clauses or clauses)[0].replace("`", "'")


def find_frequent_synonym(sense: Sense, definition: str, embedder: Embedder) -> str | None:
    """Return the most frequent synonym of `sense` absent from `definition`, or None if it is too rare."""
    candidates = [
        synonym
        for synonym in sense.synonyms.split(", ")
        if not has_same_prefix(synonym, sense.word)
        and synonym not in definition
        and synonym.isalpha()
        and _is_primary_sense(sense, synonym)
    ]
    best_synonym = min(candidates, key=embedder.estimate_frequency_rank, default=None)
    if not best_synonym or contains_profanity(best_synonym):
        return None
    rank_threshold = min(_SYNONYM_RANK_THRESHOLD, embedder.estimate_frequency_rank(sense.word))
    return best_synonym if embedder.estimate_frequency_rank(best_synonym) < rank_threshold else None


def _is_primary_sense(sense: Sense, word: str) -> bool:
    """Return whether `sense` is the most frequent sense of `word`."""
    primary_sense = max(lookup_senses(word), key=lambda candidate: candidate.count, default=None)
    return primary_sense is not None and primary_sense.meaning == sense.meaning
