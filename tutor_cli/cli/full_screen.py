"""Launchers of the full-screen apps."""

import logging
import os
import sys
from collections.abc import Callable, Sequence

from tutor_cli.cli.debug_log import redirect_log_to_file
from tutor_cli.domain.lesson import Lesson
from tutor_cli.services.import_editor import ImportEditor
from tutor_cli.services.replay import ReplayScript
from tutor_cli.services.review_queue import ReviewQueue
from tutor_cli.services.session_factory import SessionOptions
from tutor_cli.tui.app import TutorApp
from tutor_cli.tui.screens.import_screen import ImportApp
from tutor_cli.tui.screens.review import ReviewApp

logger = logging.getLogger(__name__)


def run_tutor_app(
    device: str,
    options: SessionOptions | None = None,
    lesson: Lesson | None = None,
    script: ReplayScript | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Run a `TutorApp` with these arguments until it exits, and raise the `TutorError` that ended it, if any."""
    with redirect_log_to_file():
        logger.info("Starting the full-screen app, device=%s", device)
        app = TutorApp(device, options, lesson, script, notes)
        if error := app.run():
            raise error
    if app.is_installing:
        # The thread cannot be interrupted. The next install resumes its download and clears its staging.
        os._exit(app.return_code or 0)
    if app.return_code:
        sys.exit(app.return_code)


def run_import_app(editor: ImportEditor, save_lessons: Callable[[], None]) -> bool:
    """Run an `ImportApp` until it exits, and return whether the lessons were saved."""
    with redirect_log_to_file():
        app = ImportApp(editor, save_lessons)
        is_saved = bool(app.run())
    if app.return_code:
        sys.exit(app.return_code)
    return is_saved


def run_review_app(queue: ReviewQueue) -> None:
    """Run a `ReviewApp` on `queue` until it exits."""
    with redirect_log_to_file():
        logger.info("Starting the review app with %d items", len(queue.items))
        ReviewApp(queue).run()
