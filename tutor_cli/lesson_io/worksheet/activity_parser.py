"""Parsing of a lesson's brainstorm and role-play sections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tutor_cli.domain.activity_script import Choice, Idea, RoleplayScript, Scene
from tutor_cli.domain.lesson_factory import MAX_FIELD_CHARACTERS
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.worksheet.line_scanner import BULLET_PATTERN, Line, unescape_text

MAX_ACTIVITY_LINES = 2000
_MAX_IDEA_DEPTH = 6


@dataclass
class _Node:
    line: Line
    name: str
    fields: list[tuple[str, str]] = field(default_factory=list)
    children: list[_Node] = field(default_factory=list)

    def get_values(self, name: str) -> tuple[str, ...]:
        return tuple(text for field_name, text in self.fields if field_name == name and text)

    def get_text(self, name: str) -> str:
        return " ".join(self.get_values(name))


def _parse_fields(lines: list[Line], field_names: tuple[str, ...]) -> Iterator[tuple[Line, str, str]]:
    """Return the line, name and value of each "Name: value" field. A bullet without a name has the name ""."""
    if len(lines) > MAX_ACTIVITY_LINES:
        raise LessonParseError(
            f"an activity has more than the limit of {MAX_ACTIVITY_LINES} lines", lines[0].number
        )
    fields: list[tuple[Line, str, str]] = []
    for line in lines:
        text = BULLET_PATTERN.sub("", line.text)
        if match := re.fullmatch(rf"({'|'.join(field_names)})s?\s*:\s*(.*)", text, re.IGNORECASE):
            fields.append((line, match[1].lower(), match[2]))
        elif text != line.text and "nudge" in field_names:
            fields.append((line, "", text))
        elif fields and not line.starts_block and not re.match(r"\w+:", text):
            fields[-1] = *fields[-1][:2], f"{fields[-1][2]} {text}"
        else:
            raise LessonParseError(
                f"expected a line that starts with one of {', '.join(f'{name.title()}:' for name in field_names)}",
                line.number,
            )
        if len(unescape_text(fields[-1][2])) > MAX_FIELD_CHARACTERS:
            raise LessonParseError(
                f"this is longer than the limit of {MAX_FIELD_CHARACTERS} characters", line.number
            )
    return ((line, name, unescape_text(value)) for line, name, value in fields)


def parse_brainstorm(lines: list[Line]) -> Idea | None:
    """Return the idea tree in `lines`, or None if `lines` is empty."""
    if not lines:
        return None
    path = [_Node(lines[0], "")]
    for line, name, value in _parse_fields(lines, ("question", "example", "comment", "nudge")):
        if name == "question":
            path[0].name = value
        elif name:
            path[-1].fields.append((name, value))
        else:
            while len(path) > 1 and path[-1].line.indent >= line.indent:
                path.pop()
            path[-1].children.append(_Node(line, value))
            path.append(path[-1].children[-1])
            if len(path) > _MAX_IDEA_DEPTH:
                raise LessonParseError(
                    f"the tree of ideas is deeper than the limit of {_MAX_IDEA_DEPTH}", line.number
                )
    if not path[0].name or not path[0].children:
        raise LessonParseError("a brainstorm needs a 'Question:' line and a list of ideas", lines[0].number)

    def build_idea(node: _Node) -> Idea:
        return Idea(
            node.name,
            node.get_values("example"),
            node.get_text("comment"),
            node.get_text("nudge"),
            tuple(map(build_idea, node.children)),
        )

    return build_idea(path[0])


def parse_roleplay(lines: list[Line]) -> RoleplayScript | None:
    """Return the role-play script in `lines`, or None if `lines` is empty."""
    if not lines:
        return None
    root = _Node(lines[0], "")
    field_names = (
        "character",
        "setting",
        "debrief",
        "scene",
        "say",
        "choice",
        "also",
        "score",
        "feedback",
        "next",
    )
    for line, name, value in _parse_fields(lines, field_names):
        parent = root if name in field_names[:4] else root.children[-1] if root.children else None
        if parent and name in field_names[6:]:
            parent = parent.children[-1] if parent.children else None
        if parent is None:
            raise LessonParseError(
                f"this line needs a '{'Choice' if root.children else 'Scene'}:' line above it", line.number
            )
        if name == "score" and not re.fullmatch(r"-?\d{1,3}", value):
            raise LessonParseError("a score must be a whole number", line.number)
        if name in ("scene", "choice"):
            parent.children.append(_Node(line, value))
        else:
            parent.fields.append((name, value))
    if not root.get_text("character") or not root.children or not root.children[0].children:
        raise LessonParseError(
            "a role-play needs a 'Character:' line and a first scene with choices", lines[0].number
        )
    scenes = {scene.name.casefold(): scene for scene in root.children}
    for scene in root.children:
        if scenes[scene.name.casefold()] is not scene or not scene.get_text("say"):
            raise LessonParseError("each scene needs a name of its own and a 'Says:' line", scene.line.number)
        for choice in scene.children:
            if not choice.name or (
                choice.get_text("next") and choice.get_text("next").casefold() not in scenes
            ):
                raise LessonParseError(
                    f"this choice is empty, or leads to '{choice.get_text('next')}', which is not a scene",
                    choice.line.number,
                )
    return RoleplayScript(
        root.get_text("character"),
        root.get_text("setting"),
        root.get_text("debrief"),
        tuple(map(_build_scene, root.children)),
    )


def _build_scene(node: _Node) -> Scene:
    choices = (
        Choice(
            (choice_node.name, *choice_node.get_values("also")),
            int((choice_node.get_values("score") or ("0",))[-1]),
            choice_node.get_text("feedback"),
            choice_node.get_text("next"),
        )
        for choice_node in node.children
    )
    return Scene(node.name, node.get_text("say"), tuple(choices))
