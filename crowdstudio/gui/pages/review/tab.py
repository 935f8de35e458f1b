"""What the tabs of the Review page have in common."""

from functools import partial

from PySide6.QtWidgets import QApplication, QWidget

from crowdstudio.gui.pages.base import Page
from crowdstudio.gui.session import Session
from crowdstudio.gui.widgets.empty import Need


class Tab(Page):
    """A page within the page. Its `tools` sit beside the tab bar."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tools = QWidget()

    def catch_up(self) -> None:
        """The keys keep working after a moment without a fit, as when an item is added."""
        focused, was_empty = QApplication.focusWidget(), self.empty.isVisible()
        super().catch_up()
        if focused and self.isAncestorOf(focused) and self.empty.isVisible() != was_empty:
            (self.empty if self.empty.isVisible() else self).setFocus()

    def missing(self) -> Need | None:
        dataset = self.session.dataset
        if dataset and not dataset.n_labels:
            action = partial(self.session.go, "review", "labels")
            return Need("No labels yet", "Name what to look for.", "Add labels", action, "tag")
        return super().missing()
