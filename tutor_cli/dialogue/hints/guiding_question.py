"""Generation of a guiding question: a question in the evidence's own words that has the same answer."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from tutor_cli.dialogue.hints.key_span import build_clause_cloze, find_key_span, matches_key
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import Question
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.reranking import is_grounded, is_well_formed
from tutor_cli.generation.validators import is_valid_guiding_question, parse_hint_question
from tutor_cli.models.generator import Prompt
from tutor_cli.models.prompts import build_cloze_prompt, build_hint_prompt, build_question_prompt
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.passage_index import PassageIndex

logger = logging.getLogger(__name__)

GUIDING_QUESTION_THRESHOLD = 0.6  # the minimum log odds from the cross-encoder
_MAX_ROUND_TRIPS = 2  # per generator task


class Rejection(StrEnum):
    """The stage at which generation stopped, in pipeline order."""

    INELIGIBLE = "ineligible question"
    UNCERTAIN_EVIDENCE = "no confident evidence sentence"
    NO_KEY_SPAN = "key not stated in the evidence"
    INVALID = "no valid hypothesis"
    LOW_SCORE = "below the threshold"
    ROUND_TRIP = "the reader's answer is not the key"


@dataclass(frozen=True)
class GuidingQuestion:
    """A generated question about one evidence sentence."""

    text: str
    sentence_index: int
    task: str  # the generator task that wrote `text`


def generate_guiding_question(
    question: Question, prompt_text: str, evidence: Evidence, passage: PassageIndex, backends: Backends
) -> GuidingQuestion | Rejection:
    """Return a guiding question for `question`, displayed as `prompt_text`, or the reason that there is none.

    Its answer contains the key, so a student who answers it correctly also answers `question`.
    """
    key = parse_answer_key(question)
    if not key.accepted or key.truth is not None or question.skill == "vocabulary":
        return Rejection.INELIGIBLE
    if evidence.kind != "sentences" or not evidence.is_confident:
        return Rejection.UNCERTAIN_EVIDENCE
    for sentence_index in evidence.sentences:
        if span := find_key_span(question, passage[sentence_index]):
            return _ask_about_span(question, prompt_text, span, sentence_index, passage, backends)
    return Rejection.NO_KEY_SPAN


def _ask_about_span(
    question: Question,
    prompt_text: str,
    span: str,
    sentence_index: int,
    passage: PassageIndex,
    backends: Backends,
) -> GuidingQuestion | Rejection:
    """Return the first question about `span` that passes validation, reranking and round-trip extraction."""
    sentence = passage[sentence_index]
    cloze_prompt = build_cloze_prompt(build_clause_cloze(sentence, span), span)
    ask_prompt = build_question_prompt(sentence, span, passage.get_previous_sentence(sentence_index))
    hint_prompt = build_hint_prompt(sentence, question.text, span)
    reader_context = " ".join(passage[index] for index in passage.get_window(sentence_index, 1, 1))
    validator = partial(
        is_valid_guiding_question,
        question=prompt_text,
        answers=parse_answer_key(question).accepted,
        sentence=sentence,
        context=ask_prompt.context,
    )
    rejections = {Rejection.INVALID}
    for prompt in (cloze_prompt, ask_prompt, hint_prompt):
        texts = list(dict.fromkeys(filter(validator, _iter_questions(prompt, backends))))
        if not texts:
            continue
        # The cross-encoder's "hint" task expects the location sentence, which `texts` do not have.
        scoring_prompt = ask_prompt if prompt is hint_prompt else prompt
        scores = backends.generation.score_hypotheses(scoring_prompt, texts)
        for log_odds, text in sorted(zip(scores, texts, strict=True), reverse=True)[:_MAX_ROUND_TRIPS]:
            logger.debug("A guiding question from task %r has log odds %.2f", prompt.task, log_odds)
            if log_odds < GUIDING_QUESTION_THRESHOLD:
                rejections.add(Rejection.LOW_SCORE)
            elif matches_key(backends.generation.extract_answer(text, reader_context), question):
                return GuidingQuestion(text, sentence_index, prompt.task)
            else:
                rejections.add(Rejection.ROUND_TRIP)
    return max(rejections, key=list(Rejection).index)


def _iter_questions(prompt: Prompt, backends: Backends) -> Iterator[str]:
    """Yield the well-formed, grounded question of each hypothesis for `prompt`."""
    for hypothesis in backends.generation.generate_hypotheses(prompt):
        text = hypothesis.text
        if prompt.task == "hint":
            text = parse_hint_question(text)
        if is_well_formed(text) and is_grounded(text, prompt.context):
            yield text
