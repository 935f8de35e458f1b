"""A line of text whose Enter and Escape are its own."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from crowdstudio.gui.widgets.basics import named

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Entry(QLineEdit):
    """A plain line edit passes Enter on to its parent, where it would accept an image."""

    entered = Signal()
    escaped = Signal()
    stepped = Signal(int)  # -1 for the up arrow, +1 for down

    def __init__(self, name: str, hint: str = "") -> None:
        super().__init__(placeholderText=hint or name)
        named(self, name)

    def event(self, event: QEvent) -> bool:
        # With nothing typed to undo, Ctrl+Z belongs to the project.
        if event.type() == QEvent.Type.ShortcutOverride and not (self.isModified() and self.text()):
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self.entered.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.stepped.emit(-1 if event.key() == Qt.Key.Key_Up else 1)
        else:
            super().keyPressEvent(event)
        event.accept()
