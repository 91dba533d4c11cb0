"""`tutor progress` and `tutor practice`."""

from tutor_cli.cli.options import Device, Json, Plain, StudentName


def show_progress(student: StudentName = None, json: Json = False) -> None:
    """Show a student's skills and lessons, and what to read next."""
    from dataclasses import asdict

    from tutor_cli.cli.output import print_error, print_json, print_output
    from tutor_cli.lesson_io.library import load_library
    from tutor_cli.presentation.report_text import format_progress
    from tutor_cli.services.mastery import get_student_progress, recommend_lesson
    from tutor_cli.storage.attempts import get_completion_by_name
    from tutor_cli.storage.students import get_student

    student_id = get_student(student or "").id
    progress = get_student_progress(student_id)
    library = load_library(print_error)
    recommendation = recommend_lesson(progress, library, get_completion_by_name(student_id, library))
    lesson_name, reason = recommendation or (None, "")
    if json:
        print_json(asdict(progress) | {"next": lesson_name})
        return
    lines = list(format_progress(progress))
    if lesson_name:
        lines += ["", f"Next: {lesson_name} ({reason})."]
    print_output("\n".join(lines))


def run_practice(
    student: StudentName = None, plain: Plain = False, json: Json = False, device: Device = "auto"
) -> None:
    """Go over missed questions and looked-up words that are due."""
    from datetime import UTC, datetime

    from tutor_cli.cli.commands.study import run_session
    from tutor_cli.cli.output import print_error
    from tutor_cli.services.session_factory import SessionOptions
    from tutor_cli.services.spaced_repetition import get_due_cards
    from tutor_cli.storage.students import get_student

    student_name = student or ""
    if due_cards := get_due_cards(get_student(student_name).id, datetime.now(UTC)):
        options = SessionOptions(student_name, practice=due_cards.questions)
        run_session(due_cards.lesson, options, device, notes=[], plain=plain, json=json)
    else:
        print_error("Nothing is due today. Missed questions and new words come back after a day.")
