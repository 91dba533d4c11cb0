"""Retrieval of the passage sentences that support the answer to a question."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from rapidfuzz import fuzz

from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import GAP, Question
from tutor_cli.domain.selection import has_not_given_key, has_truth_options
from tutor_cli.models.batching import Matrix
from tutor_cli.models.cross_encoder_inputs import build_evidence_input, compute_log_odds
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.classifier_heads import Vector, compute_softmax, load_head_weights
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, lemmatize
from tutor_cli.text.lexical_overlap import compute_recall, get_discriminative_tokens, get_novel_tokens
from tutor_cli.text.tokenization import is_number, tokenize

type EvidenceKind = Literal["sentences", "counting", "whole", "background", "none"]

_TEXT_NOUN = r"(?:passage|text|story|article|letter|poem|advertisement|ad|report|material|news|notice|speech)"
_WHOLE_PASSAGE_PATTERN = re.compile(
    rf"""
    \b(?:title|headline|summary|summari[sz]es?|main[ ](?:idea|point|purpose|topic|message)|moral|theme|tone)\b
    | \b(?:mainly|mostly)[ ](?:about|talks?|tells?|discuss|written)
    | \b(?:not|never)[ ]mention
    # The purpose of the passage.
    | \bpurpose[ ]of[ ](?:the|this)[ ]{_TEXT_NOUN}
    | \b(?:write|wrote|writing)[ ](?:the|this)[ ]{_TEXT_NOUN}
    # Its topic, source or genre.
    | \b{_TEXT_NOUN}[ ](?:is[ ]|was[ ])?(?:most[ ])?(?:probably[ ])?
      (?:about$|comes?[ ]from|taken[ ]from|from[ ]a?$|written)
    | \b(?:read|find|see)[ ](?:the|this)[ ]{_TEXT_NOUN}(?:[ ]in)?$
    | \b(?:kind|type)[ ]of[ ]{_TEXT_NOUN}\b
    # The order of its events.
    | \b(?:right|correct)[ ]order\b
    """,
    re.VERBOSE,
)
_NEGATED_QUESTION_PATTERN = re.compile(
    r"""
    \b(?:not|never)[ ](?:true|right|correct|mention)
    | \bexcept\b
    | \bwhich\b.*[ ]is[ ](?:wrong|false|incorrect)\b
    """,
    re.VERBOSE,
)
_AGGREGATE_OPTION_PATTERN = re.compile(
    r"""
    (?:all|none)[ ]of[ ]the[ ]above
    | (?:both[ ])?[a-d](?:[ ][a-d])*[ ]and[ ][a-d]  # a list of option labels
    | we[ ]do[ ]not[ ]know
    """,
    re.VERBOSE,
)
_COUNTING_QUESTION_PATTERN = re.compile(r"\bhow (many|much|long|old)\b|___")

# Columns of the rows that `extract_evidence_features` returns.
LOG_ODDS_COLUMN = 0
_ANSWER_RECALL_COLUMN = 3

# Candidate selection.
_MAX_EMBEDDED_SENTENCES = 40
_MAX_RERANKED_SENTENCES = 8
_PREVIOUS_SENTENCE_WEIGHT = 0.5
_BM25_WEIGHT = 0.3
_ANSWER_COSINE_WEIGHT = 0.5
_BM25_EPSILON = 1e-6

# Ranking.
_BM25_LOGIT_SCALE = 4
_ANSWER_RECALL_THRESHOLD = 0.5
_MIN_INFORMATIVE_TOKENS = 2
_RESTATEMENT_PENALTY = 4
_SUPPORT_LOG_ODDS_THRESHOLD = -4
_CONFIDENT_LOG_ODDS_THRESHOLD = 1.5
_CONFIDENT_OVERLAP_LOG_ODDS_THRESHOLD = -1  # for a sentence that contains answer tokens

# Selection of the result.
_MAX_EVIDENCE_SENTENCES = 3
_SECOND_SENTENCE_PROBABILITY_THRESHOLD = 0.25
_ADDED_RECALL_THRESHOLD = 0.4
_QUOTATION_SIMILARITY_THRESHOLD = 85  # percent


@dataclass(frozen=True)
class Evidence:
    """The location of the support for an answer in the passage."""

    kind: EvidenceKind
    sentences: tuple[int, ...] = ()  # sentence indexes, in rank order
    is_confident: bool = False  # whether a hint may state that the answer is in these sentences


@dataclass(frozen=True)
class EvidenceRanking:
    """Candidate evidence sentences with their probabilities."""

    candidates: list[int]  # sentence indexes
    probabilities: Vector  # one for each candidate
    has_support: bool  # whether any candidate supports the answer
    is_confident: bool  # whether the most probable candidate is reliable


def find_evidence(question: Question, passage: PassageIndex, backend: NluBackend) -> Evidence:
    """Return the evidence in `passage` for `question`. The author's quotations take precedence."""
    if has_not_given_key(question):
        return Evidence("none")
    quoted_indexes = [
        index for quotation in question.evidence for index in locate_quotation(quotation, passage)
    ]
    if quoted_indexes:
        return Evidence("sentences", tuple(dict.fromkeys(quoted_indexes)), is_confident=True)
    key = parse_answer_key(question)
    if not key.accepted or not len(passage):
        return Evidence("none")
    if question.answer_mode != AnswerMode.ANY:
        return _find_option_list_evidence(question, passage, backend)
    if requires_whole_passage(question, key.display_text):
        return Evidence("whole")
    question_text = question.text.replace(GAP, "what")
    answer = key.accepted[0]
    ranking = backend.rank_evidence(question_text, answer, passage)
    if not ranking.has_support:
        return Evidence("background")
    answer_tokens = get_discriminative_tokens(answer, question_text)
    sentence_indexes = _select_sentences(ranking, {lemmatize(token) for token in answer_tokens}, passage)
    numbers = [token for token in answer_tokens if is_number(token)]
    is_number_stated = any(
        number in passage.tokens[index] for number in numbers for index in sentence_indexes
    )
    if numbers and not is_number_stated and _COUNTING_QUESTION_PATTERN.search(question.text.lower()):
        return Evidence("counting", sentence_indexes)
    return Evidence("sentences", sentence_indexes, ranking.is_confident)


def _find_option_list_evidence(question: Question, passage: PassageIndex, backend: NluBackend) -> Evidence:
    """Return the best sentence for each option in the key of `question`, whose mode is `ALL` or `ORDER`."""
    if question.answer_mode == AnswerMode.ORDER:  # no sentence shows an order, so none is confident
        rankings = [rank_evidence_by_bm25("", answer, passage) for answer in question.answers]
        indexes = [int(ranking.probabilities.argmax()) for ranking in rankings if ranking.has_support]
        return Evidence("sentences", tuple(dict.fromkeys(indexes))) if indexes else Evidence("whole")
    parts = [
        find_evidence(replace(question, answers=(answer,), answer_mode=AnswerMode.ANY), passage, backend)
        for answer in question.answers
    ]
    indexes = [index for part in parts for index in part.sentences[:1]]
    if not indexes:
        return parts[0]
    return Evidence("sentences", tuple(dict.fromkeys(indexes)), all(part.is_confident for part in parts))


def is_negated_question(question: Question) -> bool:
    """Return whether the correct option of `question` is the one that the passage does not support."""
    if len(question.options) <= 2 or has_truth_options(question) or question.answer_mode == AnswerMode.ORDER:
        return False
    return (
        bool(_NEGATED_QUESTION_PATTERN.search(" ".join(tokenize(question.text)))) or " NOT " in question.text
    )


def locate_quotation(quotation: str, passage: PassageIndex) -> list[int]:
    """Return the indexes of the sentences of `passage` that contain, are in, or nearly equal `quotation`."""
    quotation_text = " ".join(tokenize(quotation))
    sentence_texts = [" ".join(tokens) for tokens in passage.tokens]
    for index, text in enumerate(sentence_texts):
        if quotation_text and f" {quotation_text} " in f" {text} ":
            return [index]
    if quoted_indexes := passage.find_quoted_sentences(quotation):
        return quoted_indexes
    for index, text in enumerate(sentence_texts):
        if fuzz.ratio(text, quotation_text, score_cutoff=_QUOTATION_SIMILARITY_THRESHOLD):
            return [index]
    return []


def requires_whole_passage(question: Question, answer: str) -> bool:
    """Return whether `answer` to `question` depends on the whole passage instead of particular sentences."""
    return bool(
        question.skill == "main idea"
        or is_negated_question(question)
        or _WHOLE_PASSAGE_PATTERN.search(" ".join(tokenize(question.text)))
        or _AGGREGATE_OPTION_PATTERN.fullmatch(" ".join(tokenize(answer)))
    )


def _select_sentences(
    ranking: EvidenceRanking, answer_lemmas: set[str], passage: PassageIndex
) -> tuple[int, ...]:
    """Return the best sentence index of `ranking`, and those that add `answer_lemmas` or are also probable."""
    order = np.argsort(-ranking.probabilities, kind="stable")[:_MAX_EVIDENCE_SENTENCES]
    best_index, *other_indexes = [ranking.candidates[position] for position in order]
    missing_lemmas = answer_lemmas.difference(passage.lemmas[best_index])
    min_added_count = max(1, len(answer_lemmas) * _ADDED_RECALL_THRESHOLD)
    complementary_indexes = [
        index
        for index in other_indexes
        if len(missing_lemmas.intersection(passage.lemmas[index])) >= min_added_count
    ]
    if complementary_indexes:
        return (best_index, *complementary_indexes)
    if other_indexes and ranking.probabilities[order[1]] > _SECOND_SENTENCE_PROBABILITY_THRESHOLD:
        return (best_index, other_indexes[0])
    return (best_index,)


def rank_evidence_by_bm25(question: str, answer: str, passage: PassageIndex) -> EvidenceRanking:
    """Return all sentences of `passage`, with probabilities from their BM25 scores for `question` and `answer`."""
    scores = _compute_bm25_features(question, answer, passage).sum(axis=1)
    probabilities = compute_softmax(scores * _BM25_LOGIT_SCALE)
    best_tokens = passage.tokens[int(probabilities.argmax())]
    answer_recall = compute_recall(get_discriminative_tokens(answer, question), best_tokens)
    return EvidenceRanking(
        candidates=list(range(len(passage))),
        probabilities=probabilities,
        has_support=bool(scores.any()),
        is_confident=answer_recall >= _ANSWER_RECALL_THRESHOLD,
    )


def rank_evidence_by_models(
    question: str, answer: str, passage: PassageIndex, models: ModelRegistry
) -> EvidenceRanking:
    """Return the top sentences of `passage` for `question` and `answer`, scored by the evidence head."""
    candidates, feature_rows = extract_evidence_features(question, answer, passage, models)
    log_odds = [row[LOG_ODDS_COLUMN] for row in feature_rows]
    answer_recalls = [row[_ANSWER_RECALL_COLUMN] for row in feature_rows]
    # A sentence that only restates the question is no evidence: "John went to the shop" gives no reason.
    restatement_mask = [
        not recall and len(get_novel_tokens(passage[index], question)) < _MIN_INFORMATIVE_TOKENS
        for index, recall in zip(candidates, answer_recalls, strict=True)
    ]
    scores = np.array(feature_rows, np.float32) @ load_head_weights()["evidence.weight"]
    probabilities = compute_softmax(scores - _RESTATEMENT_PENALTY * np.array(restatement_mask, np.float32))
    best_position = int(probabilities.argmax())
    has_overlap = answer_recalls[best_position] > 0
    confidence_threshold = (
        _CONFIDENT_OVERLAP_LOG_ODDS_THRESHOLD if has_overlap else _CONFIDENT_LOG_ODDS_THRESHOLD
    )
    return EvidenceRanking(
        candidates=candidates,
        probabilities=probabilities,
        has_support=bool(
            max(log_odds) > _SUPPORT_LOG_ODDS_THRESHOLD or max(answer_recalls) > _ANSWER_RECALL_THRESHOLD
        ),
        is_confident=bool(log_odds[best_position] > confidence_threshold),
    )


def _compute_bm25_features(question: str, answer: str, passage: PassageIndex) -> Matrix:
    """Return two max-normalized BM25 scores for each sentence: for `question` with `answer`, and for `answer`."""
    queries = (
        get_content_lemmas(f"{question} {answer}"),
        [lemmatize(token) for token in get_discriminative_tokens(answer, question)],
    )
    scores = np.stack([passage.bm25.compute_scores(query) for query in queries], axis=1).astype(np.float32)
    normalized_scores: Matrix = scores / np.maximum(scores.max(axis=0), _BM25_EPSILON)
    return normalized_scores


def extract_evidence_features(
    question: str, answer: str, passage: PassageIndex, models: ModelRegistry
) -> tuple[list[int], list[list[float]]]:
    """Return the indexes of the top sentences by BM25 and embedding, and the evidence head's features for each.

    If `answer` is empty, the features measure whether a sentence gives any answer to `question`.
    """
    bm25_features = _compute_bm25_features(question, answer, passage)
    bm25_scores = bm25_features.sum(axis=1)
    # A sentence that starts with a pronoun depends on the previous one, so it inherits part of that score.
    context_scores = bm25_scores + _PREVIOUS_SENTENCE_WEIGHT * np.concatenate([[0], bm25_scores[:-1]])
    embedded_indexes = sorted(np.argsort(-context_scores, kind="stable")[:_MAX_EMBEDDED_SENTENCES].tolist())
    query_embeddings = models.embedder.embed([f"{question} {answer}", answer or question, question])
    cosines = passage.embed_sentences(embedded_indexes, models.embedder) @ query_embeddings.T
    retrieval_scores = (
        _BM25_WEIGHT * context_scores[embedded_indexes]
        + cosines[:, 0]
        + _ANSWER_COSINE_WEIGHT * cosines[:, 1]
    )
    top_positions = np.argsort(-retrieval_scores, kind="stable")[:_MAX_RERANKED_SENTENCES]
    candidates = [embedded_indexes[position] for position in top_positions]
    inputs = [
        build_evidence_input(question, answer, passage[index], passage.get_previous_sentence(index))
        for index in candidates
    ]
    log_probs = models.judge.predict_log_probs(inputs)
    log_odds = compute_log_odds(log_probs)
    answer_tokens = get_discriminative_tokens(answer, question)
    feature_rows = [
        [
            sentence_log_odds,
            *bm25_features[index],
            compute_recall(answer_tokens, passage.tokens[index]),
            *cosines[position],
            context_scores[index] - bm25_scores[index],
        ]
        for index, position, sentence_log_odds in zip(candidates, top_positions, log_odds, strict=True)
    ]
    return candidates, feature_rows
