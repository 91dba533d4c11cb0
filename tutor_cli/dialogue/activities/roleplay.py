"""The role-play activity, which matches free text to the choices of a branching script."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tutor_cli.dialogue.activities.base import ActivityView, PrefetchTask
from tutor_cli.dialogue.activities.intent_override import (
    CONVERSATIONAL_INTENTS,
    is_direct_insult,
    is_plausible_match,
)
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.fallback import (
    HELP_INTENTS,
    HELP_OR_SKIP_INTENTS,
    handle_non_answer,
    is_possible_attempt,
)
from tutor_cli.dialogue.templates import TemplateRenderer, join_sentences
from tutor_cli.domain.activity_script import Choice, Scene
from tutor_cli.domain.enums import Intent, Move, Outcome, Source, TurnType
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.turn import Turn
from tutor_cli.nlu.choice_matcher import ChoiceMatch, find_best_choice
from tutor_cli.nlu.confirmation_parser import Confirmation, parse_confirmation, parse_leading_polarity
from tutor_cli.nlu.option_parser import parse_option_labels
from tutor_cli.nlu.pipeline import NluResult
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.tokenization import tokenize

_MAX_CHOICES = 40  # guarantees termination, because a script can contain cycles
# The match probability at which a choice overrides a help intent or a tutor-directed intent.
_CHOICE_OVERRIDE_THRESHOLD = 0.85
# An utterance with any other intent may be addressed to the character.
_TUTOR_DIRECTED_INTENTS = frozenset(
    {
        Intent.DEFINE_WORD,
        Intent.ABOUT_TASK,
        Intent.ABOUT_TUTOR,
        Intent.UNCLEAR,
        Intent.REPEAT,
        Intent.WAIT,
        Intent.RUDE,
        Intent.BLANK,
        Intent.UNKNOWN_COMMAND,
        Intent.GOODBYE,
        Intent.PROTEST,
        Intent.REQUEST_FEEDBACK,
    }
)
# A question may be a choice. Otherwise it gets a reply, and does not count as an attempt.
_QUESTION_INTENTS = frozenset({Intent.ABOUT_TEXT, Intent.OFF_TOPIC})


@dataclass(frozen=True)
class _ChoiceScore:
    """The score of a selected choice, and the maximum score in its scene."""

    score: int
    max_score: int
    is_revised: bool  # whether the student had seen the feedback for another choice of the scene


class RoleplayActivity:
    """An `Activity` that traverses the scene graph of the lesson's role-play script."""

    def __init__(self, context: DialogueContext) -> None:
        assert context.lesson.roleplay
        self._context = context
        self._script = context.lesson.roleplay
        self._scene = self._script.scenes[0]
        self._scores: list[_ChoiceScore] = []
        self._has_retried = False
        self._displayed_options: tuple[str, ...] = ()
        self._proposal: Choice | None = None  # the choice that awaits confirmation
        self._proposed_choices: set[Choice] = set()  # in the current scene
        self._undo_scene: Scene | None = None  # the previous scene, while its choice can be retracted
        self._is_revising = False

    def apply_turn(self, turn: Turn) -> None:
        """Record the score of the choice in `turn` or retract the last one, and update the current scene."""
        if choice := self._get_choice(turn.option):
            self._scores.append(self._score_choice(choice))
            is_inferred = not self._is_explicit_selection(turn.line or "", choice)
            self._undo_scene = self._scene if is_inferred and not self._is_revising else None
            self._is_revising = False
        elif turn.move == Move.ASK and turn.intent == Intent.PROTEST:
            self._scores.pop()
            self._undo_scene = None
            self._is_revising = True
        elif turn.move != Move.REPLY:
            self._undo_scene = None
        if turn.move == Move.ASK:
            self._scene = self._script.get_scene(turn.focus or "") or self._scene
            self._has_retried = False
            self._proposed_choices.clear()
        elif turn.move == Move.RETRY:
            self._has_retried = True
        self._proposal = self._get_choice(turn.proposal)
        if self._proposal:
            self._proposed_choices.add(self._proposal)
        self._displayed_options = turn.options

    def get_view(self) -> ActivityView:
        """Return one outcome per choice. The count is 0, because a script has no fixed length."""
        outcomes = tuple(
            Outcome.ALONE if entry.score == entry.max_score and not entry.is_revised else Outcome.HELPED
            for entry in self._scores
        )
        return ActivityView(outcomes, step_count=0)

    def get_prefetch_tasks(self) -> Iterator[PrefetchTask]:
        """Yield a task that embeds the choices of the current scene."""
        texts = [normalize_text(wording) for choice in self._scene.choices for wording in choice.wordings]
        yield lambda: self._context.backends.nlu.prefetch_embeddings(texts)

    def get_pending_question(self) -> tuple[Question, str]:
        """Return the character's speech as a question without an answer key."""
        return Question(self._scene.says), ""

    def create_opening_turn(self, render: TemplateRenderer) -> Turn:
        """Return the setting, the instructions and the first scene."""
        return self._enter_scene(self._scene, join_sentences(self._script.setting, render("roleplay.task")))

    def repeat_prompt(self, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return `lead_text` followed by the pending confirmation question or the character's speech."""
        if self._proposal:
            question = _format_confirmation(self._proposal, render)
            return Turn.repeat_question(f"{lead_text}\n{question}", proposal=self._proposal.wordings[0])
        return Turn.repeat_question(
            self._append_speech(lead_text, self._scene), options=self._displayed_options
        )

    def handle_utterance(self, utterance: str, nlu_result: NluResult, render: TemplateRenderer) -> Turn:
        """Return the result of the choice that `utterance` matches, or a confirmation, help or retry turn."""
        intent = nlu_result.intent
        confirmation = parse_confirmation(utterance, is_protest=intent == Intent.PROTEST)
        if self._proposal and confirmation:
            # A scripted wording such as "yes you must" answers the character, not the confirmation question.
            is_scripted = any(_is_wording(utterance, choice) for choice in self._scene.choices)
            if not (is_scripted and confirmation.is_confirmed and confirmation.remainder):
                return self._handle_confirmation(confirmation, self._proposal, render)
        if choice := self._find_labelled_choice(utterance):
            return self._handle_choice(choice, render, is_inferred=False)
        # A script can include a rude choice.
        if intent == Intent.RUDE or is_possible_attempt(utterance, intent, min_token_count=1):
            match = self._match_choice(utterance)
            choice = self._scene.choices[match.index]
            is_non_answer = intent in _TUTOR_DIRECTED_INTENTS or intent in HELP_INTENTS
            # A protest quotes the choice that it disputes, so only a scripted wording overrides it.
            if _is_wording(utterance, choice) or (
                match.band == "confident"
                and intent != Intent.PROTEST
                and (not is_non_answer or match.probability >= _CHOICE_OVERRIDE_THRESHOLD)
            ):
                return self._handle_choice(choice, render, is_inferred=True)
            proposal = self._select_proposal(utterance, intent, match)
            if proposal and proposal not in self._proposed_choices:
                return _request_confirmation(proposal, render)
        return self._handle_unmatched(utterance, intent, render)

    def _select_proposal(self, utterance: str, intent: Intent, match: ChoiceMatch) -> Choice | None:
        """Return the choice to confirm for an `utterance` whose `match` was not accepted, or None."""
        is_aside = intent in _TUTOR_DIRECTED_INTENTS | _QUESTION_INTENTS | HELP_OR_SKIP_INTENTS
        if is_plausible_match(utterance, intent, match.probability) or (
            match.band != "rejected" and not is_aside
        ):
            return self._scene.choices[match.index]
        if (is_aside and intent not in CONVERSATIONAL_INTENTS) or is_direct_insult(utterance, intent):
            return None
        return self._find_polar_choice(utterance)

    def _find_polar_choice(self, utterance: str) -> Choice | None:
        """Return the only choice that starts with the same yes or no as `utterance`, or None."""
        polarity = parse_leading_polarity(utterance)
        if not polarity:
            return None
        choices = [
            choice
            for choice in self._scene.choices
            if (choice_polarity := parse_leading_polarity(choice.wordings[0]))
            and choice_polarity.is_confirmed == polarity.is_confirmed
        ]
        return choices[0] if len(choices) == 1 else None

    def _handle_unmatched(self, utterance: str, intent: Intent, render: TemplateRenderer) -> Turn:
        """Return a help, hint or retry turn for an `utterance` that selects no choice."""
        if intent == Intent.PROTEST:
            return self._handle_protest(render)
        if intent in _TUTOR_DIRECTED_INTENTS or intent in _QUESTION_INTENTS:
            return handle_non_answer(self, utterance, intent, render("roleplay.task"), self._context, render)
        if intent == Intent.SKIP and self._displayed_options:
            return self._finish_activity(render("roleplay.stopped"), self._scores, render)
        if self._has_retried or self._proposed_choices or intent in HELP_OR_SKIP_INTENTS:
            return self._list_choices(None, render)
        text = self._append_speech(render("roleplay.again"), self._scene)
        return Turn.request_retry(text, options=self._displayed_options)

    def _handle_confirmation(
        self, confirmation: Confirmation, proposal: Choice, render: TemplateRenderer
    ) -> Turn:
        """Return the result of `proposal` if confirmed, or else of the correction, or the list of choices."""
        if confirmation.is_confirmed:
            return self._handle_choice(proposal, render, is_inferred=False)
        match = self._match_choice(confirmation.remainder)
        choice = self._scene.choices[match.index]
        if match.band == "rejected" or choice in self._proposed_choices:
            return self._list_choices(render("roleplay.denied"), render)
        if match.band == "confident":
            return self._handle_choice(choice, render, is_inferred=True)
        return _request_confirmation(choice, render)

    def _handle_protest(self, render: TemplateRenderer) -> Turn:
        """Return a turn that withdraws the proposal or retracts an inferred choice, or else an apology."""
        if self._proposal:
            return self._list_choices(render("roleplay.denied"), render)
        if scene := self._undo_scene:
            turn = self._enter_scene(
                scene, join_sentences(render("roleplay.undone"), render("roleplay.choices"))
            )
            return replace(turn, intent=Intent.PROTEST, options=_get_options(scene))
        return replace(self.repeat_prompt(render("roleplay.protest"), render), type=TurnType.HELP)

    def _list_choices(self, lead_text: str | None, render: TemplateRenderer) -> Turn:
        """Return a turn that has `lead_text` and displays the choices of the current scene as options."""
        text = self._append_speech(join_sentences(lead_text, render("roleplay.choices")), self._scene)
        return Turn.give_hint(text, options=_get_options(self._scene))

    def _get_choice(self, first_wording: str | None) -> Choice | None:
        """Return the choice of the current scene that has `first_wording`, or None."""
        return next((choice for choice in self._scene.choices if choice.wordings[0] == first_wording), None)

    def _find_labelled_choice(self, utterance: str) -> Choice | None:
        """Return the displayed choice whose option label `utterance` is, or None."""
        if not self._displayed_options:
            return None
        option_indexes = parse_option_labels(utterance, self._displayed_options)
        return self._scene.choices[option_indexes[0]] if len(option_indexes) == 1 else None

    def _is_explicit_selection(self, utterance: str, choice: Choice) -> bool:
        """Return whether `utterance` selected `choice` by confirmation, by label or by a scripted wording."""
        return choice in (self._proposal, self._find_labelled_choice(utterance)) or _is_wording(
            utterance, choice
        )

    def _match_choice(self, utterance: str) -> ChoiceMatch:
        """Return the best match for `utterance` among the choices of the current scene."""
        wordings = [choice.wordings for choice in self._scene.choices]
        return find_best_choice(utterance, wordings, self._context.backends.nlu, self._scene.says)

    def _handle_choice(self, choice: Choice, render: TemplateRenderer, *, is_inferred: bool) -> Turn:
        """Return `choice` and its feedback, followed by the next scene or the summary."""
        if is_inferred:
            quotation = render("roleplay.taken", choice=choice.wordings[0])
        else:
            quotation = render("roleplay.selected", choice=choice.wordings[0])
        lead_text = join_sentences(quotation, choice.feedback)
        next_scene = self._script.get_scene(choice.next)
        scores = [*self._scores, self._score_choice(choice)]
        if next_scene and not next_scene.choices:
            turn = self._finish_activity(self._append_speech(lead_text, next_scene), scores, render)
        elif next_scene and len(scores) < _MAX_CHOICES:
            turn = self._enter_scene(next_scene, lead_text)
        else:
            turn = self._finish_activity(lead_text, scores, render)
        return replace(turn, intent=Intent.ANSWER, option=choice.wordings[0])

    def _score_choice(self, choice: Choice) -> _ChoiceScore:
        """Return the score of `choice` and the maximum score in the current scene."""
        max_score = max(candidate.score for candidate in self._scene.choices)
        return _ChoiceScore(choice.score, max_score, self._is_revising)

    def _format_speech(self, scene: Scene) -> str:
        """Return the character's name and quoted speech in `scene`."""
        return f"{self._script.character}: “{scene.says}”"

    def _append_speech(self, lead_text: str, scene: Scene) -> str:
        """Return `lead_text` with the character's speech in `scene` on a new line."""
        return f"{lead_text}\n{self._format_speech(scene)}"

    def _enter_scene(self, scene: Scene, lead_text: str) -> Turn:
        """Return a turn that contains `lead_text` and makes `scene` the current scene."""
        return Turn.ask_question(
            self._append_speech(lead_text, scene),
            source=Source.AUTHOR,
            main=self._format_speech(scene),
            focus=scene.name,
        )

    def _finish_activity(
        self, lead_text: str, scores: Sequence[_ChoiceScore], render: TemplateRenderer
    ) -> Turn:
        """Return the final turn, with the sum of `scores` and the script's debrief."""
        total_score = sum(entry.score for entry in scores)
        max_score = sum(entry.max_score for entry in scores)
        score_text = render("roleplay.score", score=total_score, best=max_score) if max_score > 0 else None
        summary = join_sentences(render("roleplay.end"), score_text, self._script.debrief)
        return Turn.finish_lesson(f"{lead_text}\n{summary}")


def _get_options(scene: Scene) -> tuple[str, ...]:
    """Return the first wording of each choice of `scene`."""
    return tuple(choice.wordings[0] for choice in scene.choices)


def _is_wording(utterance: str, choice: Choice) -> bool:
    """Return whether `utterance` has the same tokens as one of the wordings of `choice`."""
    return tokenize(utterance) in map(tokenize, choice.wordings)


def _format_confirmation(choice: Choice, render: TemplateRenderer) -> str:
    """Return the question that asks whether the student meant `choice`."""
    return render("roleplay.confirm", choice=choice.wordings[0].rstrip(".!?"))


def _request_confirmation(choice: Choice, render: TemplateRenderer) -> Turn:
    """Return a turn that proposes `choice`, without its feedback or score."""
    question = _format_confirmation(choice, render)
    return Turn.request_more(question, intent=Intent.ANSWER, proposal=choice.wordings[0])
