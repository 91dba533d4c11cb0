"""Generation of choice questions on the main idea of an informational text, and on the support for a claim."""

import re
from collections import Counter

from tutor_cli.generation.backend import Backends
from tutor_cli.generation.distractors import SENTENCE_DISTRACTOR_COUNT, select_unrelated_sentences
from tutor_cli.generation.question_candidates import QuestionCandidate, Skill
from tutor_cli.generation.sentence_form import (
    capitalize_first,
    is_past_verb,
    is_quotable_statement,
    is_self_contained,
)
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexicon import DEICTIC_DETERMINERS, GENDERED_PRONOUNS, NARRATOR_PRONOUNS

_EXAMPLE_MARKER = re.compile(r"(?:For example|For instance|In fact),? ")
_CLAIM_SIMILARITY_MARGIN = 0.2  # by which the example is more similar to the claim than each distractor
_EVIDENCE_SCORE = 0.85

_MIN_MAIN_IDEA_SENTENCES = 6
_MAX_TOPIC_SENTENCE_OFFSET = 1
_MAX_TOPIC_SENTENCE_RANK = 1  # 0-based, by centrality
_TOPIC_CENTRALITY_THRESHOLD = 0.7
_DETAIL_CENTRALITY_MARGIN = 0.15
_NARRATIVE_SENTENCE_THRESHOLD = 0.3  # fraction of the sentences


def build_claim_evidence_candidate(
    sentence_index: int, section_indexes: range, passage: PassageIndex, backends: Backends
) -> QuestionCandidate | None:
    """Return a question whose key is the example at `sentence_index` for the previous sentence, or None."""
    marker = _EXAMPLE_MARKER.match(passage[sentence_index])
    claim_index = sentence_index - 1
    if not marker or claim_index < 0 or not is_quotable_statement(sentence_index, passage):
        return None
    claim = passage[claim_index]
    if not is_quotable_statement(claim_index, passage) or not is_self_contained(claim):
        return None
    example = capitalize_first(passage[sentence_index][marker.end() :])
    # The sentences after an example often give further examples.
    other_indexes = [index for index in section_indexes if not claim_index <= index <= sentence_index + 3]
    claim_vector, example_vector, *vectors = backends.generation.embed_texts(
        [claim, example, *(passage[index] for index in other_indexes)]
    )
    max_similarity = claim_vector @ example_vector - _CLAIM_SIMILARITY_MARGIN
    dissimilar_indexes = [
        index
        for index, vector in zip(other_indexes, vectors, strict=True)
        if claim_vector @ vector < max_similarity
    ]
    distractors = select_unrelated_sentences(claim, dissimilar_indexes, passage, backends)
    if not distractors:
        return None
    text = f"The text says: “{claim}” Which sentence best supports this?"
    return QuestionCandidate(text, example, sentence_index, _EVIDENCE_SCORE, Skill.EVIDENCE, distractors)


def build_main_idea_candidate(
    section_indexes: range, scope: str, passage: PassageIndex, backends: Backends
) -> QuestionCandidate | None:
    """Return a question on the topic sentence of `scope`, such as "the text", or None if none is detected."""
    if len(section_indexes) < _MIN_MAIN_IDEA_SENTENCES or is_narrative(section_indexes, passage):
        return None
    similarities = backends.generation.compute_centrality(passage, section_indexes)
    centrality = dict(zip(section_indexes, similarities, strict=True))
    ranked_indexes = sorted(section_indexes, key=lambda index: -centrality[index])
    lemma_counts = Counter(lemma for index in section_indexes for lemma in passage.lemmas[index])
    topic_lemma = max(lemma_counts, key=lemma_counts.__getitem__, default="")
    topic_indexes = [
        index
        for index in ranked_indexes[: _MAX_TOPIC_SENTENCE_RANK + 1]
        if index - section_indexes.start <= _MAX_TOPIC_SENTENCE_OFFSET
        and centrality[index] >= _TOPIC_CENTRALITY_THRESHOLD
        and topic_lemma in passage.lemmas[index]
        and _is_standalone_statement(index, passage)
    ]
    if not topic_indexes:
        return None
    topic_index = topic_indexes[0]
    # The first and last sentences may also state the main idea.
    inner_indexes = section_indexes[_MAX_TOPIC_SENTENCE_OFFSET + 1 : -1]
    details = [
        passage[index]
        for index in reversed(ranked_indexes)
        if index in inner_indexes
        and centrality[index] <= centrality[topic_index] - _DETAIL_CENTRALITY_MARGIN
        and _is_standalone_statement(index, passage)
    ]
    distractors = tuple(dict.fromkeys(details))[:SENTENCE_DISTRACTOR_COUNT]
    if len(distractors) < SENTENCE_DISTRACTOR_COUNT:
        return None
    text = f"Which sentence best gives the main idea of {scope}?"
    return QuestionCandidate(
        text, passage[topic_index], topic_index, centrality[topic_index], Skill.MAIN_IDEA, distractors
    )


def is_narrative(sentence_indexes: range, passage: PassageIndex) -> bool:
    """Return whether many of the sentences have a personal pronoun and a past verb, or direct speech."""
    personal_pronouns = GENDERED_PRONOUNS | NARRATOR_PRONOUNS
    narrative_count = sum(
        "said" in tokens or (not personal_pronouns.isdisjoint(tokens) and any(map(_is_past_form, tokens)))
        for tokens in (passage.tokens[index] for index in sentence_indexes)
    )
    return narrative_count >= _NARRATIVE_SENTENCE_THRESHOLD * len(sentence_indexes)


def _is_past_form(token: str) -> bool:
    return token in ("was", "were", "had") or is_past_verb(token)


def _is_standalone_statement(index: int, passage: PassageIndex) -> bool:
    return (
        is_quotable_statement(index, passage)
        and is_self_contained(passage[index])
        and DEICTIC_DETERMINERS.isdisjoint(passage.tokens[index])
    )
