"""The Start page: a welcome, which gives way to the import once there are files."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedLayout

from crowdstudio.gui.pages.base import Page
from crowdstudio.gui.pages.start.welcome import Welcome
from crowdstudio.gui.session import Session

if TYPE_CHECKING:
    from crowdstudio.gui.pages.start.importer import Importer


class StartPage(Page):
    needs_project = False
    needs_fit = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.welcome = Welcome(session)
        self._importer: Importer | None = None
        self._views = QStackedLayout(self.body)
        self._views.addWidget(self.welcome)
        self.setFocusProxy(self.welcome)
        self.welcome.picked.connect(self._take)
        self.welcome.adding.connect(self._begin_adding)
        session.files_dropped.connect(self._take)
        session.project_changed.connect(self._show_welcome)

    @property
    def importer(self) -> "Importer":
        """Built when first needed, which keeps it out of the window's start."""
        if self._importer is None:
            from crowdstudio.gui.pages.start.importer import Importer

            self._importer = Importer(self.session)
            self._importer.finished.connect(self._show_welcome)
            self._views.addWidget(self._importer)
        return self._importer

    @property
    def importing(self) -> bool:
        return self._views.currentWidget() is not self.welcome

    def refresh(self) -> None:
        self.welcome.refresh()

    def arrive(self, intent: str) -> None:
        self._begin(adding=intent == "add")

    def _begin_adding(self) -> None:
        self._begin(adding=True)

    def _begin(self, adding: bool) -> None:
        self.importer.begin(adding)
        self._views.setCurrentWidget(self.importer)
        self.setFocusProxy(self.importer)
        self.setFocus()

    def _take(self, paths: list[Path]) -> None:
        if not self.importing:
            self._begin(adding=False)
        self.importer.take(paths)

    def _show_welcome(self) -> None:
        if self.importing:
            self.importer.stop()
            self._views.setCurrentWidget(self.welcome)
            self.setFocusProxy(self.welcome)
        self.invalidate()
