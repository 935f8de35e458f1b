"""The manual, read from the Markdown files that ship with the program."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from crowdstudio.gui.widgets.basics import named, row
from crowdstudio.shipped import DOCS

_FIRST = "tutorial"
_PICTURE_WIDTH = 700


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("CrowdStudio manual")
        self.resize(1000, 680)
        self._pages = sorted(DOCS.glob("*.md"), key=lambda page: (page.stem != _FIRST, page.stem))
        self.contents = named(QListWidget(), "Contents")
        self.contents.setFixedWidth(220)
        for page in self._pages:
            self.contents.addItem(page.read_text(encoding="utf-8").partition("\n")[0].lstrip("# "))
        self.text = named(QTextBrowser(openExternalLinks=True), "Manual")
        self.setLayout(row(self.contents, (self.text, 1), margin=12))
        self.text.sourceChanged.connect(self._shrink_pictures)
        self.contents.currentRowChanged.connect(self._show_page)
        self.contents.setCurrentRow(0)

    def _show_page(self, number: int) -> None:
        self.text.setSource(QUrl.fromLocalFile(self._pages[number]))

    def _shrink_pictures(self) -> None:
        document = self.text.document()
        found = document.find("\ufffc")  # the character that stands for a picture
        while not found.isNull():
            picture = found.charFormat().toImageFormat()
            picture.setWidth(_PICTURE_WIDTH)
            QTextCursor(found).setCharFormat(picture)
            found = document.find("\ufffc", found)
