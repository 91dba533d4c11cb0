"""The status of the models, displayed on the main screens."""

from textual.content import Content
from textual.widgets import Static


class StatusBar(Static):
    """Displays the app's reactive `status` attribute, and is hidden while that is empty."""

    def on_mount(self) -> None:
        self.watch(self.app, "status", self._update_status)

    def _update_status(self, status: str) -> None:
        self.display = bool(status)
        self.update(Content(status))
