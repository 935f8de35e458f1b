"""Legends for colour scales and for categories."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from crowdstudio.gui.scales import Scale, lookup_table
from crowdstudio.gui.text import escaped, shortened
from crowdstudio.gui.theme import color

_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_LINE = 20
_LONGEST = 18


class Legend(QWidget):
    """Either a scale between two words, or named dots on as many lines as they need."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_LINE)
        self.setMinimumWidth(160)
        self._scale: tuple[Scale, str, str] | None = None
        self._entries: Sequence[tuple[str, str]] = ()

    def set_scale(self, scale: Scale, low: str, high: str) -> None:
        self._scale = scale, low, high
        self._describe(f"Colours run from {low} to {high}")

    def set_entries(self, entries: Sequence[tuple[str, str]]) -> None:
        """Pairs of a name and its colour."""
        self._scale, self._entries = None, entries
        self._describe(", ".join(name for name, _ in entries))

    def _describe(self, text: str) -> None:
        self.setAccessibleName(text)
        self.setToolTip(escaped(text))
        self._fit_height()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_height()

    def _fit_height(self) -> None:
        places = [] if self._scale else self._places()
        self.setFixedHeight(_LINE + (int(places[-1].y()) if places else 0))

    def _places(self) -> list[QPointF]:
        places, x, y = [], 0, 0
        for name, _ in self._entries:
            width = 14 + self.fontMetrics().horizontalAdvance(shortened(name, _LONGEST))
            if x and x + width > self.width():
                x, y = 0, y + _LINE
            places.append(QPointF(x, y))
            x += width + 12
        return places

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._scale:
                self._paint_scale(painter, *self._scale)
            else:
                self._paint_entries(painter)

    def _paint_scale(self, painter: QPainter, scale: Scale, low: str, high: str) -> None:
        left = self._write(painter, 0, low) + 8
        room = self.width() - left - self.fontMetrics().horizontalAdvance(high) - 10
        bar = QRectF(left, 6, max(min(room, 160), 16), 8)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for step, rgba in enumerate(lookup_table(scale, 17).tolist()):
            gradient.setColorAt(step / 16, QColor(*rgba))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(gradient)
        painter.drawRoundedRect(bar, 4, 4)
        self._write(painter, bar.right() + 8, high)

    def _paint_entries(self, painter: QPainter) -> None:
        for (name, tone), place in zip(self._entries, self._places(), strict=True):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(color(tone))
            painter.drawEllipse(place + QPointF(5, _LINE / 2), 4.5, 4.5)
            self._write(painter, place.x() + 14, shortened(name, _LONGEST), place.y())

    def _write(self, painter: QPainter, x: float, text: str, y: float = 0) -> float:
        """Returns where the text ends."""
        painter.setPen(color("muted"))
        painter.drawText(QRectF(x, y, self.width(), _LINE), _MIDDLE, text)
        return x + self.fontMetrics().horizontalAdvance(text)
