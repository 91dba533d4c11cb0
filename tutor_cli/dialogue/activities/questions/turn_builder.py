"""The turns that ask, hint at, reveal and close a question."""

from collections.abc import Sequence
from dataclasses import replace

from tutor_cli.dialogue.activities.questions.plan import QuestionPlan
from tutor_cli.dialogue.activities.questions.state import QuestionsState
from tutor_cli.dialogue.activities.questions.verification import (
    can_cite_sentence,
    is_closed_question,
)
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.hints.hint import Hint
from tutor_cli.dialogue.summary import summarize_outcomes
from tutor_cli.dialogue.templates import (
    TemplateRenderer,
    ensure_final_punctuation,
    join_sentences,
)
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Move, Outcome, TurnType
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.selection import has_not_given_key, is_selection_question
from tutor_cli.domain.turn import Turn
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.evidence_retrieval import is_negated_question
from tutor_cli.nlu.option_parser import find_embedded_label, parse_option_labels, split_option_label

_MAX_COMBINED_PARTIAL_ANSWERS = 4
_MAX_QUOTED_SENTENCES = 2


class QuestionTurnBuilder:
    """Builds turns from `state`, which it only reads."""

    def __init__(self, context: DialogueContext, state: QuestionsState, plan: QuestionPlan) -> None:
        self._context = context
        self._state = state
        self._plan = plan

    def get_pending_question(self) -> tuple[Question, str]:
        """Return the pending question or chat opener, and the concatenated partial answers to it."""
        if self._state.is_in_chat:
            return Question(self._state.chat_openers[-1]), ""
        question = self._plan.get_question(self._state.question_index)
        pending = self._state.pending
        if pending.options != question.options:  # the final hint has added options
            question = replace(question, options=pending.options, answers=parse_answer_key(question).accepted)
        return question, " and ".join(pending.partial_answers[-_MAX_COMBINED_PARTIAL_ANSWERS:])

    def repeat_prompt(self, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return `lead_text` followed by the chat opener, or by the last hint and the question."""
        state = self._state
        if state.is_in_chat:
            opener = state.chat_openers[-1]
            return Turn(Move.REPLY, TurnType.CHAT, join_sentences(lead_text, opener), main=opener)
        prompt = self._format_prompt(state.question_index, state.pending.prompt_text, render)
        if state.pending.is_verifying:
            return self.build_help_turn(f"{lead_text} {prompt}", render)
        lead_text = join_sentences(lead_text, *state.pending.hint_texts[-1:])
        return self.attach_pending_question(Turn.repeat_question(f"{lead_text}\n{prompt}"))

    def can_cite_sentence(self) -> bool:
        evidence = self._plan.get_evidence(self._state.question_index)
        return can_cite_sentence(self.get_pending_question()[0], self._state.pending, evidence)

    def format_justification_request(self, render: TemplateRenderer) -> str:
        if self.can_cite_sentence():
            return render("verify.ask_sentence")
        return render(
            "verify.ask_reason"
            if is_closed_question(self.get_pending_question()[0])
            else "verify.ask_own_words"
        )

    def resolve_option_text(self, utterance: str) -> str:
        """Return the option that `utterance` selects by its label, or else `utterance`."""
        options = self._state.pending.options
        option_indexes = parse_option_labels(utterance, options) if options else []
        if len(option_indexes) > 1 or is_selection_question(self.get_pending_question()[0]):
            return utterance
        if option_indexes:
            return options[option_indexes[0]]
        if labelled_answer := split_option_label(utterance, options):
            return options[labelled_answer[0]]
        embedded_index = find_embedded_label(utterance, self.get_pending_question()[0], self._context.passage)
        return utterance if embedded_index is None else options[embedded_index]

    def get_next_hint(self, rejected_option: int | None) -> Hint | None:
        """Return the next hint or None. `rejected_option` is the index of the option just graded incorrect."""
        pending = self._state.pending
        incorrect_texts = {
            self.resolve_option_text(answer).casefold() for answer in pending.incorrect_answers
        }
        eliminated_options = {
            index
            for index, option in enumerate(pending.options)
            if index == rejected_option or option.casefold() in incorrect_texts
        }
        # A try that was answered without a hint must not displace the last hint, which shows the evidence.
        max_hints = self._context.lesson.hints - max(
            len(pending.incorrect_answers) - len(pending.hint_ids), 0
        )
        hint_sequence = self._plan.get_hint_sequence(self._state.question_index)
        return hint_sequence.get_next_hint(pending.hint_ids, max_hints, eliminated_options)

    def give_hint(
        self,
        lead_text: str,
        render: TemplateRenderer,
        reveal_text: str | None = None,
        rejected_option: int | None = None,
    ) -> Turn:
        """Return `lead_text` and the next hint, or reveal the answer if no hint remains.

        `reveal_text`, if given, replaces `lead_text` when the answer is revealed.
        """
        hint = self.get_next_hint(rejected_option)
        if hint is None:
            return self.reveal_answer(Outcome.SHOWN, reveal_text or lead_text, render)
        turn = self.attach_pending_question(Turn.give_hint(join_sentences(lead_text, hint.text)))
        return replace(
            turn,
            main=hint.text,
            rung=hint.id,
            source=hint.source,
            highlights=hint.highlights or turn.highlights,
            options=hint.options or turn.options,
            paragraph=hint.paragraph,
        )

    def attach_pending_question(self, turn: Turn) -> Turn:
        """Return `turn` with the number, id, options and highlights of the pending question."""
        index = self._state.question_index
        is_verifying = self._state.pending.is_verifying
        return replace(
            turn,
            question=index + 1,
            options=() if is_verifying else self._state.pending.options,
            awaits_evidence=is_verifying and self.can_cite_sentence(),
            highlights=self._state.pending.highlights,
            about=self._plan.get_question(index).id,
        )

    def build_help_turn(self, text: str, render: TemplateRenderer) -> Turn:
        """Return a help turn that contains `text` and repeats the pending question."""
        pending = self._state.pending
        if pending.is_verifying:
            prompt = self.format_justification_request(render)
        else:
            prompt = render("ask.again", question=pending.prompt_text)
        return self.attach_pending_question(Turn.give_help(f"{text}\n{prompt}"))

    def reveal_answer(self, outcome: Outcome, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return a turn that states the answer and its evidence, and closes the question with `outcome`."""
        question, _ = self.get_pending_question()
        answer = parse_answer_key(question).display_text
        if answer in question.options:
            answer = f"{get_option_letter(question.options.index(answer))}, {answer}"
        sentences = self._get_quotable_evidence(question)
        justification = None
        if sentences:
            justification = render("reveal.evidence", sentence=" … ".join(sentences[:_MAX_QUOTED_SENTENCES]))
        elif has_not_given_key(question):
            justification = render("selection.not_given")
        elif is_negated_question(question) and len(question.answers) == 1:
            justification = render("reveal.odd_one")
        answer_text = ensure_final_punctuation(render("reveal.answer", answer=answer))
        turn = self.close_question(outcome, join_sentences(lead_text, answer_text, justification), render)
        return replace(turn, revealed=True, highlights=sentences)

    def _get_quotable_evidence(self, question: Question) -> tuple[str, ...]:
        """Return the evidence sentences of `question` if they are confident or contain its answer."""
        evidence = self._plan.get_evidence(self._state.question_index)
        sentences = tuple(self._context.passage[index] for index in sorted(evidence.sentences))
        if evidence.is_confident:
            return sentences
        if evidence.kind == "sentences" and reveals_answer(" ".join(sentences), question):
            return sentences
        return ()

    def close_question(self, outcome: Outcome, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return a turn that records `outcome` and then starts a chat or advances to the next question."""
        index = self._state.question_index
        if self._plan.has_chat_after(index):
            opener = self._plan.get_chat_opener(index, self._state.chat_openers)
            text = f"{lead_text}\n{render('chat.lead')} {opener.text}"
            turn = Turn.open_chat(text, source=opener.source, main=opener.text)
        else:
            turn = self.advance_question([*self._state.outcomes, outcome], lead_text, render)
        return replace(turn, outcome=outcome, about=self._plan.get_question(index).id)

    def advance_question(self, outcomes: Sequence[Outcome], lead_text: str, render: TemplateRenderer) -> Turn:
        """Return the first question that has no entry in `outcomes`, or else the lesson summary."""
        if len(outcomes) < len(self._plan):
            return self.ask_question(len(outcomes), lead_text, render)
        summary = summarize_outcomes(self._context.lesson.title, outcomes, render)
        return Turn.finish_lesson(f"{lead_text}\n{summary}")

    def ask_question(self, index: int, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return a turn that contains `lead_text` and asks question `index`."""
        question = self._plan.get_question(index)
        prompt = self._plan.get_prompt(index)
        section = self._plan.get_new_section(index)
        if section:
            lead_text = join_sentences(lead_text, render("opening.part", place=section.description))
        return Turn.ask_question(
            f"{lead_text}\n{self._format_prompt(index, prompt.text, render)}",
            question=index + 1,
            options=question.options,
            paragraph=section.first_paragraph if section else None,
            source=prompt.source,
            main=prompt.text,
            drafted=None if self._context.lesson.questions else question,
        )

    def _format_prompt(self, index: int, prompt_text: str, render: TemplateRenderer) -> str:
        """Return `prompt_text` prefixed with the number of question `index` and the question count."""
        return render("ask.numbered", number=index + 1, count=len(self._plan), question=prompt_text)
