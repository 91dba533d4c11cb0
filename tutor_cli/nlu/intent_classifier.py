"""Intent classification: an answer, a concern, or one of the non-answer intents in `examples/`."""

import re
import zlib
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from tutor_cli.domain.enums import Act, Intent
from tutor_cli.models.batching import Matrix
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.nlu.classifier_heads import Vector, compute_softmax, load_head_weights, predict_probabilities
from tutor_cli.nlu.concern_classifier import predict_concern_probability
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, is_known_word, lemmatize
from tutor_cli.text.lexicon import AUXILIARIES, FIRST_PERSON, QUESTION_WORDS, SECOND_PERSON, THIRD_PERSON
from tutor_cli.text.question_detection import is_enquiry
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import get_content_tokens, is_number, tokenize

# The order of the keys is the class order of the trained heads, and must not change.
ACT_BY_INTENT: dict[Intent, Act] = {
    Intent.ANSWER: Act.ANSWER,
    Intent.CONCERN: Act.STATEMENT,
    Intent.ACKNOWLEDGEMENT: Act.ACKNOWLEDGEMENT,
    Intent.REQUEST_FEEDBACK: Act.REQUEST_FEEDBACK,
    Intent.DONT_KNOW: Act.STATEMENT,
    Intent.PROTEST: Act.STATEMENT,
    Intent.WAIT: Act.STATEMENT,
    Intent.COMMENT: Act.STATEMENT,
    Intent.FEELING: Act.STATEMENT,
    Intent.SMALL_TALK: Act.STATEMENT,
    Intent.HINT: Act.QUESTION,
    Intent.DEFINE_WORD: Act.QUESTION,
    Intent.ABOUT_TEXT: Act.QUESTION,
    Intent.ABOUT_TUTOR: Act.QUESTION,
    Intent.ABOUT_TASK: Act.QUESTION,
    Intent.OFF_TOPIC: Act.QUESTION,
    Intent.UNCLEAR: Act.CLARIFICATION,
    Intent.REPEAT: Act.CLARIFICATION,
    Intent.REQUEST_ANSWER: Act.OTHER,
    Intent.SKIP: Act.OTHER,
    Intent.GREETING: Act.OTHER,
    Intent.GOODBYE: Act.OTHER,
    Intent.RUDE: Act.OTHER,
    Intent.NOISE: Act.OTHER,
}
INTENTS = list(ACT_BY_INTENT)

# Indexes of the gate's three classes. In `INTENTS`, the non-answer intents start at `NON_ANSWER_INDEX`.
ANSWER_INDEX = 0
CONCERN_INDEX = 1
NON_ANSWER_INDEX = 2

# The trained heads depend on the following values, and on every string that is hashed.
HASHED_FEATURE_COUNT = 2**14
_PREFIX_CHARACTERS = 4
_MAX_LENGTH_FEATURE_TOKENS = 12
_LENGTH_BUCKET_TOKENS = 2
_MAX_OVERLAP_BUCKET = 3
_MAX_CONTENT_FEATURE_TOKENS = 3
_NEAREST_EXAMPLE_COUNT = 2
_GATE_EPSILON = 1e-4
_MIN_GATE_LOG_PROB = -9
_GATE_SIMILARITY_SCALE = 10
_WORDS_BY_TOKEN_CLASS = {
    "WH": QUESTION_WORDS,
    "AUX": AUXILIARIES,
    "ME": FIRST_PERSON,
    "YOU": SECOND_PERSON,
    "HE": THIRD_PERSON,
}
_RANDOM_KEYSTROKES_PATTERN = re.compile(
    r"""
    [b-df-hj-np-tv-xz]{5}  # five consecutive consonants
    | (.)(?:[a-z])?[;/]{2}  # two consecutive semicolons or slashes, not at the start
    """,
    re.VERBOSE,
)

_SCORE_EPSILON = 1e-6
_EXAMPLE_SIMILARITY_WEIGHT = 14
_ACKNOWLEDGEMENT_SIMILARITY_THRESHOLD = 0.6


@dataclass(frozen=True)
class IntentContext:
    """The question that an utterance responds to."""

    question: str
    key: str  # the accepted answers and the options, concatenated
    passage: PassageIndex

    def compute_overlap(self, utterance: str) -> tuple[float, float]:
        """Return the fractions of the content lemmas of `utterance` in the key, and in the whole lesson."""
        lemmas = get_content_lemmas(utterance)
        key_lemmas = set(get_content_lemmas(self.key))
        question_and_key_lemmas = key_lemmas | set(get_content_lemmas(self.question))
        key_count = sum(lemma in key_lemmas for lemma in lemmas)
        lesson_count = sum(
            lemma in question_and_key_lemmas or lemma in self.passage.lemma_set for lemma in lemmas
        )
        lemma_count = max(len(lemmas), 1)
        return key_count / lemma_count, lesson_count / lemma_count


@dataclass(frozen=True)
class IntentScores:
    """The classifier's output for one utterance."""

    gate_probabilities: Vector  # answer, concern and non-answer
    intent_scores: Vector  # unnormalized, in the order of `INTENTS`
    concern_probability: float
    resembles_acknowledgement: bool = False


@cache
def load_intent_examples() -> tuple[list[str], list[int]]:
    """Return the example utterances and, for each, the index of its intent in `INTENTS`."""
    examples_directory = Path(__file__).parent / "examples"
    utterances = []
    labels = []
    for intent_index, intent in enumerate(INTENTS):
        if intent == Intent.ANSWER:
            continue
        for line in (examples_directory / f"{intent}.txt").read_text(encoding="utf-8").splitlines():
            if line.strip():
                utterances.append(line)
                labels.append(intent_index)
    return utterances, labels


def extract_hashed_features(utterance: str, context: IntentContext) -> list[int]:
    """Return the hashed feature indexes of `utterance`: n-grams, token classes and overlap with `context`."""
    tokens = tokenize(utterance)
    content_tokens = get_content_tokens(utterance)
    token_classes = [_classify_token(token) for token in tokens]
    key_overlap, lesson_overlap = context.compute_overlap(utterance)
    content_count = min(len(content_tokens), _MAX_CONTENT_FEATURE_TOKENS)
    features = [
        *(lemmatize(token) for token in tokens),
        *map(" ".join, pairwise(["^", *tokens, "$"])),
        *map(" ".join, pairwise(["^", *token_classes, "$"])),
        *(f"#{token[:_PREFIX_CHARACTERS]}" for token in content_tokens if len(token) >= _PREFIX_CHARACTERS),
        *token_classes,
        f"length {min(len(tokens), _MAX_LENGTH_FEATURE_TOKENS) // _LENGTH_BUCKET_TOKENS}",
        f"key {round(key_overlap * _MAX_OVERLAP_BUCKET)} {key_overlap > 0}",
        f"lesson {round(lesson_overlap * _MAX_OVERLAP_BUCKET)} {content_count} {bool(len(context.passage))}",
        f"ends {utterance.endswith('?')}",
        f"coarse {contains_profanity(utterance)}",
        f"mashed {bool(_RANDOM_KEYSTROKES_PATTERN.search(utterance.lower()))}",
    ]
    return sorted({zlib.crc32(feature.encode()) % HASHED_FEATURE_COUNT for feature in features})


def _classify_token(token: str) -> str:
    """Return the name of the word class of `token`, for use in hashed features."""
    for token_class, words in _WORDS_BY_TOKEN_CLASS.items():
        if token in words:
            return token_class
    if is_number(token):
        return "NUMBER"
    return "WORD" if is_known_word(token) else "UNKNOWN"


def predict_from_features(feature_indexes: list[int]) -> Vector:
    """Return the probability of each intent, given the hashed `feature_indexes`."""
    tensors = load_head_weights()
    return compute_softmax(tensors["cues.weight"][feature_indexes].sum(axis=0) + tensors["cues.bias"])


def score_nearest_examples(embedding: Vector, example_embeddings: Matrix, labels: list[int]) -> Vector:
    """Return, for each intent, the mean cosine similarity of `embedding` to its nearest examples.

    `labels` has the intent index of each example. `Intent.ANSWER` has no examples, and scores 0.
    """
    cosines = example_embeddings @ embedding
    label_array = np.array(labels)
    similarities = np.zeros(len(INTENTS), np.float32)
    for intent_index in range(len(INTENTS)):
        if intent_index != ANSWER_INDEX:
            sorted_cosines = np.sort(cosines[label_array == intent_index])
            similarities[intent_index] = sorted_cosines[-_NEAREST_EXAMPLE_COUNT:].mean()
    return similarities


def _group_probabilities(intent_probabilities: Vector) -> Vector:
    """Return `intent_probabilities` summed into the gate's classes: answer, concern and non-answer."""
    return np.array(
        [
            intent_probabilities[ANSWER_INDEX],
            intent_probabilities[CONCERN_INDEX],
            intent_probabilities[NON_ANSWER_INDEX:].sum(),
        ]
    )


def build_gate_features(
    intent_probabilities: Vector, similarities: Vector, label_log_probs: Vector, overlap: tuple[float, float]
) -> list[float]:
    """Return the features of the gate head, which separates answers, concerns and non-answers.

    The arguments are the results of `predict_from_features`, `score_nearest_examples`, the cross-encoder
    and `IntentContext.compute_overlap`.
    """
    lexical_log_probs = np.log(_group_probabilities(intent_probabilities) + _GATE_EPSILON)
    answer_log_prob = np.logaddexp.reduce(label_log_probs[: GradeLabel.NON_ANSWER])
    cross_encoder_log_probs = np.maximum(
        [answer_log_prob, label_log_probs[GradeLabel.CONCERN], label_log_probs[GradeLabel.NON_ANSWER]],
        _MIN_GATE_LOG_PROB,
    )
    return [
        *lexical_log_probs,
        *cross_encoder_log_probs,
        _GATE_SIMILARITY_SCALE * similarities[CONCERN_INDEX],
        _GATE_SIMILARITY_SCALE * float(similarities[NON_ANSWER_INDEX:].max()),
        *overlap,
    ]


def score_intents_by_features(utterance: str, context: IntentContext) -> IntentScores:
    """Return the intent scores of `utterance` in `context` from its hashed features alone."""
    probabilities = predict_from_features(extract_hashed_features(utterance, context))
    return IntentScores(
        gate_probabilities=_group_probabilities(probabilities),
        intent_scores=np.log(probabilities + _SCORE_EPSILON),
        concern_probability=predict_concern_probability(utterance, probabilities[CONCERN_INDEX], None),
    )


def score_intents_by_models(
    utterance: str, context: IntentContext, embedding: Vector, label_log_probs: Vector
) -> IntentScores:
    """Return the intent scores of `utterance`, given its `embedding` and cross-encoder `label_log_probs`."""
    probabilities = predict_from_features(extract_hashed_features(utterance, context))
    _, labels = load_intent_examples()
    similarities = score_nearest_examples(embedding, load_head_weights()["examples"], labels)
    overlap = context.compute_overlap(utterance)
    gate_features = build_gate_features(probabilities, similarities, label_log_probs, overlap)
    acknowledgement_similarity = similarities[INTENTS.index(Intent.ACKNOWLEDGEMENT)]
    gate_probabilities = predict_probabilities("gate", gate_features)
    return IntentScores(
        gate_probabilities=gate_probabilities,
        concern_probability=predict_concern_probability(
            utterance, gate_probabilities[CONCERN_INDEX], embedding
        ),
        intent_scores=np.log(probabilities + _SCORE_EPSILON) + _EXAMPLE_SIMILARITY_WEIGHT * similarities,
        resembles_acknowledgement=bool(acknowledgement_similarity >= _ACKNOWLEDGEMENT_SIMILARITY_THRESHOLD),
    )


def select_intent(
    utterance: str, context: IntentContext, scores: IntentScores, concern_threshold: float
) -> Intent:
    """Return the intent of `utterance` from `scores`. A concern needs a probability of `concern_threshold`."""
    gate_probabilities = scores.gate_probabilities
    if scores.concern_probability >= concern_threshold:
        return Intent.CONCERN
    non_answer_intent = INTENTS[NON_ANSWER_INDEX + int(scores.intent_scores[NON_ANSWER_INDEX:].argmax())]
    is_acknowledgement = scores.resembles_acknowledgement and non_answer_intent == Intent.ACKNOWLEDGEMENT
    # Without an answer key the gate labels almost any utterance as an answer, even a question or "ok".
    if not context.key and (is_enquiry(utterance) or is_acknowledgement):
        return non_answer_intent
    if gate_probabilities[ANSWER_INDEX] >= gate_probabilities[NON_ANSWER_INDEX]:
        return Intent.ANSWER
    return non_answer_intent
