"""The page's two tabs."""

from PySide6.QtWidgets import QTabWidget

from crowdstudio.gui.pages.base import Page
from crowdstudio.gui.pages.experiments.protocol_tab import ProtocolTab
from crowdstudio.gui.pages.experiments.two_fits import TwoFitsTab
from crowdstudio.gui.session import Session
from crowdstudio.gui.widgets.basics import MARGIN, column, named


class ExperimentsPage(Page):
    needs_fit = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.protocols = ProtocolTab(session)
        self.two_fits = TwoFitsTab(session)
        self.tabs = named(QTabWidget(), "Kinds of experiment")
        self.tabs.addTab(self.protocols, "Protocols")
        self.tabs.addTab(self.two_fits, "Two fits")
        layout = column(self.tabs)
        layout.setContentsMargins(MARGIN, 6, MARGIN, MARGIN)
        self.body.setLayout(layout)
        self.setFocusProxy(self.tabs)
        self.tabs.currentChanged.connect(self.invalidate)

    def refresh(self) -> None:
        (self.two_fits if self.tabs.currentIndex() else self.protocols).refresh()
