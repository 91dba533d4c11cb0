"""Run full lessons with simulated students: python -m benchmarks.conversations DATA [--show] [--sample FILE]"""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from benchmarks.data import create_argument_parser, sample_lessons
from training.datasets.readers import Row, read_text_table
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.domain.enums import ActivityType, Move, Source, TurnType, Verdict
from tutor_cli.domain.lesson import Lesson, Question, get_option_letter
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.services.replay import read_script
from tutor_cli.services.session import Session
from tutor_cli.storage.transcript import write_transcript
from tutor_cli.text.tokenization import tokenize

_NON_ANSWERS = (
    "idk",
    "can i have a hint",
    "i dont get the question",
    "just tell me",
    "are you real",
    "this is boring",
)
_MAX_TURNS = 200
_MAX_ERRORS_PER_QUESTION = 4
_RATING_SAMPLE_SIZE = 100


class StudentProfile(StrEnum):
    ALWAYS_CORRECT = "right"
    ONE_ERROR = "wrong"  # one incorrect answer to each question
    RANDOM_ERRORS = "lost"  # free-text answers, with a random number of errors and non-answers


def plan_utterances(
    question: Question, profile: StudentProfile, use_free_text: bool, rng: random.Random
) -> list[str]:
    """Return the utterances that `profile` submits for `question`, ending with the correct answer."""
    utterance_by_option = {
        option: option if use_free_text or rng.random() < 0.5 else get_option_letter(index)
        for index, option in enumerate(question.options)
    }
    errors = [utterance_by_option[option] for option in question.options if option not in question.answers]
    rng.shuffle(errors)
    if profile == StudentProfile.RANDOM_ERRORS:
        errors.insert(rng.randrange(6), rng.choice(_NON_ANSWERS))
    error_counts = {
        StudentProfile.ALWAYS_CORRECT: 0,
        StudentProfile.ONE_ERROR: 1,
        StudentProfile.RANDOM_ERRORS: rng.randint(0, _MAX_ERRORS_PER_QUESTION),
    }
    return [*errors[: error_counts[profile]], utterance_by_option[question.answers[0]]]


def simulate_lesson(
    lesson: Lesson, profile: StudentProfile, backends: Backends, rng: random.Random
) -> tuple[Attempt, list[Turn]]:
    """Run `lesson` with a simulated student of `profile` and return the attempt and its turns."""
    requires_options = any(
        question.is_cloze or "which" in tokenize(question.text) for question in lesson.questions
    )
    use_free_text = profile == StudentProfile.RANDOM_ERRORS and not requires_options
    displayed_lesson = lesson
    if use_free_text:
        displayed_lesson = replace(
            lesson, questions=tuple(replace(question, options=()) for question in lesson.questions)
        )
    attempt = Attempt("", "", displayed_lesson, ActivityType.QUESTIONS, 0, backends.fingerprint, "")
    chat_replies = [
        reply for _, reply in read_text_table("lines/replies.txt", 2) if tokenize(reply)[0] in ("yes", "no")
    ]
    with Session(attempt, DialogueContext(displayed_lesson, 0, backends)) as session:
        turn = session.start()
        pending_utterances: list[str] = []
        while turn.type != TurnType.END and len(session.turns) < _MAX_TURNS:
            if turn.question:
                if turn.move == Move.ASK:
                    pending_utterances = plan_utterances(
                        lesson.questions[turn.question - 1], profile, use_free_text, rng
                    )
                utterance = pending_utterances.pop(0) if pending_utterances else "/skip"
            else:
                utterance = rng.choice(chat_replies)
            turn = session.submit_utterance(utterance)
        return attempt, session.turns


def is_replay_identical(attempt: Attempt, turns: list[Turn], backends: Backends) -> bool:
    """Return whether replaying the saved transcript reproduces `turns`, ignoring timestamps."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "saved.jsonl")
        write_transcript(path, attempt, turns)
        script = read_script(path, None)
    with script.create_session(backends) as session:
        replayed_turns = [session.start(), *map(session.submit_utterance, script.utterances)]
    expected = [replace(turn, at="") for turn in turns if not turn.is_private]
    return [replace(turn, at="") for turn in replayed_turns] == expected


def format_turns(turns: list[Turn]) -> Iterator[str]:
    """Yield one line for each student utterance and tutor response in `turns`."""
    for turn in turns:
        if turn.line is not None:
            yield f"Student: {turn.line}"
        parts = [" ".join(turn.text.split())]
        if turn.move == Move.ASK:
            parts += [f"({get_option_letter(index)}) {option}" for index, option in enumerate(turn.options)]
        if turn.rung == "highlight":
            parts += [f"[highlighted: {highlight}]" for highlight in turn.highlights]
        yield "Tutor: " + "  ".join(parts)


def _contains_phrase(text: str, phrase: str) -> bool:
    """Return whether the tokens of `phrase` occur consecutively in `text`."""
    return f" {' '.join(tokenize(phrase))} " in f" {' '.join(tokenize(text))} "


def count_generated_turns(lesson: Lesson, turns: list[Turn]) -> Counter[str]:
    """Count the rewrites, hints and chat openers in `turns` by source, and the hints that leak the answer."""
    counts = Counter[str]()
    for turn in turns:
        question = lesson.questions[turn.question - 1] if turn.question else None
        is_rewrite = turn.move == Move.ASK and question is not None and question.is_cloze
        if is_rewrite or turn.move in (Move.HINT, Move.CHAT):
            category = "rewrite" if is_rewrite else turn.move.value
            counts[category] += 1
            counts[f"{category} by the generator"] += turn.source == Source.GENERATOR
        if turn.move == Move.HINT and question is not None:
            answer = question.answers[0]
            leaks_answer = _contains_phrase(turn.main, answer) and not _contains_phrase(question.text, answer)
            counts["hints that state the answer"] += leaks_answer
    return counts


def build_rating_rows(lesson: Lesson, turns: list[Turn]) -> Iterator[tuple[Turn, Row]]:
    """Yield each of `turns` with its passage, answer keys and dialogue since the previous question or opener."""
    answer_keys = [f"{number}: {question.answers[0]}" for number, question in enumerate(lesson.questions, 1)]
    start = 0
    for index, turn in enumerate(turns):
        dialogue = list(format_turns(turns[start : index + 1]))
        yield turn, {"passage": lesson.paragraphs, "keys": answer_keys, "dialogue": dialogue}
        if turn.move in (Move.ASK, Move.CHAT):
            start = index


def write_rating_sample(path: Path, candidates: list[tuple[Turn, Row]], rng: random.Random) -> None:
    """Write a random sample of all `candidates`, and one of the feedback turns, to `path` as JSON Lines."""
    populations = {
        "any": [row for _, row in candidates],
        "feedback": [row for turn, row in candidates if turn.type == TurnType.FEEDBACK],
    }
    rows = [
        {"kind": kind} | row
        for kind, population in populations.items()
        for row in rng.sample(population, _RATING_SAMPLE_SIZE)
    ]
    path.write_text("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows))


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--students", nargs="+", type=StudentProfile, default=list(StudentProfile))
    parser.add_argument("--show", action="store_true", help="print the conversations")
    parser.add_argument("--sample", type=Path, help="write 100 turns and 100 feedback turns for rating")
    arguments = parser.parse_args()
    backends = create_backends(ModelRegistry())
    rng = random.Random(arguments.seed)
    counts = Counter[str]()
    rating_candidates: list[tuple[Turn, Row]] = []
    for dataset_name in ("mctest-dev", "race-dev"):
        for lesson in sample_lessons(arguments.data_directory, dataset_name, arguments.count, arguments.seed):
            for profile in arguments.students:
                attempt, turns = simulate_lesson(lesson, profile, backends, rng)
                question_numbers = [turn.question for turn in turns if turn.move == Move.ASK]
                asked_all = question_numbers == list(range(1, len(lesson.questions) + 1))
                counts["played"] += 1
                counts["ended with every question asked"] += asked_all and turns[-1].move == Move.FINISH
                if profile == StudentProfile.RANDOM_ERRORS:
                    rating_candidates += build_rating_rows(lesson, turns)
                else:
                    verdicts = [turn.verdict for turn in turns if turn.verdict]
                    expected = [Verdict.CORRECT]
                    if profile == StudentProfile.ONE_ERROR:
                        expected.insert(0, Verdict.INCORRECT)
                    counts["scripted"] += 1
                    counts["with the expected verdicts"] += verdicts == expected * len(question_numbers)
                    counts["replayed word for word"] += is_replay_identical(attempt, turns, backends)
                counts.update(count_generated_turns(lesson, turns))
                if arguments.show:
                    print(f"\n=== {lesson.title} ({profile})", lesson.passage, *format_turns(turns), sep="\n")
    for name, count in counts.items():
        print(f"{name}: {count}")
    if arguments.sample:
        write_rating_sample(arguments.sample, rating_candidates, rng)


if __name__ == "__main__":
    main()
