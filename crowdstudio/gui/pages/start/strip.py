"""A row of pictures from files that are in no project yet."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from crowdstudio.gui.pictures import Pictures
from crowdstudio.gui.theme import color, icon
from crowdstudio.gui.widgets.picture import paint_pixmap

_GAP = 6
_CAPTION = 20
_ASPECT = 1.25


class Strip(QWidget):
    """As many pictures as fit."""

    def __init__(self, pictures: Pictures, n_rows: int = 1) -> None:
        super().__init__()
        self._pictures, self._n_rows = pictures, n_rows
        self.shown: Sequence[tuple[str, str]] = ()
        pictures.loaded.connect(self._on_loaded)

    def set_pictures(self, shown: Sequence[tuple[str, str]]) -> None:
        """Paths, each with a caption that may be blank."""
        self.shown = shown
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            for (path, caption), box in zip(self.shown, self._boxes(), strict=False):
                self._paint_picture(painter, box, path)
                below = QRectF(box.left(), box.bottom(), box.width(), _CAPTION)
                elide = Qt.TextElideMode.ElideRight
                text = self.fontMetrics().elidedText(caption, elide, int(box.width()))
                painter.setPen(color("muted"))
                painter.drawText(below, Qt.AlignmentFlag.AlignVCenter, text)

    def _boxes(self) -> list[QRectF]:
        caption = _CAPTION if any(caption for _, caption in self.shown) else 0
        down = (self.height() + _GAP) / self._n_rows
        height = max(down - _GAP - caption, 1)
        n_across = max(1, round(self.width() / (height * _ASPECT + _GAP)))
        across = (self.width() + _GAP) / n_across
        return [
            QRectF(column * across, row * down, across - _GAP, height)
            for row in range(self._n_rows)
            for column in range(n_across)
        ]

    def _paint_picture(self, painter: QPainter, box: QRectF, path: str) -> None:
        pixmap = self._pictures.get(path)
        if pixmap is None or pixmap.isNull():
            self._paint_blank(painter, box, "" if pixmap is None else "file-x")
            return
        painter.save()
        paint_pixmap(painter, box, pixmap, crop=True)
        painter.restore()

    def _paint_blank(self, painter: QPainter, box: QRectF, symbol: str) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color("hover"))
        painter.drawRoundedRect(box, 7, 7)
        if symbol:
            side = min(box.height() / 3, 64)
            place = QRectF(0, 0, side, side)
            place.moveCenter(box.center())
            icon(symbol, "faint").paint(painter, place.toRect())

    def _on_loaded(self) -> None:
        self.update()
