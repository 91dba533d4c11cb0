"""The checkup activity, based on R-SAT: a sentence-by-sentence reading test with a final score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from tutor_cli.dialogue.activities.base import ActivityView, PrefetchTask
from tutor_cli.dialogue.activities.intent_override import get_explanation_intent
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.fallback import (
    HELP_INTENTS,
    HELP_OR_SKIP_INTENTS,
    handle_non_answer,
    is_attempt,
    is_open_question,
)
from tutor_cli.dialogue.self_explanation import (
    assess_explanation,
    count_strategies,
    find_weakest_strategy,
    get_non_answer_intent,
)
from tutor_cli.dialogue.sentence_selection import select_target_sentences
from tutor_cli.dialogue.templates import TemplateRenderer, ensure_final_punctuation, join_sentences
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Intent, Move, Outcome, TurnType, Verdict
from tutor_cli.domain.key_syntax import escape_answer
from tutor_cli.domain.lesson import Question, assign_question_ids
from tutor_cli.domain.level import adjust_level
from tutor_cli.domain.turn import Turn
from tutor_cli.generation.backend import create_backends
from tutor_cli.generation.question_candidates import build_cloze_candidate, generate_candidates
from tutor_cli.generation.question_rewriting import format_question
from tutor_cli.nlu.evidence_retrieval import find_evidence
from tutor_cli.nlu.explanation_scorer import Assessment
from tutor_cli.nlu.pipeline import NluResult
from tutor_cli.nlu.readability import estimate_readability

MAX_CHECKUP_SENTENCES = 60
_MAX_DIRECT_QUESTIONS = 3  # graded against an answer key
_MAX_INDIRECT_QUESTIONS = 3  # scored as self-explanations
_MAX_CANDIDATE_QUESTIONS = 30
_MIN_SENTENCES_PER_AUTHORED_QUESTION = 3
_MAX_POINTS_PER_QUESTION = 2
_POINTS_BY_VERDICT = {Verdict.CORRECT: _MAX_POINTS_PER_QUESTION, Verdict.PARTIAL: 1}
_MAX_SCORE = 100
# These intents decline to answer. A request for a hint leaves the question open.
_PASS_INTENTS = HELP_OR_SKIP_INTENTS - {Intent.HINT}
# While no question is pending, every other intent advances to the next sentence.
_READING_HELP_INTENTS = frozenset(
    {
        Intent.DEFINE_WORD,
        Intent.ABOUT_TASK,
        Intent.ABOUT_TEXT,
        Intent.ABOUT_TUTOR,
        Intent.UNKNOWN_COMMAND,
        Intent.UNCLEAR,
        Intent.PROTEST,
        Intent.RUDE,
    }
)


class CheckupActivity:
    """An `Activity` that displays one sentence per turn, and asks a question at each target sentence."""

    def __init__(self, context: DialogueContext) -> None:
        self._context = context
        # Question positions must not depend on the installed models, or a resumed attempt would differ.
        self._lexical_backends = create_backends(None)
        self._sentence_count = min(len(context.passage), MAX_CHECKUP_SENTENCES)
        self._question_index_by_sentence = self._schedule_authored_questions()
        unused_indexes = [
            index for index in range(self._sentence_count) if index not in self._question_index_by_sentence
        ]
        generated_count = _MAX_DIRECT_QUESTIONS - len(self._question_index_by_sentence)
        selected_indexes = select_target_sentences(
            unused_indexes, generated_count + _MAX_INDIRECT_QUESTIONS, context.passage
        )
        # Indirect questions alternate with generated direct questions.
        self._generated_indexes = selected_indexes[1::2][:generated_count]
        self._target_indexes = {*selected_indexes, *self._question_index_by_sentence}
        self._prompt_turn = Turn.ask_question("")  # the turn that displayed the current sentence
        self._sentence_index = -1  # the opening turn advances it to 0
        self._has_retried = False
        self._closing_turns: list[Turn] = []

    def apply_turn(self, turn: Turn) -> None:
        """Record the outcome of `turn`, and advance the sentence index if it asks or finishes."""
        if turn.outcome:
            self._closing_turns.append(turn)
        if turn.move == Move.RETRY:
            self._has_retried = True
        elif turn.move in (Move.ASK, Move.FINISH):
            self._prompt_turn = turn
            self._sentence_index += 1
            self._has_retried = False

    def get_view(self) -> ActivityView:
        """Return the outcomes and the visible text. At a target, only the current sentence is visible."""
        outcomes = tuple(turn.outcome for turn in self._closing_turns if turn.outcome)
        if self._prompt_turn.move == Move.FINISH:
            return ActivityView(outcomes, len(self._target_indexes))
        index = min(max(self._sentence_index, 0), self._sentence_count - 1)
        is_target = index in self._target_indexes
        first_visible_index = index if is_target else 0
        passage = self._context.passage
        paragraphs = [""] * len(passage.paragraphs)
        for sentence in passage.sentences[first_visible_index : index + 1]:
            start = sentence.start if is_target else 0
            end = sentence.start + len(sentence.text)
            paragraphs[sentence.paragraph] = passage.paragraphs[sentence.paragraph][start:end]
        visible_paragraphs = tuple(filter(None, paragraphs))
        return ActivityView(outcomes, len(self._target_indexes), visible_paragraphs, is_reading=not is_target)

    def get_prefetch_tasks(self) -> Iterator[PrefetchTask]:
        """Yield a task that computes the question for the next target sentence."""
        if upcoming_indexes := [index for index in self._target_indexes if index > self._sentence_index]:
            yield partial(self._get_direct_question, min(upcoming_indexes))

    def get_pending_question(self) -> tuple[Question, str]:
        """Return the pending direct question, or else a question without an answer key."""
        return self._prompt_turn.drafted or Question("What are you thinking?"), ""

    def create_opening_turn(self, render: TemplateRenderer) -> Turn:
        """Return the instructions followed by the first sentence."""
        lead_text = render("checkup.introduction", title=self._context.lesson.title)
        if self._sentence_count < len(self._context.passage):
            lead_text = join_sentences(lead_text, render("checkup.start_only"))
        return self._show_sentence(0, lead_text, render)

    def repeat_prompt(self, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return `lead_text` followed by the current sentence and its prompt."""
        prompt_turn = self._prompt_turn
        return Turn(
            Move.REPLY,
            prompt_turn.type,
            f"{lead_text}\n{prompt_turn.main}",
            question=prompt_turn.question,
            options=prompt_turn.options,
            highlights=prompt_turn.highlights,
        )

    def handle_utterance(self, utterance: str, nlu_result: NluResult, render: TemplateRenderer) -> Turn:
        """Return the response to `utterance` at a direct question, an indirect question or neither."""
        intent = nlu_result.intent
        if is_attempt(intent) and is_open_question(utterance) and nlu_result.verdict != Verdict.CORRECT:
            intent = Intent.ABOUT_TEXT
        if self._sentence_index not in self._target_indexes:
            if intent not in _READING_HELP_INTENTS:
                return self._advance_sentence(Turn(Move.ASK, TurnType.CHAT, ""), render)
            instructions = render("checkup.task")
        elif question := self._prompt_turn.drafted:
            if (nlu_result.grade and is_attempt(intent)) or intent in _PASS_INTENTS:
                return replace(self._handle_direct_answer(question, nlu_result, render), about=question.id)
            instructions = render("checkup.answer")
        else:
            if turn := self._handle_indirect_answer(utterance, intent, render):
                return turn
            intent = get_non_answer_intent(intent)
            instructions = render("checkup.think")
        if intent == Intent.ABOUT_TEXT:  # a quotation would disclose the hidden text
            turn = self.repeat_prompt(render("checkup.read_on"), render)
            return replace(turn, type=TurnType.HELP, intent=intent)
        return handle_non_answer(self, utterance, intent, instructions, self._context, render)

    def _schedule_authored_questions(self) -> dict[int, int]:
        """Return evenly spaced question indexes, keyed by the index of the sentence after their evidence."""
        candidates: dict[int, int] = {}
        for question_index, question in enumerate(self._context.lesson.questions[:_MAX_CANDIDATE_QUESTIONS]):
            evidence = find_evidence(question, self._context.passage, self._lexical_backends.nlu)
            if (
                evidence.is_confident
                and parse_answer_key(question).accepted
                and question.skill != "vocabulary"
            ):
                candidates.setdefault(max(evidence.sentences) + 1, question_index)
        sentence_indexes = sorted(index for index in candidates if index < self._sentence_count)
        question_count = min(
            _MAX_DIRECT_QUESTIONS,
            len(sentence_indexes),
            self._sentence_count // _MIN_SENTENCES_PER_AUTHORED_QUESTION,
        )
        selected_indexes = [
            sentence_indexes[position * len(sentence_indexes) // question_count]
            for position in range(question_count)
        ]
        return {index: candidates[index] for index in selected_indexes}

    def _get_direct_question(self, sentence_index: int) -> Question | None:
        """Return the authored or generated question to ask at `sentence_index`, or None."""
        context = self._context
        if sentence_index in self._question_index_by_sentence:
            return context.lesson.questions[self._question_index_by_sentence[sentence_index]]
        if sentence_index not in self._generated_indexes:
            return None
        if sentence_index in context.drafts:
            return context.drafts[sentence_index]
        cache_key = ("direct_question", sentence_index, context.backends)
        return context.cache.get(cache_key, lambda: self._generate_question(sentence_index - 1))

    def _generate_question(self, sentence_index: int) -> Question | None:
        """Return a generated question or a cloze about the sentence at `sentence_index`, or None."""
        passage = self._context.passage
        backends = self._context.backends
        candidates = generate_candidates(sentence_index, passage, backends)
        candidate = candidates[0] if candidates else build_cloze_candidate(sentence_index, passage, backends)
        if candidate is None:
            return None
        return assign_question_ids(
            [Question(candidate.text, (escape_answer(candidate.answer),), draft=True)]
        )[0]

    def _handle_direct_answer(
        self, question: Question, nlu_result: NluResult, render: TemplateRenderer
    ) -> Turn:
        """Return the verdict on `question` and the next sentence, or a retry at most once."""
        verdict = nlu_result.verdict
        if not self._has_retried and verdict == Verdict.UNSURE:
            return self._request_retry(render("verdict.unsure"), render)
        text = render(f"checkup.{verdict}") if verdict else ""
        is_correct = verdict == Verdict.CORRECT
        if is_correct:
            outcome = Outcome.ALONE
        else:
            outcome = Outcome.SHOWN if verdict else Outcome.SKIPPED
            answer_text = render("reveal.answer", answer=parse_answer_key(question).display_text)
            text = join_sentences(text, ensure_final_punctuation(answer_text))
        feedback = Turn(
            Move.ASK, TurnType.CHAT, text, verdict=verdict, outcome=outcome, revealed=not is_correct
        )
        return self._advance_sentence(feedback, render)

    def _handle_indirect_answer(
        self, utterance: str, intent: Intent, render: TemplateRenderer
    ) -> Turn | None:
        """Return the response to an explanation, a help request or a skip, or None for any other `intent`."""
        scoring_intent = get_explanation_intent(
            utterance, intent, self._context.passage[self._sentence_index]
        )
        if assessment := assess_explanation(utterance, scoring_intent, self._sentence_index, self._context):
            return self._handle_assessment(assessment, render)
        if intent not in _PASS_INTENTS:
            return None
        if intent in HELP_INTENTS and not self._has_retried:
            return self._request_retry(render("checkup.think"), render)
        feedback = Turn(Move.ASK, TurnType.CHAT, render("chat.pass"), outcome=Outcome.SKIPPED)
        return self._advance_sentence(feedback, render)

    def _handle_assessment(self, assessment: Assessment, render: TemplateRenderer) -> Turn:
        """Return a turn that records `assessment`, and requests one retry if it has a fault."""
        needs_retry = assessment.fault is not None and not self._has_retried
        if needs_retry:
            turn = self._request_retry(render(f"explain.{assessment.fault}"), render)
        else:
            turn = Turn(Move.ASK, TurnType.CHAT, self._format_acknowledgement(), outcome=Outcome.SHARED)
        turn = replace(
            turn, intent=Intent.ANSWER, quality=assessment.quality, strategies=assessment.strategies
        )
        return turn if needs_retry else self._advance_sentence(turn, render)

    def _format_acknowledgement(self) -> str:
        """Return an acknowledgement whose variant rotates with the explanation count, so that none repeats."""
        render = TemplateRenderer(sum(turn.outcome == Outcome.SHARED for turn in self._closing_turns))
        return render("checkup.noted")

    def _request_retry(self, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return a retry turn that contains `lead_text` and repeats the prompt."""
        return replace(self.repeat_prompt(lead_text, render), move=Move.RETRY, type=TurnType.FEEDBACK)

    def _advance_sentence(self, feedback: Turn, render: TemplateRenderer) -> Turn:
        """Return the next sentence or the summary, merged with the text and result fields of `feedback`."""
        if self._sentence_index + 1 < self._sentence_count:
            turn = self._show_sentence(self._sentence_index + 1, feedback.text, render)
        else:
            level = self._context.lesson.level
            if not level:
                level = estimate_readability(self._context.passage).level
            closing_turns = [*self._closing_turns, feedback] if feedback.outcome else self._closing_turns
            summary = summarize_checkup(closing_turns, level, render)
            turn = Turn.finish_lesson(f"{feedback.text}\n{summary}".strip())
        return replace(
            turn,
            outcome=feedback.outcome,
            revealed=feedback.revealed,
            intent=feedback.intent,
            quality=feedback.quality,
            strategies=feedback.strategies,
        )

    def _show_sentence(self, sentence_index: int, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return a turn that contains `lead_text`, the sentence at `sentence_index` and its prompt."""
        sentence = self._context.passage[sentence_index]
        question = self._get_direct_question(sentence_index)
        is_target = sentence_index in self._target_indexes
        if question:
            prompt = format_question(question, self._lexical_backends).text
        else:
            prompt = render("checkup.indirect" if is_target else "ask.go_on")
        main_text = f"“{sentence}”\n{prompt}"
        question_index = self._question_index_by_sentence.get(sentence_index)
        return Turn(
            Move.ASK,
            TurnType.QUESTION if is_target else TurnType.CHAT,
            f"{lead_text}\n{main_text}".strip(),
            main=main_text,
            highlights=(sentence,),
            drafted=question,
            options=question.options if question else (),
            question=None if question_index is None else question_index + 1,
        )


def summarize_checkup(closing_turns: Sequence[Turn], level: int, render: TemplateRenderer) -> str:
    """Return the score, strategy counts and recommendations for a checkup of a passage at `level`.

    `closing_turns` has one turn per question. A turn with `Verdict.UNSURE` is excluded from the score.
    """
    scored_turns = [turn for turn in closing_turns if turn.verdict != Verdict.UNSURE]
    strategy = find_weakest_strategy(closing_turns)
    if strategy is None:
        return join_sentences(render("checkup.no_score"), render("end.thanks"))
    points = sum(map(_compute_points, scored_turns))
    score = round(_MAX_SCORE * points / (_MAX_POINTS_PER_QUESTION * len(scored_turns)))
    explanation_turns = [turn for turn in closing_turns if turn.quality is not None]
    strategy_counts = count_strategies(closing_turns)
    profile = None
    if explanation_turns:
        profile = render(
            "checkup.profile",
            count=len(explanation_turns),
            paraphrase=strategy_counts["paraphrase"],
            bridging=strategy_counts["bridging"],
            elaboration=strategy_counts["elaboration"],
        )
    return join_sentences(
        render("checkup.score", score=score),
        profile,
        render("checkup.level", level=adjust_level(level, score / _MAX_SCORE)),
        render("checkup.practise", strategy=strategy, meaning=render(f"strategy.{strategy}.is")),
    )


def _compute_points(turn: Turn) -> int:
    """Return the points for the verdict of `turn` or, failing that, for its explanation quality."""
    if turn.verdict is not None and turn.verdict in _POINTS_BY_VERDICT:
        return _POINTS_BY_VERDICT[turn.verdict]
    return min(turn.quality or 0, _MAX_POINTS_PER_QUESTION)
