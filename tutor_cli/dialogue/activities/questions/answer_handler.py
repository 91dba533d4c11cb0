"""The response to each verdict, and to the justification of a correct answer."""

from dataclasses import replace

from tutor_cli.dialogue.activities.questions.feedback import describe_partial_answer, justify_inference
from tutor_cli.dialogue.activities.questions.plan import QuestionPlan
from tutor_cli.dialogue.activities.questions.state import QuestionsState
from tutor_cli.dialogue.activities.questions.turn_builder import QuestionTurnBuilder
from tutor_cli.dialogue.activities.questions.verification import (
    MAX_VERIFICATION_ATTEMPTS,
    find_cited_sentence,
    is_closed_question,
    is_copied,
    is_own_explanation,
    is_supporting_sentence,
    needs_verification,
    paraphrases_evidence,
)
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.error_feedback import explain_wrong_answer
from tutor_cli.dialogue.selection_feedback import describe_selection
from tutor_cli.dialogue.templates import (
    TemplateRenderer,
    format_quoted_list,
    join_sentences,
)
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.enums import Intent, Outcome, Source, Verdict
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.domain.turn import Turn
from tutor_cli.nlu.grading.grade import Grade
from tutor_cli.nlu.pipeline import NluResult, create_grader
from tutor_cli.text.lexical_overlap import get_novel_tokens
from tutor_cli.text.tokenization import tokenize

_MAX_NUMBER_CITATION_TOKENS = 3
_MIN_REASON_TOKENS = 3


class AnswerHandler:
    def __init__(self, context: DialogueContext, state: QuestionsState, plan: QuestionPlan) -> None:
        self._context = context
        self._state = state
        self._plan = plan
        self._turns = QuestionTurnBuilder(context, state, plan)

    def handle_graded_answer(self, utterance: str, grade: Grade, render: TemplateRenderer) -> Turn:
        """Dispatch `utterance` to the handler for `grade.verdict`."""
        if grade.verdict == Verdict.CORRECT:
            return self._handle_correct_answer(utterance, render)
        if grade.verdict == Verdict.UNSURE:
            return self._handle_unsure_answer(render)
        if grade.verdict == Verdict.PARTIAL:
            return self._handle_partial_answer(utterance, grade, render)
        return self._handle_incorrect_answer(utterance, grade, render)

    def _handle_correct_answer(self, utterance: str, render: TemplateRenderer) -> Turn:
        """Close the question, unless the student must first show that the answer is more than a guess."""
        pending = self._state.pending
        question, _ = self._turns.get_pending_question()
        # A list of options has no wording of its own, so only a cited sentence can justify it.
        is_verifiable = question.answer_mode == AnswerMode.ANY or self._turns.can_cite_sentence()
        if (
            is_verifiable
            and needs_verification(utterance, question, pending, self._context.passage)
            and not self._includes_reason(utterance)
        ):
            lead_text = render(
                "verify.right_choice" if is_closed_question(question) else "verify.right_sentence"
            )
            return self._request_justification(lead_text, render)
        outcome = Outcome.HELPED if pending.was_helped else Outcome.ALONE
        return self._turns.close_question(
            outcome, join_sentences(self._format_praise(), self._justify_answer(render)), render
        )

    def _grade_text(self, text: str) -> Verdict:
        """Return the verdict on `text` by its meaning, ignoring any option label."""
        context = self._context
        grader = create_grader(
            self._turns.get_pending_question()[0], context.passage, context.backends.nlu, context.overrides
        )
        return grader.grade_answer(grader.correct_utterance(text)).verdict

    def _includes_reason(self, utterance: str) -> bool:
        """Return whether `utterance` already has the justification that would be requested."""
        question, _ = self._turns.get_pending_question()
        return len(
            get_novel_tokens(utterance, question.text_with_options)
        ) >= _MIN_REASON_TOKENS and is_own_explanation(
            utterance, self._grade_text(utterance), question, self._context.passage
        )

    def _format_praise(self) -> str:
        """Return praise whose variant rotates with each correct answer, so that it never repeats."""
        render = TemplateRenderer(self._context.seed + self._state.praise_count)
        return render(
            "verdict.correct_at_last" if self._state.pending.incorrect_answers else "verdict.correct"
        )

    def _justify_answer(self, render: TemplateRenderer) -> str | None:
        index = self._state.question_index
        question = self._plan.get_question(index)
        later_questions = self._context.lesson.questions[index + 1 :]
        return justify_inference(
            question, self._plan.get_evidence(index), later_questions, self._context.passage, render
        )

    def _request_justification(self, lead_text: str, render: TemplateRenderer) -> Turn:
        turn = Turn.request_more(f"{lead_text}\n{self._turns.format_justification_request(render)}")
        return replace(
            self._turns.attach_pending_question(turn),
            options=(),
            awaits_evidence=self._turns.can_cite_sentence(),
        )

    def handle_justification(self, utterance: str, nlu_result: NluResult, render: TemplateRenderer) -> Turn:
        """Credit the answer if `utterance` cites its evidence or restates it, and otherwise ask once more."""
        question, _ = self._turns.get_pending_question()
        passage = self._context.passage
        evidence = self._plan.get_evidence(self._state.question_index)
        cited_index = find_cited_sentence(utterance, question, passage)
        is_supporting = cited_index is not None and (
            is_supporting_sentence(cited_index, question, evidence, passage)
            or self._grade_text(passage[cited_index]) == Verdict.CORRECT
        )
        if is_closed_question(question) and paraphrases_evidence(utterance, question, evidence, passage):
            is_supporting = True
        # A sentence that the tutor pointed out counts only if the student rewords it.
        is_reworded = (
            not is_copied(utterance, question, passage)
            and len(tokenize(utterance)) > _MAX_NUMBER_CITATION_TOKENS
        )
        is_last_attempt = self._state.pending.failed_verification_count + 1 >= MAX_VERIFICATION_ATTEMPTS
        if is_supporting and (self._turns.can_cite_sentence() or is_reworded):
            turn = self._turns.close_question(Outcome.HELPED, render("verify.accepted_evidence"), render)
        elif is_own_explanation(utterance, nlu_result.verdict, question, passage):
            turn = self._turns.close_question(Outcome.HELPED, render("verify.accepted_words"), render)
        elif is_last_attempt or nlu_result.intent in (Intent.SKIP, Intent.REQUEST_ANSWER):
            turn = self._turns.reveal_answer(Outcome.SHOWN, render("verify.given_up"), render)
        elif self._turns.can_cite_sentence():
            paragraph = passage.sentences[evidence.sentences[0]].paragraph + 1
            lead_text = render(
                "verify.no_sentence" if cited_index is None else "verify.other_sentence", paragraph=paragraph
            )
            turn = replace(self._request_justification(lead_text, render), paragraph=paragraph)
        else:
            lead_text = render(
                "verify.copied" if is_copied(utterance, question, passage) else "verify.not_yet"
            )
            turn = self._request_justification(lead_text, render)
        return replace(turn, intent=Intent.JUSTIFICATION)

    def _handle_unsure_answer(self, render: TemplateRenderer) -> Turn:
        """Return a request to rephrase, or a hint if an earlier answer was also inconclusive."""
        if self._state.pending.inconclusive_count:
            return self._turns.give_hint(render("verdict.unsure_again"), render)
        question, _ = self._turns.get_pending_question()
        text = render("verdict.unsure_of_option" if question.options else "verdict.unsure")
        if is_selection_question(question):
            text = join_sentences(render("selection.unsure"), describe_selection(question, render))
        return self._turns.attach_pending_question(Turn.request_retry(text))

    def _handle_partial_answer(self, utterance: str, grade: Grade, render: TemplateRenderer) -> Turn:
        """Return a request for the missing parts, or a hint if `grade` matches no additional part."""
        if not grade.matched_parts:
            if self._state.pending.partial_answers:
                return self._turns.give_hint(render("partial.again"), render)
            question, _ = self._turns.get_pending_question()
            evidence = self._plan.get_evidence(self._state.question_index)
            text = grade.feedback or describe_partial_answer(
                utterance, grade, question, evidence, self._context.passage, render
            )
            source = Source.AUTHOR if grade.feedback else Source.BUILT_IN
            return self._turns.attach_pending_question(Turn.request_more(text, source=source))
        matched_parts = grade.matched_parts
        matched_text = format_quoted_list(matched_parts)
        if len(matched_parts) <= len(self._state.pending.partial_answers):
            return self._turns.give_hint(render("verdict.partial_again", found=matched_text), render)
        question, _ = self._turns.get_pending_question()
        if required_count := parse_answer_key(question).required_count:
            missing_count = max(1, required_count - len(matched_parts))
            text = render("verdict.partial_count", found=matched_text, missing=missing_count)
        else:
            text = render("verdict.partial", found=matched_text)
        return self._turns.attach_pending_question(Turn.request_more(text))

    def _handle_incorrect_answer(self, utterance: str, grade: Grade, render: TemplateRenderer) -> Turn:
        """Return error feedback with a hint or a retry, or reveal the answer at the retry limit."""
        incorrect_answers = self._state.pending.incorrect_answers
        verdict_text = render("verdict.incorrect")
        # The hint limit is also the retry limit. A hint request does not count as a retry.
        if len(incorrect_answers) >= self._context.lesson.hints:
            return self._turns.reveal_answer(Outcome.SHOWN, verdict_text, render)
        if grade.feedback and not incorrect_answers:  # it ends with its own next step
            turn = Turn.request_retry(join_sentences(verdict_text, grade.feedback), source=Source.AUTHOR)
            return self._turns.attach_pending_question(turn)
        question, _ = self._turns.get_pending_question()
        explanation = explain_wrong_answer(
            self._turns.resolve_option_text(utterance),
            grade,
            [self._turns.resolve_option_text(answer) for answer in incorrect_answers],
            question,
            self._plan.get_evidence(self._state.question_index),
            self._context.passage,
            render,
        )
        lead_text = join_sentences(verdict_text, explanation)
        if not incorrect_answers and not self._turns.get_next_hint(grade.option):
            turn = Turn.request_retry(join_sentences(lead_text, render("ask.try_again")))
            return self._turns.attach_pending_question(turn)
        return self._turns.give_hint(
            lead_text, render, reveal_text=verdict_text, rejected_option=grade.option
        )
