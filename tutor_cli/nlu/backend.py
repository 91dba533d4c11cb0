"""The interface between the NLU tasks and their lexical and neural implementations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # The task modules import `NluBackend` at run time.
    from tutor_cli.domain.lesson import Question
    from tutor_cli.models.batching import Matrix
    from tutor_cli.models.wordnet import Sense
    from tutor_cli.nlu.choice_matcher import Choices
    from tutor_cli.nlu.classifier_heads import Vector
    from tutor_cli.nlu.evidence_retrieval import EvidenceRanking
    from tutor_cli.nlu.explanation_scorer import ExplanationScores, ExplanationTarget
    from tutor_cli.nlu.grading.answer_grader import AnswerGrader
    from tutor_cli.nlu.intent_classifier import IntentContext, IntentScores
    from tutor_cli.nlu.key_suggestion import KeySuggestion
    from tutor_cli.nlu.passage_index import PassageIndex
    from tutor_cli.text.dictionary import Entry
    from tutor_cli.text.word_occurrence import Occurrence


class NluBackend(Protocol):
    """The NLU operations whose implementation depends on whether the models are installed."""

    def prefetch_embeddings(self, texts: Sequence[str]) -> None:
        """Add the embeddings of `texts` to the cache, if the backend has one."""

    def vectorize_utterances(self, utterances: Sequence[str]) -> Matrix:
        """Return a unit vector for each of `utterances`."""

    def create_grader(self, question: Question, passage: PassageIndex) -> AnswerGrader:
        """Return a grader for answers to `question` about `passage`."""

    def score_intents(self, utterance: str, context: IntentContext, grader: AnswerGrader) -> IntentScores:
        """Return the intent scores of `utterance`. `grader` is the grader of the pending question."""

    def score_example_similarities(self, utterance: str, examples: Sequence[str]) -> list[float]:
        """Return the similarity of `utterance` to each of `examples`; 1 is an exact match."""

    def rank_evidence(self, question: str, answer: str, passage: PassageIndex) -> EvidenceRanking:
        """Return the sentences of `passage` that may support `answer` to `question`, with probabilities."""

    def suggest_key(self, question: Question, passage: PassageIndex) -> KeySuggestion | None:
        """Return a confident prediction of the key of `question`, or None."""

    def find_answering_sentence(self, utterance: str, passage: PassageIndex) -> int | None:
        """Return the index of the sentence of `passage` that answers the question `utterance`, or None."""

    def extract_semantic_choice_features(self, utterance: str, choices: Choices, context: str) -> Matrix:
        """Return a row of model-based features for each of `choices`. The rows may have no columns."""

    def score_choices(self, features: Matrix) -> Vector:
        """Return the match probability of each row of `features`, from `extract_choice_features`."""

    def is_relevant_idea(self, utterance: str, topic_texts: Sequence[str], passage: PassageIndex) -> bool:
        """Return whether `utterance` is on the topic of a brainstorm that `topic_texts` describe."""

    def extract_semantic_explanation_features(self, utterance: str, target: ExplanationTarget) -> list[float]:
        """Return the model-based features of `utterance` as an explanation of `target`, possibly none."""

    def score_explanation_features(
        self, features: Vector, utterance: str, target: ExplanationTarget
    ) -> ExplanationScores:
        """Return the quality and strategy scores of `utterance`, whose feature vector is `features`."""

    def extract_semantic_sense_features(self, occurrence: Occurrence, entries: Sequence[Entry]) -> Matrix:
        """Return a row of model-based features for each of `entries`. The rows may have no columns."""

    def score_sense_similarities(self, sentence: str, senses: Sequence[Sense]) -> list[float]:
        """Return the similarity of each of `senses` to the context `sentence`."""

    def find_simpler_synonym(self, sense: Sense, definition: str) -> str | None:
        """Return a more frequent synonym of `sense` that `definition` does not contain, or None."""
