"""The state of a teacher's review: the current item, key handling and undo."""

from dataclasses import dataclass

from tutor_cli.generation.backend import Backends
from tutor_cli.services.review_items import ReviewItem, build_review_items

_SKIP_KEY = "s"
_UNDO_KEY = "u"
_NAVIGATION_BINDINGS = ((_UNDO_KEY, "undo"), ("q", "quit"))


@dataclass(frozen=True)
class ReviewView:
    """The data that a front end displays for the current state of a `ReviewQueue`."""

    heading: str
    fields: list[tuple[str, str]]  # (label, value); the label is empty for a complete sentence
    keys: list[tuple[str, str]]  # (key, description); empty if the queue has no items


class ReviewQueue:
    """A cursor over the review items. Each decision is stored immediately."""

    def __init__(self, backends: Backends) -> None:
        self.items = build_review_items(backends.nlu)
        self._history: list[bool] = []  # for each earlier item, True if it was decided and False if skipped

    @property
    def index(self) -> int:
        """The index of the current item."""
        return len(self._history)

    @property
    def item(self) -> ReviewItem | None:
        """The current item, or None at the end of the queue."""
        return self.items[self.index] if self.index < len(self.items) else None

    def get_view(self) -> ReviewView:
        """Return the heading, fields and key bindings for the current item or the end of the queue."""
        if not self.items:
            return ReviewView("There is nothing to review.", [], [])
        item = self.item
        if item is None:
            return ReviewView("That is all for now.", [], list(_NAVIGATION_BINDINGS))
        bindings = [(key, action.description) for key, action in item.actions.items()]
        return ReviewView(
            heading=f"{self.index + 1} of {len(self.items)}. {item.heading}",
            fields=item.fields,
            keys=[*bindings, (_SKIP_KEY, "skip"), *_NAVIGATION_BINDINGS],
        )

    def handle_key(self, key: str) -> None:
        """Run the action that is bound to `key` on the current item. An unbound key is ignored."""
        item = self.item
        if key == _UNDO_KEY:
            self._undo_last_step()
        elif item and key == _SKIP_KEY:
            self._history.append(False)
        elif item and key in item.actions:
            item.actions[key].callback()
            self._history.append(True)

    def _undo_last_step(self) -> None:
        """Move to the previous item, and delete its decision if it has one."""
        if not self._history:
            return
        if self._history[-1]:
            self.items[self.index - 1].undo()
        self._history.pop()
