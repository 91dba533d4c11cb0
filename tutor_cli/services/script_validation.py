"""Validation of a lesson's brainstorm tree and role-play graph."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tutor_cli.domain.activity_script import Idea, RoleplayScript
from tutor_cli.domain.lesson import Lesson
from tutor_cli.text.tokenization import tokenize

_MIN_LEAF_IDEAS = 2


def get_script_warnings(lesson: Lesson) -> list[str]:
    """Return the warnings about the brainstorm and the role-play of `lesson`."""
    warnings: list[str] = []
    if lesson.brainstorm:
        warnings += [
            f"In the brainstorm, {warning}." for warning in _iter_brainstorm_warnings(lesson.brainstorm)
        ]
    if lesson.roleplay:
        warnings += [f"In the role-play, {warning}." for warning in _iter_roleplay_warnings(lesson.roleplay)]
    return warnings


def _find_duplicate_wordings(wording_groups: Iterable[Iterable[str]]) -> list[str]:
    """Return the normalized wordings that occur in more than one of `wording_groups`."""
    group_counts: Counter[str] = Counter()
    for wordings in wording_groups:
        for normalized_wording in dict.fromkeys(" ".join(tokenize(wording)) for wording in wordings):
            group_counts[normalized_wording] += 1
    return [wording for wording, count in group_counts.items() if count > 1]


def _iter_brainstorm_warnings(root: Idea) -> Iterator[str]:
    """Yield a warning for each incomplete, unused or ambiguous node in the tree under `root`."""
    paths = list(root.iter_leaf_paths())
    leaves = [path[-1] for path in paths]
    if len(leaves) < _MIN_LEAF_IDEAS:
        yield "there is only one idea to find"
    for leaf in leaves:
        if not leaf.examples:
            yield f"“{leaf.name}” has no examples, so it will be hard to recognise"
        if not leaf.nudge:
            yield f"“{leaf.name}” has no nudge to lead a student to it"
    internal_nodes = dict.fromkeys(node for path in paths for node in path[1:-1])
    for node in internal_nodes:
        if node.examples:
            yield f"the examples of “{node.name}” are not used, because it has ideas under it"
    for wording in _find_duplicate_wordings(leaf.wordings for leaf in leaves):
        yield f"“{wording}” belongs to two ideas"


def _iter_roleplay_warnings(script: RoleplayScript) -> Iterator[str]:
    """Yield a warning for each unreachable, non-terminating or ambiguous scene in `script`."""
    # A successor of None is the end of the role-play.
    successors = {
        scene: {script.get_scene(choice.next) for choice in scene.choices} or {None}
        for scene in script.scenes
    }
    reachable_scenes = {script.scenes[0]}
    terminating_scenes = {scene for scene in script.scenes if None in successors[scene]}
    for _ in script.scenes:  # both sets reach their fixed point within one iteration per scene
        reachable_scenes |= {
            successor for scene in reachable_scenes for successor in successors[scene] if successor
        }
        terminating_scenes |= {
            scene for scene in script.scenes if not terminating_scenes.isdisjoint(successors[scene])
        }
    for scene in script.scenes:
        if scene not in reachable_scenes:
            yield f"no choice leads to the scene “{scene.name}”"
        elif scene not in terminating_scenes:
            yield f"there is no way from the scene “{scene.name}” to an ending"
        if len(scene.choices) == 1:
            yield f"the scene “{scene.name}” has only one choice"
        for wording in _find_duplicate_wordings(choice.wordings for choice in scene.choices):
            yield f"“{wording}” belongs to two choices of the scene “{scene.name}”"
