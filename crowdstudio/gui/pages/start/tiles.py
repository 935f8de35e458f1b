"""Buttons that hold more than a word."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from random import Random

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QLayout, QSizePolicy, QWidget

from crowdstudio.gui.theme import color
from crowdstudio.gui.widgets.basics import ElidedLabel, column, label, named, row


class Pressable(QAbstractButton):
    """A card that is one button. A `flat` one shows only under the pointer."""

    def __init__(self, name: str, clicked: Callable[[], object], flat: bool = False) -> None:
        super().__init__()
        self._flat = flat
        named(self, name, name)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.clicked.connect(lambda: clicked())

    def fill(self, layout: QLayout) -> None:
        self.setLayout(layout)
        for child in self.findChildren(QWidget):
            child.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def sizeHint(self) -> QSize:
        return QWidget.sizeHint(self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        hovered = self.underMouse()
        lit = self.hasFocus() or (hovered and not self._flat)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(color("accent_text" if lit else "surface" if self._flat else "border"))
            painter.setBrush(
                color("hover" if self.isDown() or (hovered and self._flat) else "surface")
            )
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)


class Clusters(QWidget):
    """The cover of a sample that has points in place of pictures."""

    _CENTRES = (("#3d9be0", -0.4, 0.14), ("#e69f00", 0.0, -0.16), ("#009e73", 0.4, 0.14))

    def paintEvent(self, event: QPaintEvent) -> None:
        box, scatter = QRectF(self.rect()), Random(3)
        side = min(box.height(), box.width() / 1.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(color("tint"))
            painter.drawRoundedRect(box, 7, 7)
            painter.setOpacity(0.75)
            for shade, x, y in self._CENTRES:
                painter.setBrush(QColor(shade))
                for _ in range(130):
                    place = QPointF(scatter.gauss(x, 0.12), scatter.gauss(y, 0.1))
                    painter.drawEllipse(box.center() + place * side, 2.6, 2.6)


class RecentRow(Pressable):
    """A project's name, its folder, and when it last changed."""

    def __init__(self, chosen: Callable[[Path], object]) -> None:
        super().__init__("Recent project", lambda: chosen(self.path), flat=True)
        self.path = Path()
        self._name, self._folder = ElidedLabel(role="strong"), ElidedLabel(role="muted")
        self._changed = label(role="muted")
        self.fill(column(row((self._name, 1), self._changed), self._folder, gap=2, margin=8))

    def show_path(self, path: Path | None) -> None:
        self.setVisible(path is not None)
        if path is None:
            return
        self.path = path
        named(self, f"Open {path.stem}", str(path))
        self._name.setText(path.stem)
        self._folder.setText(str(path.parent))
        with suppress(OSError):
            self._changed.setText(_when(date.fromtimestamp(path.stat().st_mtime)))


def _when(day: date) -> str:
    days = (date.today() - day).days
    return ("Today", "Yesterday")[days] if days in (0, 1) else f"{day.day} {day:%b %Y}"
