"""Coverage-guided fuzzing of this project's parsers: python -m tests.fuzz -max_total_time=60"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tutor_cli"]):
    from tutor_cli.domain.answer_key import parse_answer_key
    from tutor_cli.errors import TutorError
    from tutor_cli.generation.backend import create_backends
    from tutor_cli.lesson_io.loader import import_file
    from tutor_cli.lesson_io.markdown_writer import format_markdown
    from tutor_cli.services.batch_grading import parse_answer_row
    from tutor_cli.storage.transcript import parse_transcript

SUFFIXES = ("txt", "md", "csv", "gift", "json", "html")
LEXICAL_BACKENDS = create_backends(None)


def run_fuzz_target(data):
    """Pass `data` to the parser that its first byte selects."""
    # One index for each suffix, one for the transcript parser and one for the grader.
    parser_index = data[0] % (len(SUFFIXES) + 2) if data else 0
    text = data[1:].decode(errors="ignore")
    with suppress(TutorError):
        if parser_index < len(SUFFIXES):
            for result in import_file(Path(f"a.{SUFFIXES[parser_index]}"), None, text.encode()):
                list(map(parse_answer_key, result.lesson.questions))
                import_file(Path("a.md"), None, format_markdown(result.lesson).encode())
        elif parser_index == len(SUFFIXES) and text.strip():
            parse_transcript(text, Path("a.jsonl"))
        else:
            utterance, _, key = text[:300].partition("\n")
            parse_answer_row(
                {"student": utterance, "question": "What was it?", "answers": [key]}, LEXICAL_BACKENDS
            )


if __name__ == "__main__":
    atheris.Setup(sys.argv, run_fuzz_target)
    atheris.Fuzz()
