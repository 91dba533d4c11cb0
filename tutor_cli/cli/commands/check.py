"""`tutor check`."""

import logging
from typing import Annotated, Any

import typer

from tutor_cli.cli.options import ERROR_EXIT_CODE, Device, Json, KeyFile, PassageFile, resolve_input_name
from tutor_cli.errors import TutorError

# The text of the evidence column, by `evidence_kind`, for a question without evidence sentences.
_EVIDENCE_PLACEHOLDERS = {"whole": "(the whole text)", "background": "(not found in the text)", "none": ""}
_KEY_HEADINGS = {"any": [], "all": ["All of:"], "order": ["In this order:"]}  # by `answer_mode`

logger = logging.getLogger(__name__)


def check_lessons(
    lessons: Annotated[
        list[str] | None, typer.Argument(metavar="LESSON...", help="Names or files; - for standard input.")
    ] = None,
    json: Json = False,
    passage: PassageFile = None,
    key: KeyFile = None,
    device: Device = "auto",
) -> None:
    """Show lessons as the tutor understands them, with warnings."""
    from functools import cache

    from tutor_cli.cli.output import print_error, print_json
    from tutor_cli.lesson_io.library import import_lessons
    from tutor_cli.lesson_io.loader import CompanionFiles
    from tutor_cli.services.lesson_validation import validate_lesson
    from tutor_cli.services.model_setup import load_backends

    get_backends = cache(lambda: load_backends(device, print_error))
    print_report = print_json if json else _print_validation_report
    has_errors = False
    for name in lessons or [resolve_input_name(None)]:
        try:
            import_results = import_lessons(name, CompanionFiles(passage, key))
        except TutorError as error:
            logger.debug("Could not import a lesson", exc_info=True)
            print_error(str(error))
            has_errors = True
            continue
        for import_result in import_results:
            print_report(validate_lesson(import_result, get_backends()))
    if has_errors:
        raise typer.Exit(ERROR_EXIT_CODE)


def _print_validation_report(report: dict[str, Any]) -> None:
    """Print a `report` from `validate_lesson` as a summary, a table of questions and the warnings."""
    from tutor_cli.cli.output import print_output, print_table

    level = report["reading_level"]
    print_output(f"{report['title']}: {report['summary']}.")
    print_output(f"Reading level {level['level']} of 3 (Flesch-Kincaid grade {level['flesch_kincaid']}).")
    rows = [
        (number, *_format_question_cells(question)) for number, question in enumerate(report["questions"], 1)
    ]
    if rows:
        print_table(("", "Question", "Key", "Evidence"), rows, show_lines=True)
    for line in report["left_out"]:
        print_output(f"Left out: {line}")
    for warning in report["warnings"]:
        print_output(f"Warning: {warning}")


def _format_question_cells(question: dict[str, Any]) -> tuple[str, str, str]:
    """Return the prompt, answer key and evidence cells for one `question` of a validation report."""
    from tutor_cli.domain.lesson import get_option_letter

    options = [f"{get_option_letter(index)}. {option}" for index, option in enumerate(question["options"])]
    prompt = "\n".join([question["ask"], *options])
    key_heading = _KEY_HEADINGS[question["answer_mode"]] if question["answers"] else []
    answer_key = "\n".join([*key_heading, *question["answers"]])
    evidence = "\n".join(question["evidence"]) or _EVIDENCE_PLACEHOLDERS[question["evidence_kind"]]
    if question["suggested_answers"]:
        confidence = question["suggestion_confidence"]
        heading = "Suggested, not marked" + ("" if confidence is None else f" ({confidence:.0%})")
        answer_key = "\n".join([f"{heading}:", *question["suggested_answers"]])
        evidence = "\n".join(question["suggestion_evidence"])
    return prompt, answer_key, evidence
