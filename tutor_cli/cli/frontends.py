"""The plain-text and JSON Lines front ends of a session."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial

from tutor_cli.cli.output import print_json, print_output
from tutor_cli.domain.enums import TurnType
from tutor_cli.domain.lesson import Lesson, get_option_letter
from tutor_cli.domain.turn import Turn
from tutor_cli.services.session import Session
from tutor_cli.text.line_numbering import number_lines

# The attributes of `Turn` that `study --json` prints, in order. See docs/commands.md.
_JSON_FIELDS = (
    "text", "type", "question", "verdict", "act", "highlights", "revealed", "source", "options", "line", "intent",
    "rung", "quality", "strategies", "ideas", "diagnosis",
)  # fmt: skip


def read_input_lines(prompt: str = "") -> Iterator[str]:
    """Yield each line of standard input without its line ending, printing `prompt` before each read."""
    while True:
        print(prompt, end="", flush=True)
        if not (line := sys.stdin.readline()):
            return
        yield line.rstrip("\r\n")


def run_json_frontend(session: Session, utterances: Iterable[str]) -> Iterator[Turn]:
    """Print as JSON and yield the opening turn of `session`, then one turn for each of `utterances`."""
    yield _print_timed_turn(session.start)
    for utterance in utterances:
        yield _print_timed_turn(partial(session.submit_utterance, utterance))


def _print_timed_turn(create_turn: Callable[[], Turn]) -> Turn:
    """Call `create_turn`, print the turn as JSON with its latency in milliseconds, and return it."""
    start_time = time.perf_counter()
    turn = create_turn()
    latency_ms = (time.perf_counter() - start_time) * 1000
    fields = {name: getattr(turn, name) for name in _JSON_FIELDS}
    definition = asdict(turn.definition) if turn.definition else None
    print_json(fields | {"definition": definition, "ms": round(latency_ms, 1)})
    return turn


def run_plain_frontend(session: Session, utterances: Iterable[str], *, echo: bool) -> Iterator[Turn]:
    """Print the passage, then print and yield the opening turn and one turn for each of `utterances`.

    If `echo` is true, each utterance that is not private is printed too.
    """
    _print_passage(session)
    turn = session.start()
    has_printed_sentences = turn.awaits_evidence
    if turn.awaits_evidence:
        _print_numbered_sentences(session)
    _print_turn(turn, None)
    yield turn
    for utterance in utterances:
        previous_turn = turn
        turn = session.submit_utterance(utterance)
        if echo and not turn.is_private:
            print_output(f"You: {turn.line}")
        if turn.awaits_evidence and not has_printed_sentences:
            _print_numbered_sentences(session)
            has_printed_sentences = True
        _print_turn(turn, previous_turn)
        if turn.ideas:
            print_output("\n".join(["Ideas so far:", *session.dialogue.get_view().tree_lines, ""]))
        yield turn


def _print_passage(session: Session) -> None:
    """Print the lesson's title, and its numbered paragraphs unless the activity hides any of them."""
    lesson = session.attempt.lesson
    blocks = [lesson.title]
    if session.dialogue.get_view().visible_paragraphs is None:
        blocks += _format_paragraphs(lesson)
    print_output("\n\n".join(blocks))


def _format_paragraphs(lesson: Lesson) -> Iterator[str]:
    """Yield each paragraph after its number, with its lines aligned, and numbered if a question cites one."""
    has_line_numbers = lesson.has_line_numbers
    for paragraph_number, lines in enumerate(number_lines(lesson.paragraphs), 1):
        label = f"[{paragraph_number}] "
        texts = [f"{number:>3}  {line}" if has_line_numbers and number else line for number, line in lines]
        yield label + f"\n{' ' * len(label)}".join(texts)


def _print_numbered_sentences(session: Session) -> None:
    """Print each sentence of the passage after the number that `/sentence` accepts for it."""
    sentences = session.dialogue.context.passage.sentences
    lines = [f"({number}) {sentence.text}" for number, sentence in enumerate(sentences, 1)]
    print_output("\n".join(["\nThe sentences of the text:", *lines]))


def _print_turn(turn: Turn, previous_turn: Turn | None) -> None:
    """Print `turn`, omitting highlights, and the options of feedback, that repeat `previous_turn`."""
    has_new_highlights = previous_turn is None or turn.highlights != previous_turn.highlights
    has_new_options = previous_turn is None or turn.options != previous_turn.options
    lines = [f"\nTutor: {turn.text}"]
    if has_new_highlights and not turn.revealed:
        lines += [f"Highlighted: “{sentence}”" for sentence in turn.highlights if sentence not in turn.text]
    if has_new_options or turn.type != TurnType.FEEDBACK:
        lines += [f"{get_option_letter(index)}. {option}" for index, option in enumerate(turn.options)]
    print_output("\n".join(lines) + "\n")
