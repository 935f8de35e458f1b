"""One large image, to zoom and pan."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from crowdstudio.gui.pictures import LARGE
from crowdstudio.gui.session import Session
from crowdstudio.gui.widgets.picture import Picture, paint_item

_MOST_ZOOM = 16.0
_DETAILED = 2 * LARGE
_WHEEL_NOTCH = 120


class Viewer(Picture):
    def __init__(self, session: Session) -> None:
        super().__init__(session, LARGE)
        self.zoom = 1.0
        self._shift = QPointF()  # of the image's centre from the widget's
        self._grip = QPointF()

    def show_item(self, item: int | None) -> None:
        if item != self.item:
            self.zoom_by(1 / self.zoom)
        super().show_item(item)

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        """The point `around`, by default the middle, stays where it is."""
        zoom = min(max(self.zoom * factor, 1.0), _MOST_ZOOM)
        fixed = around - QRectF(self.rect()).center() if around else QPointF()
        self._shift = fixed + (self._shift - fixed) * (zoom / self.zoom)
        self.zoom = zoom
        self.setCursor(Qt.CursorShape.OpenHandCursor if zoom > 1 else Qt.CursorShape.ArrowCursor)
        self.pan(QPointF())

    def pan(self, by: QPointF) -> None:
        spare = (self._fitted() * self.zoom - QSizeF(self.size())).expandedTo(QSizeF(0, 0)) / 2
        shift = self._shift + by
        self._shift = QPointF(
            min(max(shift.x(), -spare.width()), spare.width()),
            min(max(shift.y(), -spare.height()), spare.height()),
        )
        self.update()

    @property
    def box(self) -> QRectF:
        """Where the whole image lies, in the widget's pixels."""
        box = QRectF(QPointF(), self._fitted() * self.zoom)
        box.moveCenter(QRectF(self.rect()).center() + self._shift)
        return box

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / _WHEEL_NOTCH), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pan(event.position() - self._grip)
        self._grip = event.position()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()
        self.zoom_by(3 if self.zoom == 1 else 1 / self.zoom, event.position())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.item is None:
            return
        box, path = self.box, self._path()
        magnified = max(box.width(), box.height()) * self.devicePixelRatio() > LARGE
        detailed = magnified and path and self._session.pictures.get(path, _DETAILED)
        with QPainter(self) as painter:
            paint_item(painter, box, self._session, self.item, _DETAILED if detailed else LARGE)

    def _path(self) -> str | None:
        return None if self.item is None else self._session.image_of(self.item)

    def _fitted(self) -> QSizeF:
        path, room = self._path(), QSizeF(self.size())
        pictures = self._session.pictures
        pixmap = (pictures.get(path, LARGE) or pictures.get(path)) if path else None
        if not pixmap:
            return room
        return QSizeF(pixmap.size()).scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
