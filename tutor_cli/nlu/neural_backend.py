"""The NLU backend that adds the embedder and the cross-encoder to the lexical features."""

from collections.abc import Sequence
from functools import lru_cache, partial

from tutor_cli.domain.lesson import Question
from tutor_cli.models.batching import Matrix
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.models.wordnet import Sense
from tutor_cli.nlu.choice_matcher import Choices, apply_choice_head, compute_semantic_similarities
from tutor_cli.nlu.classifier_heads import Vector
from tutor_cli.nlu.evidence_retrieval import (
    LOG_ODDS_COLUMN,
    EvidenceRanking,
    extract_evidence_features,
    rank_evidence_by_models,
)
from tutor_cli.nlu.explanation_scorer import (
    ExplanationScores,
    ExplanationTarget,
    add_cross_encoder_scores,
    apply_explanation_heads,
    compute_context_similarities,
)
from tutor_cli.nlu.grading.answer_grader import AnswerGrader
from tutor_cli.nlu.grading.neural_grader import NeuralGrader
from tutor_cli.nlu.intent_classifier import IntentContext, IntentScores, score_intents_by_models
from tutor_cli.nlu.key_suggestion import KeySuggestion, suggest_key
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.sense_ranker import compute_sense_similarities
from tutor_cli.nlu.teacher_overrides import score_exact_matches
from tutor_cli.nlu.word_sense import find_frequent_synonym
from tutor_cli.text.dictionary import Entry
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.word_occurrence import Occurrence

_MAX_CACHED_GRADERS = 128
_ANSWERING_LOG_ODDS_THRESHOLD = 0.5
_RELEVANCE_COSINE_THRESHOLD = 0.2


class NeuralNluBackend:
    """Implements `NluBackend` with `models`, each of which is loaded on first use."""

    def __init__(self, models: ModelRegistry) -> None:
        self._models = models
        self._get_grader = lru_cache(_MAX_CACHED_GRADERS)(partial(NeuralGrader, models=models))

    def prefetch_embeddings(self, texts: Sequence[str]) -> None:
        for text in texts:
            self._models.embedder.embed_cached(text)

    def vectorize_utterances(self, utterances: Sequence[str]) -> Matrix:
        return self._models.embedder.embed([normalize_text(utterance) for utterance in utterances])

    def create_grader(self, question: Question, passage: PassageIndex) -> AnswerGrader:
        return self._get_grader(question, passage)

    def score_intents(self, utterance: str, context: IntentContext, grader: AnswerGrader) -> IntentScores:
        embedding = self._models.embedder.embed_cached(utterance)
        label_log_probs = grader.predict_label_log_probs(utterance)
        return score_intents_by_models(utterance, context, embedding, label_log_probs)

    def score_example_similarities(self, utterance: str, examples: Sequence[str]) -> list[float]:
        exact_matches = score_exact_matches(utterance, examples)
        if not examples or any(exact_matches):
            return exact_matches
        cosines: list[float] = self._compute_cosines(utterance, examples).tolist()
        return cosines

    def rank_evidence(self, question: str, answer: str, passage: PassageIndex) -> EvidenceRanking:
        return rank_evidence_by_models(question, answer, passage, self._models)

    def suggest_key(self, question: Question, passage: PassageIndex) -> KeySuggestion | None:
        return suggest_key(question, passage, self._models)

    def find_answering_sentence(self, utterance: str, passage: PassageIndex) -> int | None:
        question = utterance.rstrip("?") + "?"
        candidates, feature_rows = extract_evidence_features(question, "", passage, self._models)
        log_odds = [row[LOG_ODDS_COLUMN] for row in feature_rows]
        best_log_odds, best_index = max(zip(log_odds, candidates, strict=True))
        return best_index if best_log_odds > _ANSWERING_LOG_ODDS_THRESHOLD else None

    def extract_semantic_choice_features(self, utterance: str, choices: Choices, context: str) -> Matrix:
        return compute_semantic_similarities(utterance, choices, context, self._models)

    def score_choices(self, features: Matrix) -> Vector:
        return apply_choice_head("choice", features)

    def is_relevant_idea(self, utterance: str, topic_texts: Sequence[str], passage: PassageIndex) -> bool:
        cosines = self._compute_cosines(normalize_text(utterance), topic_texts)
        return bool(cosines.max() >= _RELEVANCE_COSINE_THRESHOLD)

    def extract_semantic_explanation_features(self, utterance: str, target: ExplanationTarget) -> list[float]:
        return compute_context_similarities(utterance, target, self._models.embedder)

    def score_explanation_features(
        self, features: Vector, utterance: str, target: ExplanationTarget
    ) -> ExplanationScores:
        scores = apply_explanation_heads("quality", "strategies", features)
        label_log_probs = self._models.judge.predict_log_probs([target.build_input(utterance)])[0]
        return add_cross_encoder_scores(scores, label_log_probs)

    def extract_semantic_sense_features(self, occurrence: Occurrence, entries: Sequence[Entry]) -> Matrix:
        return compute_sense_similarities(occurrence, entries, self._models.embedder)

    def score_sense_similarities(self, sentence: str, senses: Sequence[Sense]) -> list[float]:
        glosses = [f"{sense.word}: {sense.meaning}. {sense.example}" for sense in senses]
        sentence_embedding, *gloss_embeddings = self._models.embedder.embed([sentence, *glosses])
        return [float(sentence_embedding @ embedding) for embedding in gloss_embeddings]

    def find_simpler_synonym(self, sense: Sense, definition: str) -> str | None:
        return find_frequent_synonym(sense, definition, self._models.embedder)

    def _compute_cosines(self, query: str, texts: Sequence[str]) -> Vector:
        """Return the cosine similarity of `query`, unmodified, to each of `texts`, normalized."""
        embedder = self._models.embedder
        embeddings = embedder.embed_many_cached([normalize_text(text) for text in texts])
        cosines: Vector = embeddings @ embedder.embed_cached(query)
        return cosines
