"""Responses to a request for easier words, in every activity. They cost no try and change no progress."""

from dataclasses import replace

from tutor_cli.dialogue.activities.base import Activity
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.question_description import describe_question
from tutor_cli.dialogue.templates import TemplateRenderer, join_sentences
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import ActivityType, Intent, Move, Source, TurnType, Verdict
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.turn import Turn
from tutor_cli.generation.simplification.simplifier import Simplifier
from tutor_cli.nlu.authored_wordings import find_sentence_wording
from tutor_cli.nlu.pipeline import NluResult
from tutor_cli.nlu.rewording_request_parser import (
    SIMPLER_COMMAND,
    RewordingRequest,
    RewordingTarget,
    parse_rewording_request,
)
from tutor_cli.text.tokenization import tokenize

_QUESTION_ACTIVITIES = (ActivityType.QUESTIONS, ActivityType.PRACTICE)


class RewordingHandler:
    """Rewords the prompt or the hint of `activity`, or a sentence. Only `apply_turn` modifies its state."""

    def __init__(self, context: DialogueContext, activity: Activity, activity_type: ActivityType) -> None:
        self._context = context
        self._activity = activity
        self._activity_type = activity_type
        self._last_turn: Turn | None = None
        self._prompt_text = ""  # the question or chat opener as displayed
        self._hint_text = ""
        self._is_verifying = False  # a correct answer awaits its justification

    def apply_turn(self, turn: Turn) -> None:
        """Record the prompt and the hint that `turn` displays."""
        self._last_turn = turn
        if turn.move in (Move.ASK, Move.CHAT):
            self._prompt_text = turn.main
            self._hint_text = ""
            self._is_verifying = False
        elif turn.verdict == Verdict.CORRECT and self._activity_type in _QUESTION_ACTIVITIES:
            self._is_verifying = True
        if self._has_hint(turn):
            self._hint_text = turn.main

    def parse_request(self, utterance: str, nlu_result: NluResult) -> RewordingRequest | None:
        """Return the request in `utterance`, or None if it has none, or is a correct answer or a scripted choice."""
        request = parse_rewording_request(utterance, self._context.passage)
        if request is None or nlu_result.verdict == Verdict.CORRECT:
            return None
        script = self._context.lesson.roleplay
        if script and self._activity_type == ActivityType.ROLEPLAY and not utterance.startswith("/"):
            speech = self._activity.get_pending_question()[0].text
            choices = [choice for scene in script.scenes if scene.says == speech for choice in scene.choices]
            if any(
                tokenize(wording) == tokenize(utterance) for choice in choices for wording in choice.wordings
            ):
                return None
        return request

    def handle_request(self, request: RewordingRequest, render: TemplateRenderer) -> Turn:
        """Return a help turn that responds to `request` and ends with the pending prompt."""
        question, _ = self._activity.get_pending_question()
        simplifier = Simplifier(
            self._list_open_questions(question), self._context.lesson.glossary, self._context.backends
        )
        if request.target == RewordingTarget.SENTENCE:
            turn = self._reword_sentence(request, simplifier, render)
        else:
            turn = self._reword_hint(request, simplifier, render) or self._reword_prompt(
                question, simplifier, render
            )
        return replace(turn, intent=Intent.SIMPLIFY)

    def _has_hint(self, turn: Turn) -> bool:
        is_nudge = self._activity_type == ActivityType.BRAINSTORM and turn.focus is not None
        return bool(turn.main) and (turn.move == Move.HINT or is_nudge)

    def _list_open_questions(self, question: Question) -> list[Question]:
        """Return `question`, then the lesson's questions that this activity may still ask."""
        questions = self._context.lesson.questions
        if self._activity_type in _QUESTION_ACTIVITIES:
            return [question, *questions[len(self._activity.get_view().outcomes) :]]
        return [question, *questions] if self._activity_type == ActivityType.CHECKUP else []

    def _build_turn(
        self, text: str, render: TemplateRenderer, source: Source = Source.BUILT_IN, prompt_text: str = ""
    ) -> Turn:
        """Return a help turn with `text`, followed by `prompt_text` or else by the activity's own prompt."""
        turn = self._activity.repeat_prompt("", render)
        return replace(
            turn, type=TurnType.HELP, text=f"{text}\n{prompt_text or turn.prompt_text}", source=source
        )

    def _reword_hint(
        self, request: RewordingRequest, simplifier: Simplifier, render: TemplateRenderer
    ) -> Turn | None:
        """Return the turn for a request about the hint, or None if the question is reworded instead."""
        follows_hint = self._last_turn is not None and self._has_hint(self._last_turn)
        is_explicit = request.target == RewordingTarget.HINT
        if not self._hint_text or not (
            is_explicit or (request.target == RewordingTarget.LATEST and follows_hint)
        ):
            return None
        if wording := simplifier.simplify_statement(self._hint_text):
            return self._build_turn(render("simpler.hint", wording=wording), render)
        if is_explicit:
            return self._build_turn(render("simpler.same_hint", hint=self._hint_text), render)
        return None

    def _reword_prompt(self, question: Question, simplifier: Simplifier, render: TemplateRenderer) -> Turn:
        """Return the turn for a request about the pending prompt."""
        has_key = bool(parse_answer_key(question).accepted)
        if self._activity_type == ActivityType.EXPLAIN:
            return self._reword_sentence(RewordingRequest(RewordingTarget.SENTENCE), simplifier, render)
        if self._is_verifying or (self._activity_type == ActivityType.CHECKUP and not has_key):
            return self._activity.handle_utterance(SIMPLER_COMMAND, NluResult(Intent.UNCLEAR), render)
        if self._activity_type == ActivityType.ROLEPLAY:
            wording = simplifier.simplify_statement(question.text)
            text = render("simpler.speech", wording=wording) if wording else render("simpler.same")
            return self._build_turn(join_sentences(text, render("roleplay.task")), render)
        return self._reword_question(question, simplifier, render)

    def _reword_question(self, question: Question, simplifier: Simplifier, render: TemplateRenderer) -> Turn:
        """Return `question` in easier words. If there are none, or they were just given, describe it."""
        is_rewritten = self._activity_type in _QUESTION_ACTIVITIES and question.text not in self._prompt_text
        original = (self._prompt_text if is_rewritten else "") or question.text
        is_authored = bool(question.simpler_wording) and simplifier.is_safe(
            question.simpler_wording, question.text
        )
        wording = question.simpler_wording if is_authored else simplifier.simplify_question(original)
        description = describe_question(question, "", render, wording or original)
        last_turn = self._last_turn
        if last_turn and last_turn.intent == Intent.SIMPLIFY and last_turn.prompt_text == wording:
            return self._build_turn(render("simpler.again", asks=description), render, prompt_text=wording)
        option_lines = [
            f"{get_option_letter(index)}. {option_wording}"
            for index, option in enumerate(question.options)
            if (option_wording := simplifier.gloss_words(option))
        ]
        lines = [render("simpler.options"), *option_lines] if option_lines else []
        if not wording:
            return self._build_turn(
                "\n".join([render("simpler.same_question", asks=description), *lines]), render
            )
        lead_text = join_sentences(None if is_authored else description, render("simpler.question"))
        source = Source.AUTHOR if is_authored else Source.BUILT_IN
        return self._build_turn("\n".join([*lines, lead_text]), render, source, wording)

    def _reword_sentence(
        self, request: RewordingRequest, simplifier: Simplifier, render: TemplateRenderer
    ) -> Turn:
        """Return the named sentence in easier words, or the highlighted one if `request` names none."""
        if self._activity_type == ActivityType.CHECKUP:  # it measures unaided reading, and hides sentences
            return replace(
                self._activity.repeat_prompt(render("checkup.read_on"), render), type=TurnType.HELP
            )
        passage = self._context.passage
        is_explaining = self._activity_type == ActivityType.EXPLAIN
        index = request.sentence_index if request.is_named else self._find_highlighted_sentence(render)
        if index is None:
            is_about_task = is_explaining and not request.is_named
            text = render("explain.task") if is_about_task else render("simpler.which", count=len(passage))
            return self._build_turn(text, render)
        sentence = passage[index]
        if is_explaining:  # the task is to paraphrase sentences, so a paraphrase would be its answer
            return self._gloss_sentence(sentence, simplifier, render)
        authored = find_sentence_wording(self._context.lesson, passage, index)
        is_authored = authored is not None and simplifier.is_safe(authored, sentence)
        wording = authored if is_authored else simplifier.simplify_statement(sentence)
        if not wording:
            return self._build_turn(render("simpler.same_sentence", sentence=sentence), render)
        text = render("simpler.sentence", sentence=sentence, wording=wording)
        return self._build_turn(text, render, Source.AUTHOR if is_authored else Source.BUILT_IN)

    def _gloss_sentence(self, sentence: str, simplifier: Simplifier, render: TemplateRenderer) -> Turn:
        """Return `sentence` with only its hard words explained, and the task of the explain activity."""
        is_demonstration = bool(self._activity.get_pending_question()[0].options)
        if wording := simplifier.gloss_words(sentence):
            text = render("simpler.words", wording=wording)
        else:
            text = render("simpler.same" if is_demonstration else "simpler.own_words")
        task = render("explain.choose" if is_demonstration else "explain.task")
        return self._build_turn(join_sentences(text, task), render)

    def _find_highlighted_sentence(self, render: TemplateRenderer) -> int | None:
        highlights = self._activity.repeat_prompt("", render).highlights
        passage = self._context.passage
        return next((index for index in range(len(passage)) if passage[index] in highlights), None)
