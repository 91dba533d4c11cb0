"""Scoring of a self-explanation of one sentence: its quality and its reading strategies."""

import zlib
from dataclasses import dataclass
from itertools import pairwise
from math import log1p
from typing import Literal

import numpy as np
from rapidfuzz.distance import LCSseq

from tutor_cli.models.cross_encoder_inputs import CrossEncoderInput, ExplanationLabel, build_explanation_input
from tutor_cli.models.embedder import Embedder
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.classifier_heads import Vector, compute_logits, compute_softmax, predict_probabilities
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, lemmatize
from tutor_cli.text.lexical_overlap import compute_prefix_recall
from tutor_cli.text.lexicon import FUNCTION_WORDS, METADISCOURSE_WORDS
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.spelling_correction import correct_spelling
from tutor_cli.text.tokenization import get_content_tokens, tokenize

# The class order of the trained strategy heads.
STRATEGIES = ("monitoring", "paraphrase", "prediction", "elaboration", "bridging")
type Fault = Literal["short", "copied", "monitoring", "irrelevant", "empty", "unsupported"]

# Quality levels. The highest, 3, is for reasoning about the passage.
_INSUFFICIENT_QUALITY = 0
_PARAPHRASE_QUALITY = 1
_INFERENCE_QUALITY = 2

_MIN_EXPLANATION_TOKENS = 4
_MIN_CONTENT_TOKENS = 2
_COPY_THRESHOLD = 0.85
_NEAR_COPY_THRESHOLD = 0.7  # applies only to an explanation that is already insufficient
_SCORE_EPSILON = 1e-6
# An explanation is rejected from this probability of quality 0. `benchmarks.explanations` prints a sweep.
UNSOUND_PROBABILITY_THRESHOLD = 0.05

# The trained heads depend on the following values.
_MAX_CONTEXT_SENTENCES = 12
_MAX_COMPARED_CHARACTERS = 20_000
_HASHED_NGRAM_COUNT = 1024
_NGRAM_FEATURE_VALUE = 0.25
_COSINE_FEATURE_SCALE = 2
_PASSAGE_TOKEN_PLACEHOLDER = "*"


@dataclass(frozen=True)
class Assessment:
    """The quality of an explanation, from 0 to 3, and the strategies that it uses."""

    quality: int
    strategies: tuple[str, ...] = ()
    fault: Fault | None = None  # the reason for a quality of 0
    unsound_probability: float = 1.0  # the probability of quality 0; 1 if there is a fault


@dataclass(frozen=True)
class ExplanationScores:
    """The classifiers' output for one explanation."""

    quality_scores: Vector  # an unnormalized log-probability for each quality level
    strategy_logits: dict[str, float]


@dataclass(frozen=True)
class ExplanationTarget:
    """The sentence to be explained, with its context."""

    sentence: str
    previous_sentences: tuple[str, ...]  # the preceding sentences
    passage: PassageIndex
    title: str = ""

    @classmethod
    def from_passage(cls, sentence_index: int, passage: PassageIndex, title: str = "") -> ExplanationTarget:
        """Return the target for the sentence of `passage` at `sentence_index`."""
        context_indexes = passage.get_window(sentence_index, _MAX_CONTEXT_SENTENCES, -1)
        return cls(
            passage[sentence_index], tuple(passage[index] for index in context_indexes), passage, title
        )

    def correct_utterance(self, utterance: str) -> str:
        """Return `utterance` with its spelling corrected against the sentence and the passage."""
        return correct_spelling(utterance, set(tokenize(self.sentence)), self.passage.vocabulary)

    def build_input(self, utterance: str) -> CrossEncoderInput:
        """Return the cross-encoder input for `utterance` as an explanation of the sentence."""
        return build_explanation_input(" ".join(self.previous_sentences), self.sentence, utterance)


def score_explanation(
    utterance: str,
    target: ExplanationTarget,
    backend: NluBackend,
    unsound_threshold: float = UNSOUND_PROBABILITY_THRESHOLD,
) -> Assessment:
    """Return the assessment of `utterance` as an explanation of `target`.

    The quality is 0 if the probability of that level reaches `unsound_threshold`.
    """
    utterance = target.correct_utterance(utterance)
    token_count = len(tokenize(utterance))
    if not token_count:
        return Assessment(_INSUFFICIENT_QUALITY, fault="short")
    copied_fraction = _compute_copied_fraction(utterance, target)
    if copied_fraction >= _COPY_THRESHOLD and token_count >= _MIN_EXPLANATION_TOKENS:
        return Assessment(_INSUFFICIENT_QUALITY, fault="copied")

    features = extract_explanation_features(utterance, target, backend)
    scores = backend.score_explanation_features(features, utterance, target)
    quality = int(scores.quality_scores.argmax())
    is_short = (
        token_count < _MIN_EXPLANATION_TOKENS or len(get_content_tokens(utterance)) < _MIN_CONTENT_TOKENS
    )
    if not is_short and quality != _INSUFFICIENT_QUALITY:
        assessment = _check_content(quality, scores, utterance, target)
        if assessment.quality and assessment.unsound_probability >= unsound_threshold:
            return Assessment(_INSUFFICIENT_QUALITY, fault="unsupported")
        return assessment
    if scores.strategy_logits["monitoring"] > 0:
        return Assessment(_INSUFFICIENT_QUALITY, ("monitoring",), "monitoring")
    if is_short:
        return Assessment(_INSUFFICIENT_QUALITY, fault="short")
    if copied_fraction > _NEAR_COPY_THRESHOLD:
        return Assessment(_INSUFFICIENT_QUALITY, fault="copied")
    return Assessment(_INSUFFICIENT_QUALITY, fault="irrelevant")


def _check_content(
    quality: int, scores: ExplanationScores, utterance: str, target: ExplanationTarget
) -> Assessment:
    """Return an assessment with the predicted `quality`, lowered if `utterance` adds no content word."""
    sentence_lemmas = set(get_content_lemmas(target.sentence))
    metadiscourse_lemmas = set(map(lemmatize, METADISCOURSE_WORDS)) - sentence_lemmas
    lemmas = set(get_content_lemmas(utterance)) - metadiscourse_lemmas
    if lemmas <= sentence_lemmas:  # only connectives and metadiscourse are new
        if len(lemmas) < _MIN_CONTENT_TOKENS:
            return Assessment(_INSUFFICIENT_QUALITY, fault="empty")
        quality = _PARAPHRASE_QUALITY
    unsound_probability = float(compute_softmax(scores.quality_scores)[_INSUFFICIENT_QUALITY])
    strategies = _select_strategies(quality, scores.strategy_logits)
    return Assessment(quality, strategies, unsound_probability=unsound_probability)


def _select_strategies(quality: int, strategy_logits: dict[str, float]) -> tuple[str, ...]:
    """Return the strategies with positive `strategy_logits`, adjusted to be consistent with `quality`."""
    selected = {strategy for strategy, logit in strategy_logits.items() if logit > 0}
    if quality == _PARAPHRASE_QUALITY:
        selected = {"paraphrase"} | (selected & {"monitoring"})
    elif quality == _INFERENCE_QUALITY:
        selected.add(max(("bridging", "elaboration", "prediction"), key=lambda name: strategy_logits[name]))
    else:
        selected.add("bridging")
    return tuple(strategy for strategy in STRATEGIES if strategy in selected)


def apply_explanation_heads(quality_head: str, strategy_head: str, features: Vector) -> ExplanationScores:
    """Return the output of the heads named `quality_head` and `strategy_head` for `features`."""
    quality_scores = np.log(predict_probabilities(quality_head, features) + _SCORE_EPSILON)
    strategy_logits = dict(zip(STRATEGIES, compute_logits(strategy_head, features).tolist(), strict=True))
    return ExplanationScores(quality_scores, strategy_logits)


def add_cross_encoder_scores(scores: ExplanationScores, label_log_probs: Vector) -> ExplanationScores:
    """Return `scores` combined with `label_log_probs`, the log-probability of each `ExplanationLabel`."""
    bridging_log_prob = label_log_probs[ExplanationLabel.LINKS]
    elaboration_log_prob = label_log_probs[ExplanationLabel.ADDS]
    quality_log_probs = [
        label_log_probs[ExplanationLabel.NONE],
        label_log_probs[ExplanationLabel.RESTATES],
        np.logaddexp(bridging_log_prob, elaboration_log_prob),
        label_log_probs[ExplanationLabel.REASONS],
    ]
    quality_scores = scores.quality_scores + np.array(quality_log_probs, np.float32)
    strategy_logits = dict(scores.strategy_logits)
    if quality_scores.argmax() == _INFERENCE_QUALITY:
        strategy_logits["bridging"] += (bridging_log_prob - elaboration_log_prob) / 2
        strategy_logits["elaboration"] += (elaboration_log_prob - bridging_log_prob) / 2
    return ExplanationScores(quality_scores, strategy_logits)


def _compute_copied_fraction(utterance: str, target: ExplanationTarget) -> float:
    """Return the fraction of the tokens of `utterance` in its longest common subsequence with a source text."""
    tokens = tokenize(utterance)
    sources = [target.sentence, *target.previous_sentences]
    is_long = len(tokens) > 2 * len(tokenize(target.sentence))
    if is_long and len(target.passage.find_quoted_sentences(utterance)) > 1:
        sources.append(" ".join(target.passage.paragraphs)[:_MAX_COMPARED_CHARACTERS])
    return max(LCSseq.similarity(tokens, tokenize(source)) for source in sources) / len(tokens)


def count_benchmark_words(utterance: str, target: ExplanationTarget) -> list[int]:
    """Return iSTART's counts of the lemmas of `utterance` in the title, sentence, context, and none of them."""
    lemmas = set(get_content_lemmas(utterance))
    title_lemmas = set(get_content_lemmas(target.title))
    sentence_lemmas = set(get_content_lemmas(target.sentence))
    context_lemmas = set(get_content_lemmas(" ".join(target.previous_sentences)))
    return [
        len(lemmas & title_lemmas),
        len(lemmas & sentence_lemmas),
        len(lemmas & (context_lemmas - sentence_lemmas)),
        len(lemmas - title_lemmas - sentence_lemmas - context_lemmas),
    ]


def extract_explanation_features(utterance: str, target: ExplanationTarget, backend: NluBackend) -> Vector:
    """Return the features of `utterance` as an explanation of `target`, in the order of the trained heads."""
    tokens = tokenize(utterance)
    lemmas = set(get_content_lemmas(utterance))
    lemma_count = max(len(lemmas), 1)
    title_count, sentence_count, context_count, novel_count = count_benchmark_words(utterance, target)
    added_lemmas = lemmas - set(get_content_lemmas(target.sentence))
    linked_sentence_count = sum(
        not added_lemmas.isdisjoint(get_content_lemmas(sentence)) for sentence in target.previous_sentences
    )
    dense_features = [
        *map(log1p, (sentence_count, context_count, novel_count, len(tokens), linked_sentence_count)),
        sentence_count / lemma_count,
        max(context_count, title_count - sentence_count) / lemma_count,
        novel_count / lemma_count,
        compute_prefix_recall(get_content_tokens(target.sentence), tokens),
        _compute_copied_fraction(utterance, target),
        *backend.extract_semantic_explanation_features(utterance, target),
    ]
    return np.concatenate([np.array(dense_features, np.float32), _hash_ngrams(tokens, target.passage)])


def compute_context_similarities(
    utterance: str, target: ExplanationTarget, embedder: Embedder
) -> list[float]:
    """Return scaled cosines of `utterance`: with the sentence, and the top, mean and second with its context."""
    context_sentences = target.previous_sentences or (target.sentence,)
    embeddings = embedder.embed_many_cached([target.sentence, *context_sentences])
    sentence_cosine, *context_cosines = embeddings @ embedder.embed_cached(normalize_text(utterance))
    second_highest_cosine = min(sorted(context_cosines)[-2:])
    cosines = (sentence_cosine, max(context_cosines), np.mean(context_cosines), second_highest_cosine)
    return [_COSINE_FEATURE_SCALE * cosine for cosine in cosines]


def _hash_ngrams(tokens: tuple[str, ...], passage: PassageIndex) -> Vector:
    """Return the hashed unigram and bigram features of `tokens`.

    Content words of `passage` do not indicate a strategy, so they are replaced with one placeholder.
    """
    unigrams = [
        _PASSAGE_TOKEN_PLACEHOLDER
        if token not in FUNCTION_WORDS and lemmatize(token) in passage.lemma_set
        else token
        for token in tokens
    ]
    ngrams = [*unigrams, *map(" ".join, pairwise(unigrams))]
    features = np.zeros(_HASHED_NGRAM_COUNT, np.float32)
    features[[zlib.crc32(ngram.encode()) % _HASHED_NGRAM_COUNT for ngram in ngrams]] = _NGRAM_FEATURE_VALUE
    return features
