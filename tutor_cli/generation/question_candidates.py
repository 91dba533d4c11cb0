"""Generation and scoring of direct and cloze question candidates for one sentence."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from tutor_cli.domain.lesson import GAP
from tutor_cli.generation.answer_spans import rank_cloze_words, select_answer_spans
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.reranking import rerank_hypotheses
from tutor_cli.generation.validators import is_valid_question
from tutor_cli.models.prompts import build_question_prompt
from tutor_cli.nlu.answer_leakage import contains_answer
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexical_overlap import compute_recall
from tutor_cli.text.lexicon import ANAPHORIC_SENTENCE_OPENERS
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import get_content_tokens, tokenize

APPROVAL_THRESHOLD = 0.6  # acceptance probability of a question

_CONTEXT_SENTENCES_BEFORE = 4
_CONTEXT_SENTENCES_AFTER = 3
_MAX_CONTEXT_CHARACTERS = 1400
_MAX_SPANS_PER_SENTENCE = 2
_MAX_HYPOTHESES_PER_SPAN = 2
_AGREEMENT_THRESHOLD = 0.5  # token overlap of the intended answer and the extracted answer

_BASE_SCORE = 0.8
_AGREEMENT_WEIGHT = 0.1
_EXTRACTION_PROBABILITY_WEIGHT = 0.1
_SPAN_LOG_PROBABILITY_WEIGHT = 0.02

_MAX_CLOZE_ANSWER_WORDS = 3
_MIN_CLOZE_CONTENT_TOKENS = 2
_ANAPHORA_PENALTY = 0.15
_DIALOGUE_PENALTY = 0.15
_HEURISTIC_SPAN_PENALTY = 0.1
_OPTIMAL_CLOZE_TOKENS = 16
_LENGTH_PENALTY_DIVISOR = 150
_LEADING_FUNCTION_WORDS = re.compile(r"^(?:(?:in|on|at|to|from|for|with|by) )?(?:(?:a|an|the) )?")
_INTERJECTION_GAP = re.compile(rf"\W*{GAP},")  # replaces a word such as the "Yes" of "Yes, ..."
_DIALOGUE_PUNCTUATION = re.compile('["“”?]')


class Skill(StrEnum):
    """The reading skill that a generated question tests. The values are stored in `Question.skill`."""

    LITERAL = "literal"
    CAUSE = "cause"
    INFERENCE = "inference"
    REFERENCE = "reference"
    SEQUENCE = "sequence"
    EVIDENCE = "evidence"
    VOCABULARY = "vocabulary"
    LANGUAGE = "language"
    MAIN_IDEA = "main idea"
    OPINION = "opinion"


@dataclass(frozen=True)
class QuestionCandidate:
    """A generated question and its answer, before selection."""

    text: str
    answer: str  # empty for an unmarked question
    sentence: int  # index of the source sentence in the passage
    score: float  # from 0 to 1
    skill: Skill = Skill.LITERAL
    distractors: tuple[str, ...] = ()  # the wrong options, if it is a choice question
    supporting_sentences: tuple[int, ...] = ()  # indexes of the evidence other than `sentence`


def generate_candidates(
    sentence_index: int, passage: PassageIndex, backends: Backends
) -> list[QuestionCandidate]:
    """Return the direct questions on a sentence that pass reranking and round-trip answer extraction."""
    sentence = passage[sentence_index]
    context = get_reader_context(sentence_index, passage)
    candidates = []
    for span_log_probability, answer in select_answer_spans(sentence, backends)[:_MAX_SPANS_PER_SENTENCE]:
        prompt = build_question_prompt(sentence, answer, passage.get_previous_sentence(sentence_index))
        validator = partial(is_valid_question, answer=answer, context=prompt.context)
        for probability, text in rerank_hypotheses(prompt, validator, backends)[:_MAX_HYPOTHESES_PER_SPAN]:
            if probability < APPROVAL_THRESHOLD:
                break
            extracted, extraction_probability = backends.generation.extract_scored_answer(text, context)
            agreement = compute_mutual_recall(answer, extracted)
            if agreement >= _AGREEMENT_THRESHOLD:
                score = _score_question(probability, agreement, extraction_probability, span_log_probability)
                skill = Skill.CAUSE if text.startswith("Why ") else Skill.LITERAL
                candidates.append(QuestionCandidate(text, answer, sentence_index, score, skill))
                break
    return candidates


def get_reader_context(sentence_index: int, passage: PassageIndex) -> str:
    """Return the text around `sentence_index` in which the extractive QA model must find a question's key."""
    window = passage.get_window(sentence_index, _CONTEXT_SENTENCES_BEFORE, _CONTEXT_SENTENCES_AFTER)
    return " ".join(passage[index] for index in window)[-_MAX_CONTEXT_CHARACTERS:]


def compute_mutual_recall(first_text: str, second_text: str) -> float:
    """Return the lower of the recalls of each text's content tokens in the other text."""
    first_tokens = get_content_tokens(first_text)
    second_tokens = get_content_tokens(second_text)
    return min(compute_recall(first_tokens, second_tokens), compute_recall(second_tokens, first_tokens))


def _score_question(
    probability: float, agreement: float, extraction_probability: float, span_log_probability: float
) -> float:
    answerability = (
        _BASE_SCORE + _AGREEMENT_WEIGHT * agreement + _EXTRACTION_PROBABILITY_WEIGHT * extraction_probability
    )
    return probability * answerability + _SPAN_LOG_PROBABILITY_WEIGHT * span_log_probability


def build_cloze_candidate(
    sentence_index: int, passage: PassageIndex, backends: Backends
) -> QuestionCandidate | None:
    """Return the sentence with its best answer span replaced by a gap, or None if no span is valid."""
    sentence = passage[sentence_index]
    generated_spans = [
        _LEADING_FUNCTION_WORDS.sub("", span)
        for _, span in select_answer_spans(sentence, backends)
        if len(span.split()) <= _MAX_CLOZE_ANSWER_WORDS
    ]
    for answer in [*generated_spans[:1], *rank_cloze_words(sentence)]:
        cloze, gap_count = re.subn(rf"(?<!\w){re.escape(answer)}(?!\w)", GAP, sentence)
        if gap_count == 1 and _is_valid_cloze(cloze, answer):
            score = _score_cloze(sentence, is_generated_span=answer in generated_spans)
            return QuestionCandidate(cloze, answer, sentence_index, score)
    return None


def _is_valid_cloze(cloze: str, answer: str) -> bool:
    return (
        not _INTERJECTION_GAP.match(cloze)
        and len(get_content_tokens(cloze)) >= _MIN_CLOZE_CONTENT_TOKENS
        and not contains_profanity(answer)
        and not contains_answer(cloze, [answer], "")
    )


def _score_cloze(sentence: str, *, is_generated_span: bool) -> float:
    tokens = tokenize(sentence)
    score = _BASE_SCORE
    if tokens[0] in ANAPHORIC_SENTENCE_OPENERS:
        score -= _ANAPHORA_PENALTY
    if _DIALOGUE_PUNCTUATION.search(sentence):
        score -= _DIALOGUE_PENALTY
    if not is_generated_span:
        score -= _HEURISTIC_SPAN_PENALTY
    return score - abs(len(tokens) - _OPTIMAL_CLOZE_TOKENS) / _LENGTH_PENALTY_DIVISOR
