"""The NLU pipeline for one utterance: concern detection, intent classification and grading.

Both the dialogue manager and `tutor mark` call `parse_utterance`.
"""

import logging
import re
from dataclasses import dataclass, replace

from tutor_cli.domain.enums import Act, Diagnosis, Intent, Verdict
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.concern_detector import UTTERANCE_CONCERN_THRESHOLD, detect_concern
from tutor_cli.nlu.definition_request_parser import (
    find_requested_term,
    is_clarification_request,
    is_definition_request,
)
from tutor_cli.nlu.grading.answer_grader import AnswerGrader
from tutor_cli.nlu.grading.grade import Grade
from tutor_cli.nlu.grading.selection_grader import find_selection, grade_selection, parse_selection
from tutor_cli.nlu.intent_classifier import ACT_BY_INTENT, IntentContext, select_intent
from tutor_cli.nlu.option_parser import find_embedded_label, parse_option_labels, split_option_label
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.teacher_overrides import TeacherOverrides
from tutor_cli.nlu.utterance_form import (
    is_opinion,
    is_protest,
    is_question_to_tutor,
    remove_protest_phrases,
    select_question_intent,
)
from tutor_cli.text.lexical_overlap import compute_recall, get_discriminative_tokens
from tutor_cli.text.lexicon import NEGATIONS, SECOND_PERSON
from tutor_cli.text.sanitization import sanitize_line
from tutor_cli.text.tokenization import get_content_tokens, tokenize

logger = logging.getLogger(__name__)

MAX_UTTERANCE_CHARACTERS = 2000

_MIN_PASTED_LENGTH_RATIO = 1.5  # relative to the token count of the longest accepted answer
_MIN_PASTED_SENTENCES = 3
_OPTION_MENTION_RECALL_THRESHOLD = 0.6
_MIN_ENUMERATED_OPTIONS = 3
_MAX_GUESS_CONTENT_TOKENS = 4

_SELF_CORRECTION_PATTERN = re.compile(
    r"""
    ^\S.*  # the retracted text
    \b(?:no[ ]wait|wait[ ]no|i[ ]meant?|no[ ]actually|actually[ ]no|scratch[ ]that)\b
    \W*(?=\w)  # a replacement must follow
    """,
    re.VERBOSE,
)
# The text after the label in "b is wrong" or "c can't be".
_OPTION_REJECTION_PATTERN = re.compile(
    r"""
    (?:is|was|seems|looks|can)
    (?:[ ]\w+)?  # an optional adverb
    (?:[ ]wrong|n.?t\b.*|[ ]not\b.*|[ ]false)
    \W*
    """,
    re.VERBOSE,
)
_TRAILING_HEDGE_PATTERN = re.compile(r" or (?:so|something|somethin|smth|whatever|what|not)\b.*")
# An option's letter and then a remark, which would otherwise decide the intent.
_LEADING_LABEL_PATTERN = re.compile(r"[a-h](?:,? but |[.)] | lol\b)", re.IGNORECASE)
_POLAR_QUESTION_PATTERN = re.compile(r"(?:did|does|do|can|could|will|would) .*\?")
_GUESS_SEPARATOR_PATTERN = re.compile(r",? or (?:maybe )?")

# With these intents, an option's letter among other words still selects that option.
_OPTION_REMARK_INTENTS = frozenset(Intent) - {
    Intent.ABOUT_TEXT,
    Intent.DEFINE_WORD,
    Intent.HINT,
    Intent.UNCLEAR,
    Intent.REQUEST_ANSWER,
    Intent.NOISE,
}
# With these intents, a final "i dont understand" makes the utterance a request for clarification.
_REMARK_INTENTS = frozenset({Intent.SMALL_TALK, Intent.COMMENT, Intent.OFF_TOPIC, Intent.NOISE})
# Intents that rules assign. They are not classes of the intent classifier, and their act is `Act.OTHER`.
_RULE_BASED_INTENTS = frozenset(
    {Intent.BLANK, Intent.PASTED, Intent.ECHO, Intent.MULTIPLE_ANSWERS, Intent.UNKNOWN_COMMAND, Intent.QUIT}
)


@dataclass(frozen=True)
class NluResult:
    """The intent of an utterance and, for an answer, its grade."""

    intent: Intent
    grade: Grade | None = None  # None unless the utterance answers a question that has an answer key
    option: str | None = None  # the text of the option that the utterance selects by its label

    @property
    def act(self) -> Act:
        if self.intent == Intent.JUSTIFICATION:
            return Act.ANSWER
        if self.intent == Intent.SIMPLIFY:
            return Act.CLARIFICATION
        return Act.OTHER if self.intent in _RULE_BASED_INTENTS else ACT_BY_INTENT[self.intent]

    @property
    def verdict(self) -> Verdict | None:
        return self.grade.verdict if self.grade else None

    @property
    def diagnosis(self) -> Diagnosis | None:
        return self.grade.diagnosis if self.grade else None

    @property
    def is_concern(self) -> bool:
        return self.intent == Intent.CONCERN


def parse_utterance(
    raw_utterance: str,
    question: Question,
    passage: PassageIndex,
    backend: NluBackend,
    partial_answer: str = "",
    overrides: TeacherOverrides | None = None,
) -> NluResult:
    """Return the intent and grade of `raw_utterance` as a response to `question`.

    `partial_answer` is the text of the student's previous partially correct answers.
    `overrides` holds the teacher's overrides, which apply to every result except a concern.
    """
    overrides = overrides or TeacherOverrides()
    grader = create_grader(question, passage, backend, overrides)
    result = _classify_and_grade(raw_utterance, grader, backend, partial_answer, overrides)
    option = _find_selected_option(raw_utterance, question) if result.grade else None
    if not result.is_concern and (ruling := overrides.get_ruling(question, option or raw_utterance)):
        result = _apply_ruling(result, ruling, partial_answer)
    if result.grade and result.verdict != Verdict.CORRECT and not is_selection_question(question):
        utterance = grader.correct_utterance(sanitize_line(raw_utterance[:MAX_UTTERANCE_CHARACTERS]))
        result = replace(result, grade=grader.explain_grade(_remove_retracted_text(utterance), result.grade))
    logger.debug("Parsed an utterance: intent=%s, verdict=%s", result.intent, result.verdict)
    return replace(result, option=option)


def create_grader(
    question: Question, passage: PassageIndex, backend: NluBackend, overrides: TeacherOverrides
) -> AnswerGrader:
    """Return the grader for `question`, with the teacher's marks added to its examples."""
    examples = (*question.examples, *overrides.get_examples(question))
    return backend.create_grader(replace(question, examples=examples), passage)


def _parse_question_labels(utterance: str, question: Question) -> list[int]:
    """Return the indexes of the options of `question` whose labels `utterance` consists of."""
    return parse_option_labels(utterance, question.options) if question.options else []


def _find_selected_option(utterance: str, question: Question) -> str | None:
    """Return the text of the option that `utterance` selects by label, or None unless there is exactly one."""
    option_indexes = _parse_question_labels(utterance, question)
    return question.options[option_indexes[0]] if len(option_indexes) == 1 else None


def _apply_ruling(result: NluResult, ruling: Verdict, partial_answer: str) -> NluResult:
    """Return `result` with the verdict `ruling`, unless a partial ruling completes `partial_answer`."""
    if partial_answer and ruling == Verdict.PARTIAL and result.verdict == Verdict.CORRECT:
        return result
    grade = result.grade if result.grade and result.verdict == ruling else Grade(ruling)
    return NluResult(Intent.ANSWER, grade)


def _classify_and_grade(
    raw_utterance: str,
    grader: AnswerGrader,
    backend: NluBackend,
    partial_answer: str,
    overrides: TeacherOverrides,
) -> NluResult:
    """Return the result for `raw_utterance` before the rulings in `overrides` are applied."""
    is_too_long = len(raw_utterance) > MAX_UTTERANCE_CHARACTERS
    sanitized = sanitize_line(raw_utterance[:MAX_UTTERANCE_CHARACTERS])
    if not sanitized:
        return NluResult(Intent.BLANK)

    question = grader.question
    passage = grader.passage
    key_text = " ".join([*grader.key.accepted, *question.options])
    utterance = grader.correct_utterance(sanitized)
    final_answer = _remove_retracted_text(utterance)
    is_selection = bool(grader.key.accepted) and is_selection_question(question)
    if is_selection:
        if not is_too_long and (
            indexes := parse_selection(_remove_retracted_text(sanitized.lower()), question)
        ):
            return NluResult(Intent.ANSWER, grade_selection(indexes, question, partial_answer))
    elif grader.key.accepted and not is_too_long:
        exact_result = _match_exact_answer(sanitized, final_answer, grader)
        if exact_result:
            return exact_result

    context = IntentContext(question.text, key_text, passage)

    def classify_intent(text: str, concern_threshold: float) -> Intent:
        scores = backend.score_intents(text, context, grader)
        return select_intent(text, context, scores, concern_threshold)

    intent = classify_intent(utterance, UTTERANCE_CONCERN_THRESHOLD)
    if detect_concern(utterance, intent, passage, classify_intent):
        return NluResult(Intent.CONCERN)
    if intent == Intent.ANSWER and is_question_to_tutor(utterance) and not passage.contains_span(utterance):
        intent = select_question_intent(backend.score_intents(utterance, context, grader))
    elif intent == Intent.RUDE and _uses_lesson_words(utterance, context):
        intent = Intent.ANSWER
    elif intent == Intent.ABOUT_TEXT and is_opinion(utterance):
        intent = Intent.COMMENT
    if intent in _REMARK_INTENTS and is_clarification_request(sanitized):
        intent = Intent.UNCLEAR
    intent = overrides.override_intent(utterance, intent, backend)
    if is_too_long or _is_pasted_passage(utterance, grader):
        return NluResult(Intent.PASTED)
    if grader.is_question_echo(utterance):
        return NluResult(Intent.ECHO)
    if find_requested_term(sanitized):  # so that the passage is joined only for a possible request
        lesson_texts = [question.text_with_options, *(sentence.text for sentence in passage.sentences)]
        if is_definition_request(sanitized, " ".join(lesson_texts)):
            return NluResult(Intent.DEFINE_WORD)
    if is_selection:
        return _grade_free_selection(sanitized, final_answer, intent, grader, partial_answer)
    if (
        grader.key.accepted
        and _LEADING_LABEL_PATTERN.match(sanitized)
        and (grade := _grade_labelled_answer(sanitized, grader))
    ):
        return NluResult(Intent.ANSWER, grade)
    if grader.key.accepted and (intent == Intent.PROTEST or is_protest(utterance)):
        return _grade_protest(utterance, grader)
    if (
        intent in _OPTION_REMARK_INTENTS
        and (label := find_embedded_label(sanitized, question, passage)) is not None
    ):
        return NluResult(Intent.ANSWER, grader.grade_option(label))
    # A quotation of the passage is an answer, whatever intent was predicted for it.
    if intent not in (Intent.ANSWER, Intent.CONCERN) and not passage.is_quotation(utterance):
        return NluResult(intent)
    if not grader.key.accepted:
        return NluResult(Intent.ANSWER)
    if grade := _grade_labelled_answer(_remove_retracted_text(sanitized), grader):
        return NluResult(Intent.ANSWER, grade)
    if _enumerates_options(final_answer, grader) or _has_multiple_guesses(final_answer, grader):
        return NluResult(Intent.MULTIPLE_ANSWERS)
    grade = _grade_cumulative_answer(final_answer, partial_answer, grader)
    if grade.verdict != Verdict.CORRECT and _POLAR_QUESTION_PATTERN.fullmatch(final_answer):
        return NluResult(Intent.ABOUT_TEXT)
    return NluResult(Intent.ANSWER, grade)


def _grade_free_selection(
    sanitized: str, final_answer: str, intent: Intent, grader: AnswerGrader, partial_answer: str
) -> NluResult:
    """Return the result for a response to a selection question that is more than a list of options."""
    question = grader.question
    indexes = find_selection(_remove_retracted_text(sanitized.lower()), question) or find_selection(
        final_answer, question
    )
    grade = grade_selection(indexes, question, partial_answer)
    if example := grader.examples.get(" ".join(tokenize(final_answer))):
        return NluResult(Intent.ANSWER, Grade(example.verdict))
    if is_protest(final_answer) and grade.verdict != Verdict.CORRECT:
        return NluResult(Intent.PROTEST)
    is_selection = (
        bool(indexes) and intent in _OPTION_REMARK_INTENTS and not is_question_to_tutor(final_answer)
    )
    return NluResult(Intent.ANSWER, grade) if is_selection or intent == Intent.ANSWER else NluResult(intent)


def _uses_lesson_words(utterance: str, context: IntentContext) -> bool:
    """Return whether every content word of `utterance` is the lesson's own, and so is no insult."""
    _, lesson_overlap = context.compute_overlap(utterance)
    return lesson_overlap == 1 and SECOND_PERSON.isdisjoint(tokenize(utterance))


def _grade_protest(utterance: str, grader: AnswerGrader) -> NluResult:
    """Return a correct answer if the protest contains one. Otherwise it is not an attempt."""
    sentences = [sentence for sentence in re.split(r"[.!?]+ ", utterance) if not is_protest(sentence)]
    is_denial = not NEGATIONS.isdisjoint(tokenize(utterance))  # "i did not say X" does not offer X
    reason = " ".join(sentences) or ("" if is_denial else remove_protest_phrases(utterance))
    if get_content_tokens(reason) and not is_question_to_tutor(reason):
        grade = grader.grade_answer(reason)
        if grade.verdict == Verdict.CORRECT:
            return NluResult(Intent.ANSWER, grade)
    return NluResult(Intent.PROTEST)


def _remove_retracted_text(utterance: str) -> str:
    """Return the part of `utterance` after its last self-correction marker, such as "no wait"."""
    return _SELF_CORRECTION_PATTERN.sub("", utterance)


def _match_exact_answer(sanitized: str, final_answer: str, grader: AnswerGrader) -> NluResult | None:
    """Return the result for an option label or an exact answer, or None for any other utterance.

    Labels are parsed from `sanitized`, the utterance before spelling correction.
    """
    option_indexes = _parse_question_labels(_remove_retracted_text(sanitized.lower()), grader.question)
    tokens = tokenize(sanitized)
    is_single_letter = len(tokens) == 1 and len(tokens[0]) == 1 and tokens[0].isalpha()
    is_letter_label = bool(option_indexes) and is_single_letter
    if not is_letter_label and (grade := grader.grade_exact_match(final_answer)):
        return NluResult(Intent.ANSWER, grade)
    if len(option_indexes) == 1:
        return NluResult(Intent.ANSWER, grader.grade_option(option_indexes[0]))
    if option_indexes or (grader.key.truth is not None and _has_both_truth_values(final_answer)):
        return NluResult(Intent.MULTIPLE_ANSWERS)
    return None


def _has_both_truth_values(utterance: str) -> bool:
    """Return whether `utterance` consists of both truth values, as in "yes or no"."""
    tokens = set(tokenize(utterance)) - {"or", "and"}
    return tokens in ({"true", "false"}, {"yes", "no"})


def _grade_labelled_answer(utterance: str, grader: AnswerGrader) -> Grade | None:
    """Return the grade of an option label followed by text, or None if `utterance` has another form."""
    labelled_answer = split_option_label(utterance, grader.question.options)
    if not labelled_answer:
        return None
    option_index, remainder = labelled_answer
    remainder_grade = grader.grade_exact_match(remainder)
    matches_other_option = remainder_grade is not None and remainder_grade.option not in (None, option_index)
    if matches_other_option or _OPTION_REJECTION_PATTERN.fullmatch(remainder.lower()):
        return Grade(Verdict.UNSURE)
    return grader.grade_option(option_index)


def _grade_cumulative_answer(utterance: str, partial_answer: str, grader: AnswerGrader) -> Grade:
    """Return the grade of `utterance`, combined with `partial_answer` if it is inconclusive alone."""
    grade = grader.grade_answer(utterance)
    if not partial_answer or grade.verdict not in (Verdict.PARTIAL, Verdict.UNSURE):
        return grade
    combined_grade = grader.grade_answer(f"{partial_answer} and {utterance}")
    return combined_grade if combined_grade.verdict in (Verdict.CORRECT, grade.verdict) else grade


def _is_pasted_passage(utterance: str, grader: AnswerGrader) -> bool:
    """Return whether `utterance` quotes several sentences and is much longer than every accepted answer."""
    passage = grader.passage
    max_answer_tokens = max((len(tokenize(answer)) for answer in grader.key.accepted), default=0)
    if len(tokenize(utterance)) < _MIN_PASTED_LENGTH_RATIO * max_answer_tokens:
        return False
    quoted_count = len({passage[index] for index in passage.find_quoted_sentences(utterance)})
    quotes_two_sentence_passage = quoted_count == len(passage) == 2
    return quoted_count >= _MIN_PASTED_SENTENCES or quotes_two_sentence_passage


def _enumerates_options(utterance: str, grader: AnswerGrader) -> bool:
    """Return whether `utterance` lists several options without a negation or a quotation of the passage."""
    question = grader.question
    tokens = tokenize(utterance)
    mentioned_count = 0
    for index, option in enumerate(question.options):
        other_text = " ".join([question.text, *question.options[:index], *question.options[index + 1 :]])
        option_tokens = get_discriminative_tokens(option, other_text)
        if compute_recall(option_tokens, tokens) >= _OPTION_MENTION_RECALL_THRESHOLD:
            mentioned_count += 1
    return (
        mentioned_count >= _MIN_ENUMERATED_OPTIONS
        and "not" not in tokens
        and not grader.passage.find_quoted_sentences(utterance)
    )


def _has_multiple_guesses(utterance: str, grader: AnswerGrader) -> bool:
    """Return whether `utterance` joins a correct and an incorrect short answer with "or"."""
    guesses = _GUESS_SEPARATOR_PATTERN.split(_TRAILING_HEDGE_PATTERN.sub("", utterance))
    if len(guesses) < 2 or "or" in tokenize(grader.key.accepted[0]) or "not" in tokenize(utterance):
        return False
    if not all(0 < len(get_content_tokens(guess)) <= _MAX_GUESS_CONTENT_TOKENS for guess in guesses):
        return False
    verdicts = {grader.grade_answer(guess).verdict for guess in guesses}
    return {Verdict.CORRECT, Verdict.INCORRECT} <= verdicts
