"""The brainstorm activity, which matches free text to the leaves of an idea tree."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tutor_cli.dialogue.activities.base import ActivityView, PrefetchTask
from tutor_cli.dialogue.activities.intent_override import is_direct_insult, is_plausible_match
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.fallback import (
    HELP_INTENTS,
    HELP_OR_SKIP_INTENTS,
    handle_non_answer,
    is_attempt,
    is_possible_attempt,
)
from tutor_cli.dialogue.templates import (
    TemplateRenderer,
    ensure_final_punctuation,
    format_quoted_list,
    join_sentences,
)
from tutor_cli.domain.activity_script import Idea
from tutor_cli.domain.enums import Intent, Move, Outcome, Source, TurnType
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.turn import FeedbackCandidates, Turn
from tutor_cli.nlu.choice_matcher import CONFIDENT_THRESHOLD
from tutor_cli.nlu.confirmation_parser import Confirmation, parse_confirmation
from tutor_cli.nlu.feedback_policy import FeedbackPolicy
from tutor_cli.nlu.idea_matcher import IdeaMatch, match_ideas
from tutor_cli.nlu.pipeline import NluResult
from tutor_cli.text.lemmatization import is_known_word
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.tokenization import get_content_tokens

# The nodes from the root of the idea tree to a leaf.
type IdeaPath = tuple[Idea, ...]

_FINISH_REQUEST_PATTERN = re.compile(
    r"""
    \W*
    (?:
        (?:i[ ]?a?'?m[ ]|all[ ])? (?:done|finished)     # "I'm done", "all finished"
        | that[ ]?i?'?s[ ] (?:all|it)                   # "that's all", "that is it"
        | (?:i[ ]have[ ])? no[ ]more (?:[ ]ideas)?
    )
    \W*
    """,
    re.VERBOSE,
)
_MIN_IDEA_TOKENS = 2
_HELP_OVERRIDE_THRESHOLD = (
    0.9  # the similarity above which a matched idea overrides a help request or question
)
_MAX_NUDGES_PER_LEAF = 3  # multiplied by the leaf count, this limits the length of the activity
_MAX_PRIORITY_NUDGES = 2  # a leaf with this many nudges ranks below the other leaves


class BrainstormActivity:
    """An `Activity` that comments on each idea and gives a nudge for the nearest remaining leaf."""

    def __init__(self, context: DialogueContext) -> None:
        assert context.lesson.brainstorm
        self._context = context
        self._root = context.lesson.brainstorm
        self._leaf_paths = list(self._root.iter_leaf_paths())
        self._outcome_by_leaf: dict[str, Outcome] = {}
        self._nudged_leaves: list[str] = []
        self._last_nudge = ""
        self._new_idea_count = 0
        self._proposal: IdeaPath | None = None  # the path of the leaf that awaits confirmation
        self._proposed_leaves: set[str] = set()

    def apply_turn(self, turn: Turn) -> None:
        """Record the matched leaves, the new ideas, the proposal and the nudge of `turn`."""
        self._outcome_by_leaf |= self._get_leaf_outcomes(turn)
        self._new_idea_count = self._count_new_ideas(turn)
        self._proposal = next((path for path in self._leaf_paths if path[-1].name == turn.proposal), None)
        if turn.proposal:
            self._proposed_leaves.add(turn.proposal)
        if turn.focus:
            self._nudged_leaves.append(turn.focus)
            self._last_nudge = turn.main

    def get_view(self) -> ActivityView:
        """Return the outcomes of the completed leaves, the leaf count and the formatted tree."""
        tree_lines = tuple(self._format_subtree(self._root, depth=0))
        return ActivityView(
            tuple(self._outcome_by_leaf.values()), len(self._leaf_paths), tree_lines=tree_lines
        )

    def get_prefetch_tasks(self) -> Iterator[PrefetchTask]:
        """Yield a task that embeds the wordings of every leaf."""
        yield lambda: self._context.backends.nlu.prefetch_embeddings(
            [normalize_text(wording) for path in self._leaf_paths for wording in path[-1].wordings]
        )

    def get_pending_question(self) -> tuple[Question, str]:
        """Return the name of the root as a question without an answer key."""
        return Question(self._root.name), ""

    def create_opening_turn(self, render: TemplateRenderer) -> Turn:
        """Return the instructions followed by the question."""
        title = self._context.lesson.title
        lead_text = render("brainstorm.introduction", title=title, count=len(self._leaf_paths))
        return Turn.ask_question(
            f"{lead_text}\n{self._root.name}", source=Source.AUTHOR, main=self._root.name
        )

    def repeat_prompt(self, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return `lead_text` followed by the pending confirmation, or by the question and the last nudge."""
        if self._proposal:
            return _append_confirmation(Turn.repeat_question(lead_text), self._proposal, render)
        return Turn.repeat_question(f"{lead_text}\n{join_sentences(self._root.name, self._last_nudge)}")

    def handle_utterance(self, utterance: str, nlu_result: NluResult, render: TemplateRenderer) -> Turn:
        """Return feedback on the ideas in `utterance`, or else a summary, hint or help turn."""
        intent = nlu_result.intent
        if _FINISH_REQUEST_PATTERN.fullmatch(utterance.lower()):
            return self._finish_activity(Turn.finish_lesson(""), render)
        if self._proposal:
            confirmation = parse_confirmation(utterance, is_protest=intent == Intent.PROTEST)
            if confirmation or intent == Intent.PROTEST:
                return self._handle_confirmation(confirmation or Confirmation(False), self._proposal, render)
        if intent == Intent.PROTEST:
            return replace(self.repeat_prompt(render("brainstorm.protest"), render), type=TurnType.HELP)
        # A valid idea can contain a coarse word.
        is_coarse_idea = intent == Intent.RUDE and not is_direct_insult(utterance, intent)
        if is_coarse_idea or is_possible_attempt(utterance, intent, _MIN_IDEA_TOKENS):
            matches = self._match_ideas(utterance)
            if is_attempt(intent):
                matches = [self._promote_nudged_match(match) for match in matches]
            elif is_coarse_idea:  # an insult can match by chance, so the student must confirm
                matches = [replace(match, fit="poor") if match.fit == "good" else match for match in matches]
            if is_attempt(intent) or _overrides_intent(utterance, matches[0], intent):
                return replace(self._handle_matches(matches, render), intent=Intent.ANSWER)
        if intent in HELP_OR_SKIP_INTENTS:
            return self._give_hint(render)
        return handle_non_answer(self, utterance, intent, render("brainstorm.task"), self._context, render)

    def _match_ideas(self, utterance: str) -> list[IdeaMatch]:
        """Return a match for each idea in `utterance`."""
        return match_ideas(utterance, self._root, self._context.passage, self._context.backends.nlu)

    def _promote_nudged_match(self, match: IdeaMatch) -> IdeaMatch:
        """Return a new idea as a poor match if its nearest leaf is the target of the pending nudge."""
        name = match.path[-1].name
        is_pending = self._nudged_leaves[-1:] == [name] and name not in self._outcome_by_leaf
        if match.fit == "new" and is_pending and name not in self._proposed_leaves:
            return replace(match, fit="poor")
        return match

    def _handle_confirmation(
        self, confirmation: Confirmation, proposal: IdeaPath, render: TemplateRenderer
    ) -> Turn:
        """Return a turn that completes the leaf of `proposal` if it is confirmed, or else moves on."""
        remainder_matches = self._match_ideas(confirmation.remainder) if confirmation.remainder else []
        if confirmation.is_confirmed:
            remaining_paths = self._get_remaining_paths([proposal[-1].name])
            leaves = [
                proposal[-1],
                *(
                    match.path[-1]
                    for match in remainder_matches
                    if match.fit == "good" and match.path in remaining_paths
                ),
            ]
            turn = Turn.request_more(
                join_sentences(*(_get_leaf_comment(leaf, render) for leaf in leaves)),
                source=Source.AUTHOR,
                intent=Intent.ANSWER,
                ideas=tuple(leaf.name for leaf in leaves),
            )
            return self._advance_activity(turn, proposal, None, render)
        matches = [
            match
            for match in remainder_matches
            if match.fit == "new" or (match.fit != "nonsense" and match.path != proposal)
        ]
        if matches:
            return replace(self._handle_matches(matches, render), intent=Intent.ANSWER)
        return self._advance_activity(Turn.request_more(render("brainstorm.denied")), proposal, None, render)

    def _get_leaf_outcomes(self, turn: Turn) -> dict[str, Outcome]:
        """Return the outcome of each leaf that `turn` completes. A proposal has disclosed its leaf's name."""
        if turn.revealed:
            return dict.fromkeys(turn.ideas, Outcome.SHOWN)
        return {
            name: Outcome.HELPED if name in self._proposed_leaves else Outcome.ALONE for name in turn.ideas
        }

    def _count_new_ideas(self, turn: Turn) -> int:
        """Return the number of ideas outside the tree after `turn`. A confirmed idea is no longer one."""
        is_confirmed = (
            self._proposal is not None and self._proposal[-1].name in turn.ideas and not turn.revealed
        )
        return self._new_idea_count + len(turn.new_ideas) - is_confirmed

    def _format_subtree(self, node: Idea, depth: int) -> Iterator[str]:
        """Yield a line for each branch and completed leaf under `node`, with a dot per remaining leaf."""
        indent = "  " * (depth - 1)
        if node.under and depth > 0:
            remaining_count = sum(
                not child.under and child.name not in self._outcome_by_leaf for child in node.under
            )
            yield indent + node.name + " ·" * remaining_count
        elif node.name in self._outcome_by_leaf:
            symbol = "○" if self._outcome_by_leaf[node.name] == Outcome.SHOWN else "●"
            yield f"{indent}{symbol} {node.name}"
        for child in node.under:
            yield from self._format_subtree(child, depth + 1)

    def _get_remaining_paths(self, excluded_leaves: Sequence[str] = ()) -> list[IdeaPath]:
        """Return the path of each leaf that has no outcome and is not in `excluded_leaves`."""
        completed_leaves = {*self._outcome_by_leaf, *excluded_leaves}
        return [path for path in self._leaf_paths if path[-1].name not in completed_leaves]

    def _give_hint(self, render: TemplateRenderer) -> Turn:
        """Return a turn that reveals the last nudged leaf, or a nudge if none is pending."""
        remaining_paths = self._get_remaining_paths()
        last_nudged_leaf = self._nudged_leaves[-1] if self._nudged_leaves else None
        for path in remaining_paths:
            if path[-1].name == last_nudged_leaf:
                text = ensure_final_punctuation(render("brainstorm.shown", idea=path[-1].name))
                turn = Turn.give_hint(text, ideas=(path[-1].name,), revealed=True)
                return self._advance_activity(turn, path, None, render)
        return _append_nudge(Turn.give_hint(render("aside.hint")), remaining_paths[0], render)

    def _handle_matches(self, matches: Sequence[IdeaMatch], render: TemplateRenderer) -> Turn:
        """Return a turn with a comment on each of `matches`, then a confirmation, nudge or summary."""
        proposal = None
        comments = []
        matched_leaves = []
        feedback_candidates = []
        for match in matches:
            leaf = match.path[-1]
            is_completed = leaf.name in self._outcome_by_leaf
            leaf_comment = _get_leaf_comment(leaf, render)
            if match.fit == "good" and is_completed:
                comments.append(ensure_final_punctuation(render("brainstorm.repeat", idea=leaf.name)))
            elif match.fit == "good":
                comments.append(leaf_comment)
                matched_leaves.append(leaf.name)
            elif _is_unintelligible(match):
                comments.append(render("brainstorm.nonsense"))
            elif match.fit == "nonsense":  # the relevance check also rejects some valid ideas
                comments.append(render("brainstorm.new"))
            else:
                hierarchy_comment = _format_hierarchy_comment(match, render)
                candidates = FeedbackCandidates(
                    "comment", leaf.name, match.probability, hierarchy_comment, leaf_comment
                )
                feedback_candidates.append(candidates)
                if self._prefers_flat(candidates) and not is_completed:
                    comments.append(leaf_comment)
                    matched_leaves.append(leaf.name)
                elif (
                    match.fit == "poor" and not proposal and not is_completed and match.path != self._proposal
                ):
                    comments.append(_get_category_comment(match))
                    proposal = match.path
                else:
                    comments.append(hierarchy_comment)
        turn = Turn.request_more(
            join_sentences(*dict.fromkeys(comments)),
            source=Source.AUTHOR if matched_leaves else Source.BUILT_IN,
            ideas=tuple(matched_leaves),
            new_ideas=tuple(
                match.text for match in matches if match.fit != "good" and not _is_unintelligible(match)
            ),
            offers=tuple(feedback_candidates),
        )
        if proposal:
            return _append_confirmation(turn, proposal, render)
        return self._advance_activity(turn, matches[-1].path, matches[-1].probability, render)

    def _prefers_flat(self, candidates: FeedbackCandidates) -> bool:
        """Return whether the teacher's feedback policy selects the flat text of `candidates`."""
        policy = self._context.overrides.feedback_policies.get(candidates.kind, FeedbackPolicy())
        return policy.prefers_flat(candidates)

    def _advance_activity(
        self, turn: Turn, current_path: IdeaPath, similarity: float | None, render: TemplateRenderer
    ) -> Turn:
        """Return `turn` extended with a nudge for the leaf nearest to `current_path`, or with the summary.

        `similarity` is the match score of `current_path`, or None if the tutor named its leaf. If it is
        given, the feedback policy can select a random leaf instead.
        """
        remaining_paths = self._get_remaining_paths(turn.ideas)
        nudge_count = len(self._nudged_leaves)
        if not remaining_paths or nudge_count >= _MAX_NUDGES_PER_LEAF * len(self._leaf_paths):
            return self._finish_activity(turn, render)
        nearest_path = max(remaining_paths, key=lambda path: self._compute_nudge_priority(path, current_path))
        if similarity is None:
            return _append_nudge(turn, nearest_path, render)
        random_path = random.Random(f"{self._context.seed} {nudge_count}").choice(remaining_paths)
        candidates = FeedbackCandidates(
            "nudge",
            current_path[-1].name,
            similarity,
            _get_nudge_text(nearest_path, render),
            _get_nudge_text(random_path, render),
        )
        selected_path = random_path if self._prefers_flat(candidates) else nearest_path
        return _append_nudge(replace(turn, offers=(*turn.offers, candidates)), selected_path, render)

    def _compute_nudge_priority(self, path: IdeaPath, current_path: IdeaPath) -> tuple[bool, int]:
        """Return a sort key: whether `path` is below its nudge limit, then its overlap with `current_path`."""
        is_below_limit = self._nudged_leaves.count(path[-1].name) < _MAX_PRIORITY_NUDGES
        shared_node_count = sum(node is other for node, other in zip(path, current_path, strict=False))
        return is_below_limit, shared_node_count

    def _finish_activity(self, turn: Turn, render: TemplateRenderer) -> Turn:
        """Return `turn` as the final turn, with the summary appended."""
        outcomes = list((self._outcome_by_leaf | self._get_leaf_outcomes(turn)).values())
        found_count = len(outcomes) - outcomes.count(Outcome.SHOWN)
        sentences = [render("brainstorm.end", count=found_count, total=len(self._leaf_paths))]
        if remaining_leaves := [path[-1].name for path in self._get_remaining_paths(turn.ideas)]:
            sentences.append(render("brainstorm.missed", ideas=format_quoted_list(remaining_leaves)))
        if self._count_new_ideas(turn) > 0:
            sentences.append(render("brainstorm.kept"))
        summary = join_sentences(*sentences, render("end.thanks"))
        return replace(turn, move=Move.FINISH, type=TurnType.END, text=f"{turn.text}\n{summary}".strip())


def _get_leaf_comment(leaf: Idea, render: TemplateRenderer) -> str:
    """Return the author's comment for `leaf`, or else the default comment."""
    return leaf.comment or ensure_final_punctuation(render("brainstorm.found", idea=leaf.name))


def _append_confirmation(turn: Turn, path: IdeaPath, render: TemplateRenderer) -> Turn:
    """Return `turn` with a question, on a new line, that asks whether the student meant the leaf of `path`."""
    name = path[-1].name
    question = render("brainstorm.confirm", idea=name.rstrip(".!?"))
    return replace(turn, text=f"{turn.text}\n{question}".strip(), proposal=name)


def _overrides_intent(utterance: str, match: IdeaMatch, intent: Intent) -> bool:
    """Return whether `match` is similar enough to reclassify `utterance`, which has `intent`, as an answer."""
    if is_plausible_match(utterance, intent, match.probability):
        return True
    if match.fit != "good":
        return False
    is_request = intent in HELP_INTENTS or intent == Intent.ABOUT_TEXT
    return not is_request or match.probability > _HELP_OVERRIDE_THRESHOLD


def _is_unintelligible(match: IdeaMatch) -> bool:
    """Return whether `match` is irrelevant and none of its content tokens is a dictionary word."""
    return match.fit == "nonsense" and not any(map(is_known_word, get_content_tokens(match.text)))


def _get_category_comment(match: IdeaMatch) -> str:
    """Return the parent node's comment, or "" if the probability of `match` is below `CONFIDENT_THRESHOLD`."""
    return match.path[-2].comment if match.probability >= CONFIDENT_THRESHOLD else ""


def _format_hierarchy_comment(match: IdeaMatch, render: TemplateRenderer) -> str:
    """Return the comment for `match`, which is a poor match or a new idea."""
    if match.fit == "poor":
        return join_sentences(_get_category_comment(match), render("brainstorm.poor"))
    return render("brainstorm.new")


def _get_nudge_text(path: IdeaPath, render: TemplateRenderer) -> str:
    """Return the nudge of the deepest node in `path` that has one, or else the default nudge."""
    for node in reversed(path):
        if node.nudge:
            return node.nudge
    return render("brainstorm.what_else")


def _append_nudge(turn: Turn, path: IdeaPath, render: TemplateRenderer) -> Turn:
    """Return `turn` with the nudge for the leaf of `path` on a new line."""
    nudge = _get_nudge_text(path, render)
    return replace(turn, text=f"{turn.text}\n{nudge}", main=nudge, focus=path[-1].name)
