"""The `tutor` command. Commands import their dependencies lazily, which keeps `--help` fast.

The docstring of a command function is its `--help` text.
"""

import gc
import logging
import os
import sys

import typer

from tutor_cli.cli.commands.admin import manage_pin, run_delete, run_export, run_merge
from tutor_cli.cli.commands.chat import manage_chat
from tutor_cli.cli.commands.check import check_lessons
from tutor_cli.cli.commands.contact import manage_contact
from tutor_cli.cli.commands.doctor import run_doctor
from tutor_cli.cli.commands.import_lesson import import_lesson
from tutor_cli.cli.commands.lessons import list_lessons
from tutor_cli.cli.commands.mark import mark_answers
from tutor_cli.cli.commands.models import models_app
from tutor_cli.cli.commands.progress import run_practice, show_progress
from tutor_cli.cli.commands.replay import run_demo, run_replay
from tutor_cli.cli.commands.report import show_report
from tutor_cli.cli.commands.review import run_review
from tutor_cli.cli.commands.root import run_root_command
from tutor_cli.cli.commands.study import study_lesson
from tutor_cli.cli.options import ERROR_EXIT_CODE
from tutor_cli.cli.streams import configure_streams
from tutor_cli.errors import TutorError

# Startup allocates many objects and almost no garbage, so collect less often than the default.
_GC_THRESHOLDS = (200_000, 20, 20)

logger = logging.getLogger(__name__)

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(run_root_command)
app.command("study")(study_lesson)
app.command("lessons")(list_lessons)
app.command("replay")(run_replay)
app.command("demo")(run_demo)
app.command("mark")(mark_answers)
app.command("check")(check_lessons)
app.command("import")(import_lesson)
app.command("progress")(show_progress)
app.command("practice")(run_practice)
app.command("report")(show_report)
app.command("review")(run_review)
app.command("export")(run_export)
app.command("merge")(run_merge)
app.command("delete")(run_delete)
app.command("pin")(manage_pin)
app.command("contact")(manage_contact)
app.command("chat")(manage_chat)
app.command("doctor")(run_doctor)
app.add_typer(models_app, name="models")


def main() -> None:
    """Run the command in `sys.argv`, and report a `TutorError` as one line on standard error."""
    configure_streams()
    # Idle OpenBLAS threads busy-wait, and would compete with the inference threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(*_GC_THRESHOLDS)
    try:
        app(prog_name="tutor")
    except TutorError as error:
        from tutor_cli.cli.output import print_error

        logger.debug("The command failed", exc_info=True)
        print_error(str(error))
        sys.exit(ERROR_EXIT_CODE)
