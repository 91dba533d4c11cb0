"""The Textual app: navigation between screens, and installation of the models in the background."""

import logging
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Thread
from typing import ClassVar

from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.reactive import reactive

from tutor_cli.dialogue.manager import list_activities
from tutor_cli.domain.enums import ActivityType
from tutor_cli.domain.lesson import Lesson
from tutor_cli.errors import TutorError
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.services.model_setup import format_download_size, install_models, load_backends
from tutor_cli.services.replay import ReplayScript
from tutor_cli.services.review_queue import ReviewQueue
from tutor_cli.services.session_factory import SessionOptions, start_session
from tutor_cli.storage.pin import is_pin_set, verify_pin
from tutor_cli.storage.students import get_or_create_student
from tutor_cli.tui.screens.dialogs import ChoiceDialog, InputDialog, notify_on_error
from tutor_cli.tui.screens.enrolment import prompt_for_name, prompt_for_rating
from tutor_cli.tui.screens.lesson_picker import LessonPicker
from tutor_cli.tui.screens.report import ReportScreen
from tutor_cli.tui.screens.study import StudyScreen
from tutor_cli.tui.themes import DARK_THEME, LIGHT_THEME, apply_theme, is_color_disabled
from tutor_cli.tui.widgets.status_bar import StatusBar

_NO_MODELS_STATUS = "No models: answers are marked by word matching."
_INSTALL_PROMPT = (
    "The tutor understands answers much better with its four language models. Setting them up downloads {size} "
    "from huggingface.co, once. You can read while that happens. Nothing that you type ever leaves this computer."
)
_ACTIVITY_LABELS: dict[str, str] = {
    ActivityType.QUESTIONS: "Questions: answer, with hints if you need them",
    ActivityType.EXPLAIN: "Explain: put sentences into your own words",
    ActivityType.CHECKUP: "Checkup: see how well you understand as you read",
    ActivityType.BRAINSTORM: "Brainstorm: think of as many ideas as you can",
    ActivityType.ROLEPLAY: "Role-play: talk to someone from the text",
}
_NOTE_TIMEOUT_SECONDS = 10
_WARNING_TIMEOUT_SECONDS = 15
_PROGRESS_BAR_WIDTH_CELLS = 20

logger = logging.getLogger(__name__)


class TutorApp(App[TutorError]):
    """Replays `script` if given, or else studies `lesson` if given, or else opens the lesson picker.

    `notes` are displayed as notifications at startup. `run` returns the `TutorError` that ended the app, if any.
    """

    CSS_PATH = "app.tcss"
    TITLE = "Reading tutor"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c,ctrl+q", "quit", show=False, priority=True)]

    status = reactive("")  # `StatusBar` watches this attribute by name

    def __init__(
        self,
        device: str,
        options: SessionOptions | None = None,
        lesson: Lesson | None = None,
        script: ReplayScript | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(ansi_color=is_color_disabled())
        self._device = device
        self._options = options or SessionOptions()
        self._lesson = lesson
        self._script = script
        self._notes = notes
        self._backends = load_backends(device, lambda message: print(message, file=sys.stderr), quiet=True)
        self._needs_enrolment = self._options.student is None
        self._install_thread = Thread(target=self._run_installation, daemon=True)

    @property
    def is_installing(self) -> bool:
        """Whether the thread that installs the models is running."""
        return self._install_thread.is_alive()

    def compose(self) -> ComposeResult:
        yield StatusBar()  # visible behind the dialogs that precede the first screen

    def on_mount(self) -> None:
        apply_theme(self)
        for note in self._notes:
            self.notify(note, markup=False, timeout=_NOTE_TIMEOUT_SECONDS)
        self._run_startup()

    def action_switch_theme(self) -> None:
        self.theme = LIGHT_THEME.name if self.theme == DARK_THEME.name else DARK_THEME.name

    @work
    async def _run_startup(self) -> None:
        """Offer to install missing models, then open the first screen."""
        if self._backends.fingerprint is None:
            self.status = _NO_MODELS_STATUS
            if not self._script:
                await self._offer_installation()
        try:
            if self._script:
                session = self._script.create_session(self._backends)
                await self.push_screen_wait(StudyScreen(session, self._script.utterances))
            elif (student_name := await self._get_student_name()) is not None:
                self._options = replace(self._options, student=student_name)
                if not self._lesson:
                    await self.push_screen(LessonPicker(get_or_create_student(student_name)))
                    return
                await self._run_session(self._lesson, self._options)
        except TutorError as error:
            self.exit(error)
        else:
            self.exit()

    async def _offer_installation(self) -> None:
        """Prompt to download the models, and start the install thread if the user accepts."""
        size = format_download_size()
        choices = (f"Download them ({size})", "Not now")
        dialog = ChoiceDialog("Welcome to the reading tutor", _INSTALL_PROMPT.format(size=size), choices)
        if await self.push_screen_wait(dialog) == 0:
            self._install_thread.start()

    async def _get_student_name(self) -> str | None:
        """Return the name from the options or else from a prompt, or None if the prompt is cancelled."""
        if self._needs_enrolment:
            return await prompt_for_name(self)
        return self._options.student

    async def _run_session(self, lesson: Lesson, options: SessionOptions) -> None:
        """Run a study screen on `lesson`, then prompt for a self-rating if it was finished."""
        session = start_session(lesson, options, self._backends)
        await self.push_screen_wait(StudyScreen(session))
        if self._needs_enrolment and session.dialogue.is_finished:
            await prompt_for_rating(self, options.student or "")

    @work
    async def on_lesson_picker_lesson_selected(self, event: LessonPicker.LessonSelected) -> None:
        """Run the practice questions of `event`, or else the activity that the student selects."""
        with notify_on_error(self):
            if event.practice:
                await self._run_session(event.lesson, replace(self._options, practice=event.practice))
                return
            activities = list_activities(event.lesson)
            labels = [_ACTIVITY_LABELS[activity] for activity in activities]
            dialog = ChoiceDialog(event.lesson.title, "How would you like to study it?", labels)
            if (selected_index := await self.push_screen_wait(dialog)) is not None:
                options = replace(self._options, activity=activities[selected_index], lesson_path=event.path)
                await self._run_session(event.lesson, options)

    @work
    async def action_open_report(self) -> None:
        """Open the report screen, after verifying the PIN if one is set."""
        with notify_on_error(self):
            has_pin = is_pin_set()
            if has_pin:
                dialog = InputDialog("For the teacher", "Type the PIN.", is_password=True)
                pin = await self.push_screen_wait(dialog)
                if pin is None:
                    return
                verify_pin(pin, time.time())
            await self.push_screen(
                ReportScreen(lambda: ReviewQueue(self._backends), include_concerns=has_pin)
            )

    def _run_installation(self) -> None:
        """Install the models and switch to them, or report the failure. Runs on the install thread."""
        try:
            warning = install_models(self._report_install_progress)
            self.call_from_thread(
                self._switch_backends, create_backends(ModelRegistry(self._device)), warning
            )
        except Exception as error:  # an uncaught exception would leave the progress bar frozen
            logger.debug("Could not install the models", exc_info=True)
            message = (
                str(error) if isinstance(error, TutorError) else f"Could not install the models: {error!r}."
            )
            with suppress(RuntimeError):  # the app has already exited
                self._set_status_from_thread(f"{_NO_MODELS_STATUS} {message}")

    def _report_install_progress(self, description: str, fraction: float) -> None:
        filled_width = round(fraction * _PROGRESS_BAR_WIDTH_CELLS)
        progress_bar = ("█" * filled_width).ljust(_PROGRESS_BAR_WIDTH_CELLS, "░")
        self._set_status_from_thread(f"{progress_bar} {fraction:.0%}  {description}")

    def _set_status_from_thread(self, status: str) -> None:
        if status != self.status:
            self.call_from_thread(setattr, self, "status", status)

    def _switch_backends(self, backends: Backends, warning: str | None) -> None:
        """Use `backends` in open and future sessions, and display the installer's `warning`, if any."""
        self._backends = backends
        self.status = ""
        for screen in self.screen_stack:
            if isinstance(screen, StudyScreen):
                screen.session.set_backends(backends)
        self.notify("The models are ready.")
        if warning:
            self.notify(warning, severity="warning", markup=False, timeout=_WARNING_TIMEOUT_SECONDS)
