"""Construction of true/false/not given, matching and ordering questions from their parts."""

import hashlib
from collections.abc import Sequence

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import GAP, Question
from tutor_cli.domain.lesson_factory import build_question
from tutor_cli.domain.truth_options import TRUTH_OPTIONS, parse_truth_option
from tutor_cli.errors import LessonParseError


def build_not_given_question(statement: str, answer: str = "") -> Question:
    """Return a true/false/not given question. `answer` is a spelling such as "T" or "NG", or "" for no key."""
    option = parse_truth_option(answer)
    if answer and option is None:
        raise LessonParseError(f"has the answer '{answer}'; expected 'true', 'false' or 'not given'")
    return build_question(statement, [option] if option else [], TRUTH_OPTIONS)


def build_matching_questions(
    pairs: Sequence[tuple[str, str]], options: Sequence[str] = (), instruction: str = ""
) -> list[Question]:
    """Return one multiple-choice question for each prompt and match in `pairs`. An unknown match is "".

    `options` is the displayed column of matches. By default it is the matches of `pairs`, shuffled.
    """
    options = options or shuffle_options(list(dict.fromkeys(match for _, match in pairs if match)))
    return [
        build_question(
            _format_matching_prompt(prompt, instruction),
            [match] if match else [],
            options,
            prefer_letter=False,
        )
        for prompt, match in pairs
    ]


def _format_matching_prompt(prompt: str, instruction: str) -> str:
    if instruction:
        return f"{instruction} {prompt}"
    if prompt.endswith("?") or GAP in prompt:
        return prompt
    return f"Which one goes with “{prompt}”?"


def build_ordering_question(text: str, ordered_items: Sequence[str]) -> Question:
    """Return a question whose key is `ordered_items`, and whose options are those items shuffled."""
    return build_question(
        text, ordered_items, shuffle_options(ordered_items), answer_mode=AnswerMode.ORDER, prefer_letter=False
    )


def shuffle_options(options: Sequence[str]) -> list[str]:
    """Return `options` in a deterministic order that differs from the given one."""
    shuffled = sorted(options, key=lambda option: hashlib.sha256(option.encode(errors="replace")).digest())
    return shuffled[1:] + shuffled[:1] if shuffled == list(options) else shuffled
