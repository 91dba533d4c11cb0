"""Consistency between templates.toml and the code that renders it."""

import ast
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

import tutor_cli
from tests.helpers import GOAT
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.hints.hint import Hint, HintType
from tutor_cli.dialogue.manager import ACTIVITIES, list_activities
from tutor_cli.dialogue.question_description import DESCRIBED_QUESTION_WORDS
from tutor_cli.dialogue.templates import TEMPLATES_PATH, TemplateRenderer
from tutor_cli.domain.enums import Intent, Move, Verdict
from tutor_cli.generation.backend import create_backends
from tutor_cli.nlu.explanation_scorer import STRATEGIES, Fault
from tutor_cli.nlu.pipeline import NluResult

PACKAGE_DIRECTORY = Path(tutor_cli.__file__).parent
RENDERER_NAMES = ("render", "_render")
# The dialogue manager never passes these intents to an activity. Only an activity assigns JUSTIFICATION.
MANAGER_INTENTS = {
    Intent.CONCERN,
    Intent.QUIT,
    Intent.RETURN_TO_LESSON,
    Intent.JUSTIFICATION,
    Intent.SIMPLIFY,
}
# Each activity handles these intents before it reaches the key "aside.{intent}".
SPECIAL_CASE_INTENTS = {
    Intent.ANSWER,
    Intent.SKIP,
    Intent.DEFINE_WORD,
    Intent.ABOUT_TEXT,
    Intent.ABOUT_TASK,
    Intent.UNCLEAR,
    Intent.DONT_KNOW,
}
# For each f-string key, the values that its replacement field can have.
VALUES_BY_KEY_PATTERN = {
    "aside.{}": set(Intent) - MANAGER_INTENTS - SPECIAL_CASE_INTENTS,
    "aside.check_{}": set(Verdict),
    "checkup.{}": set(Verdict),
    "asks.{}": set(DESCRIBED_QUESTION_WORDS),
    "explain.{}": set(get_args(Fault.__value__)),
    "explain.next.{}": {"whole", "elaboration", "prediction", "keep_on"},
    "explain.quality_{}": {1, 2, 3},
    "strategy.{}.is": set(STRATEGIES),
    "strategy.{}.generic": set(STRATEGIES),
    "strategy.{}.tip": set(STRATEGIES),
}
MAX_TURNS = 200


@dataclass(frozen=True)
class RenderCall:
    """A template key that the call at `location` can render, and the names of its keyword arguments."""

    location: str
    key: str
    argument_names: frozenset[str]


def flatten_templates(table, prefix=""):
    """Return the variants of each template in the nested `table`, by dotted key."""
    variants_by_key = {}
    for name, value in table.items():
        if isinstance(value, dict):
            variants_by_key |= flatten_templates(value, f"{prefix}{name}.")
        else:
            variants_by_key[f"{prefix}{name}"] = value
    return variants_by_key


def expand_keys(expression, location):
    """Return every key that `expression` can evaluate to. Raise `ValueError` if they are unknown."""
    match expression:
        case ast.Constant(value=str(key)):
            return [key]
        case ast.IfExp():
            return expand_keys(expression.body, location) + expand_keys(expression.orelse, location)
        case ast.JoinedStr(values=parts):
            pattern = "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in parts)
            if pattern not in VALUES_BY_KEY_PATTERN:
                raise ValueError(f"{location}: key pattern {pattern!r} is not in VALUES_BY_KEY_PATTERN")
            return [pattern.format(value) for value in VALUES_BY_KEY_PATTERN[pattern]]
    raise ValueError(f"{location}: key {ast.unparse(expression)} is not a literal, conditional or f-string")


def find_render_calls(source, filename):
    """Yield a `RenderCall` for each key of each renderer call in the Python code `source`."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in RENDERER_NAMES:
                location = f"{filename}:{node.lineno}"
                argument_names = frozenset(keyword.arg for keyword in node.keywords if keyword.arg)
                for key in expand_keys(node.args[0], location):
                    yield RenderCall(location, key, argument_names)


def get_placeholders(variants):
    """Return the names of the replacement fields in the format strings `variants`."""
    return {name for variant in variants for _, name, _, _ in Formatter().parse(variant) if name is not None}


@pytest.fixture(scope="module")
def templates():
    return flatten_templates(tomllib.loads(TEMPLATES_PATH.read_text(encoding="utf-8")))


@pytest.fixture(scope="module")
def render_calls():
    """Return the renderer calls in every module that refers to `TemplateRenderer`."""
    calls = []
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        if TemplateRenderer.__name__ in source:
            calls.extend(find_render_calls(source, path.relative_to(PACKAGE_DIRECTORY)))
    return calls


def test_every_rendered_key_exists(templates, render_calls):
    assert [call for call in render_calls if call.key not in templates] == []


def test_every_template_is_rendered(templates, render_calls):
    assert templates.keys() - {call.key for call in render_calls} == set()


def test_every_call_supplies_exactly_the_placeholders_of_its_template(templates, render_calls):
    mismatches = [
        (call, get_placeholders(templates[call.key]))
        for call in render_calls
        if call.key in templates and call.argument_names != get_placeholders(templates[call.key])
    ]
    assert mismatches == []


def test_every_template_is_a_non_empty_list_of_non_empty_strings(templates):
    for key, variants in templates.items():
        assert isinstance(variants, list) and variants, key
        assert all(isinstance(variant, str) and variant for variant in variants), key


def test_find_render_calls_expands_conditionals_and_enum_values():
    source = 'render("a.b" if flag else "a.c", word=1)\nself._render(f"checkup.{verdict}")'
    assert {(call.key, call.argument_names) for call in find_render_calls(source, "example.py")} == {
        ("a.b", frozenset({"word"})),
        ("a.c", frozenset({"word"})),
        *((f"checkup.{verdict}", frozenset()) for verdict in Verdict),
    }


@pytest.mark.parametrize("source", ["render(key)", 'render(f"undeclared.{name}")'])
def test_find_render_calls_rejects_unresolvable_keys(source):
    with pytest.raises(ValueError, match=r"example\.py:1: key"):
        list(find_render_calls(source, "example.py"))


@pytest.mark.parametrize("activity_type", list_activities(GOAT))
def test_activity_responds_to_every_non_answer_intent_at_every_step(activity_type):
    """Verify `SPECIAL_CASE_INTENTS`: a missing key or placeholder raises `KeyError` here."""
    activity = ACTIVITIES[activity_type](DialogueContext(GOAT, 0, create_backends(None)))
    render = TemplateRenderer(0)
    turn = activity.create_opening_turn(render)
    for _ in range(MAX_TURNS):
        activity.apply_turn(turn)
        for intent in sorted(set(Intent) - MANAGER_INTENTS - {Intent.ANSWER}):
            assert activity.handle_utterance("hmm", NluResult(intent), render).text, intent
        turn = replace(activity.handle_utterance("/skip", NluResult(Intent.SKIP), render), intent=Intent.SKIP)
        if turn.move == Move.FINISH:
            break
    assert turn.move == Move.FINISH


def test_hint_ids_match_the_stored_values():
    assert {hint_type.value for hint_type in HintType} == {
        "author",
        "method",
        "paragraph",
        "guide",
        "ends",
        "fewer",
        "starter",
        "check",
        "each option",
        "key words",
        "highlight",
    }
    assert Hint(HintType.HIGHLIGHT, "").id == "highlight"
    assert Hint(HintType.AUTHORED, "", id_suffix="2").id == "author 2"
