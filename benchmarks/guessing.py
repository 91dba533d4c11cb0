"""Credit for students who never read, and delay for one who does: python -m benchmarks.guessing DATA"""

import os
import tempfile
from collections.abc import Callable, Iterator

from benchmarks.data import create_argument_parser, sample_lessons
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Move, Outcome
from tutor_cli.domain.lesson import Lesson, get_option_letter
from tutor_cli.domain.turn import Turn
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.lesson_io.library import load_library
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.services.session_factory import SessionOptions, start_session

IMPORTED_LESSON_COUNT = 6
MAX_TURNS = 400

# A policy maps the lesson, the last turn and the utterances already tried on this question to an utterance.
type Policy = Callable[[Lesson, Turn, list[str]], str]


def guess_answer(_: Lesson, turn: Turn, tried: list[str]) -> str:
    """Try the options longest first, paste any highlight, and otherwise ask for a hint."""
    indexes = sorted(range(len(turn.options)), key=lambda index: -len(turn.options[index]))
    candidates = [*map(get_option_letter, indexes), *turn.highlights]
    if turn.awaits_evidence:
        candidates.append(str(len(tried) + 1))
    return next((candidate for candidate in candidates if candidate not in tried), "/hint")


def give_key(lesson: Lesson, turn: Turn, _: list[str]) -> str:
    return parse_answer_key(lesson.questions[(turn.question or 1) - 1]).display_text or "I think so"


def run_policy(policy: Policy, lesson: Lesson, backends: Backends) -> Iterator[tuple[Outcome, int]]:
    """Yield the outcome of each marked question, and the number of utterances that it took."""
    with start_session(lesson, SessionOptions(fresh=True), backends) as session:
        turn = session.start()
        tried: list[str] = []
        for _ in range(MAX_TURNS):
            if turn.move == Move.FINISH:
                return
            if turn.move == Move.CHAT:
                turn = session.submit_utterance("/skip")
                continue
            tried.append(policy(lesson, turn, tried))
            turn = session.submit_utterance(tried[-1])
            if turn.outcome:
                if turn.outcome != Outcome.SHARED:
                    yield turn.outcome, len(tried)
                tried = []
    raise RuntimeError(f"lesson {lesson.title!r} did not finish in {MAX_TURNS} turns")


def main() -> None:
    arguments = create_argument_parser(__doc__).parse_args()
    backends = create_backends(ModelRegistry())
    lesson_sets = {"bundled": list(load_library(print).values())} | {
        name: sample_lessons(arguments.data_directory, name, IMPORTED_LESSON_COUNT, arguments.seed)
        for name in ("onestopqa-dev", "race-dev")
    }
    with tempfile.TemporaryDirectory() as home_directory:
        os.environ["TUTOR_HOME"] = home_directory
        for name, lessons in lesson_sets.items():
            for policy in (guess_answer, give_key):
                results = [result for lesson in lessons for result in run_policy(policy, lesson, backends)]
                credit_count = sum(outcome in (Outcome.ALONE, Outcome.HELPED) for outcome, _ in results)
                immediate_count = results.count((Outcome.ALONE, 1))
                print(
                    f"{name}, {policy.__name__}: credited with {credit_count} of {len(results)},"
                    f" {immediate_count} on the first utterance"
                )


if __name__ == "__main__":
    main()
