"""The scripts of the brainstorm and role-play activities. Field names are part of the stored format."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Idea:
    """A node of a brainstorm tree. The `name` of the root node is the open-ended question."""

    name: str
    examples: tuple[str, ...] = ()
    comment: str = ""
    nudge: str = ""
    under: tuple[Idea, ...] = ()  # child nodes

    @property
    def wordings(self) -> tuple[str, ...]:
        """`name`, followed by `examples`."""
        return self.name, *self.examples

    def iter_leaf_paths(self) -> Iterator[tuple[Idea, ...]]:
        """Yield the path from this node to each leaf, in depth-first order."""
        if not self.under:
            yield (self,)
        for child in self.under:
            for path in child.iter_leaf_paths():
                yield (self, *path)


@dataclass(frozen=True)
class Choice:
    """A scripted response that the student can give in a scene."""

    wordings: tuple[str, ...]  # the displayed text, followed by its paraphrases
    score: int = 0
    feedback: str = ""
    next: str = ""  # name of the next scene; empty to end the role-play


@dataclass(frozen=True)
class Scene:
    """A state of a role-play."""

    name: str
    says: str  # the character's utterance
    choices: tuple[Choice, ...] = ()  # empty in a terminal scene


@dataclass(frozen=True)
class RoleplayScript:
    """A graph of scenes, connected by their choices."""

    character: str
    setting: str
    debrief: str
    scenes: tuple[Scene, ...]  # the first is the initial scene

    def get_scene(self, name: str) -> Scene | None:
        """Return the scene whose name equals `name`, ignoring case, or None."""
        return next((scene for scene in self.scenes if scene.name.casefold() == name.casefold()), None)
