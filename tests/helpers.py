"""Shared test data, and helpers that run a conversation or grade an answer."""

from pathlib import Path

from tutor_cli.generation.backend import create_backends
from tutor_cli.lesson_io.loader import import_file
from tutor_cli.services.batch_grading import parse_answer_row
from tutor_cli.services.session_factory import SessionOptions, start_session

FIXTURES = Path(__file__).parent / "fixtures"
GOAT_FILE = FIXTURES / "goat.md"
GOAT = import_file(GOAT_FILE)[0].lesson
DISCLOSURE = "my dad hits me and i am scared to go home"
LEXICAL_BACKENDS = create_backends(None)


def run_conversation(*utterances, lesson=GOAT, backends=LEXICAL_BACKENDS, **session_options):
    """Run and store a session. Return its opening turn, then one turn for each of `utterances`."""
    with start_session(lesson, SessionOptions(**session_options), backends) as session:
        return [session.start(), *map(session.submit_utterance, utterances)]


def get_last_turn(*utterances, **options):
    """Return the reply to the last of `utterances` in a new attempt."""
    return run_conversation(*utterances, fresh=True, **options)[-1]


def get_verdict(utterance, key, backends=LEXICAL_BACKENDS, question="What was it?", **row_fields):
    """Return the verdict on `utterance` as an answer to `question`, whose answer key is `key`."""
    row = {"student": utterance, "question": question, "answers": [key], **row_fields}
    return parse_answer_row(row, backends).verdict
