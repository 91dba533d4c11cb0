"""The NLU backend that uses lexical features only, and needs no installed models."""

from collections.abc import Sequence

import numpy as np

from tutor_cli.domain.lesson import Question
from tutor_cli.models.batching import Matrix
from tutor_cli.models.wordnet import Sense
from tutor_cli.nlu.choice_matcher import CHOICE_RECALL_COLUMN, Choices, apply_choice_head
from tutor_cli.nlu.classifier_heads import Vector
from tutor_cli.nlu.clustering import hash_character_trigrams
from tutor_cli.nlu.evidence_retrieval import EvidenceRanking, rank_evidence_by_bm25
from tutor_cli.nlu.explanation_scorer import ExplanationScores, ExplanationTarget, apply_explanation_heads
from tutor_cli.nlu.grading.answer_grader import AnswerGrader
from tutor_cli.nlu.grading.lexical_grader import LexicalGrader
from tutor_cli.nlu.intent_classifier import IntentContext, IntentScores, score_intents_by_features
from tutor_cli.nlu.key_suggestion import KeySuggestion
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.teacher_overrides import score_exact_matches
from tutor_cli.text.dictionary import Entry
from tutor_cli.text.lemmatization import get_content_lemmas
from tutor_cli.text.lexical_overlap import compute_recall
from tutor_cli.text.tokenization import get_content_tokens, tokenize
from tutor_cli.text.word_occurrence import Occurrence

_MIN_PRESUMED_RELEVANT_TOKENS = 3  # An idea with this many content tokens needs no overlap with the topic.


class LexicalNluBackend:
    """Implements `NluBackend` with token overlap, BM25 and the heads trained on lexical features."""

    def prefetch_embeddings(self, texts: Sequence[str]) -> None:
        """Do nothing: this backend has no embedding cache."""

    def vectorize_utterances(self, utterances: Sequence[str]) -> Matrix:
        return hash_character_trigrams(utterances)

    def create_grader(self, question: Question, passage: PassageIndex) -> AnswerGrader:
        return LexicalGrader(question, passage)

    def score_intents(self, utterance: str, context: IntentContext, grader: AnswerGrader) -> IntentScores:
        return score_intents_by_features(utterance, context)

    def score_example_similarities(self, utterance: str, examples: Sequence[str]) -> list[float]:
        return score_exact_matches(utterance, examples)

    def rank_evidence(self, question: str, answer: str, passage: PassageIndex) -> EvidenceRanking:
        return rank_evidence_by_bm25(question, answer, passage)

    def suggest_key(self, question: Question, passage: PassageIndex) -> KeySuggestion | None:
        """Return None: word overlap is too unreliable for a key."""
        return None

    def find_answering_sentence(self, utterance: str, passage: PassageIndex) -> int | None:
        best_index = int(passage.bm25.compute_scores(get_content_lemmas(utterance)).argmax())
        recall = compute_recall(get_content_tokens(utterance), passage.tokens[best_index])
        return best_index if recall == 1 else None

    def extract_semantic_choice_features(self, utterance: str, choices: Choices, context: str) -> Matrix:
        return np.zeros((len(choices), 0), np.float32)

    def score_choices(self, features: Matrix) -> Vector:
        probabilities = apply_choice_head("choice_by_words", features)
        # Character overlap alone is insufficient: a match must share a content token.
        probabilities[features[:, CHOICE_RECALL_COLUMN] <= 0] = 0
        return probabilities

    def is_relevant_idea(self, utterance: str, topic_texts: Sequence[str], passage: PassageIndex) -> bool:
        content_tokens = get_content_tokens(utterance)
        if len(content_tokens) >= _MIN_PRESUMED_RELEVANT_TOKENS:
            return True
        topic_vocabulary = {*tokenize(" ".join(topic_texts)), *passage.vocabulary}
        return compute_recall(content_tokens, topic_vocabulary) > 0

    def extract_semantic_explanation_features(self, utterance: str, target: ExplanationTarget) -> list[float]:
        return []

    def score_explanation_features(
        self, features: Vector, utterance: str, target: ExplanationTarget
    ) -> ExplanationScores:
        return apply_explanation_heads("quality_by_words", "strategies_by_words", features)

    def extract_semantic_sense_features(self, occurrence: Occurrence, entries: Sequence[Entry]) -> Matrix:
        return np.zeros((len(entries), 0), np.float32)

    def score_sense_similarities(self, sentence: str, senses: Sequence[Sense]) -> list[float]:
        return [0.0] * len(senses)

    def find_simpler_synonym(self, sense: Sense, definition: str) -> str | None:
        """Return None: word frequencies come from the embedder's vocabulary."""
        return None
