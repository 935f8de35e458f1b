"""Painting a map and its legend."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QLinearGradient, QPainter, QPen

from crowdstudio.analysis.expertise import EXTENT
from crowdstudio.analysis.map_pictures import INK, SCALE
from crowdstudio.analysis.survey import Drawing, Pin, Seat
from crowdstudio.data import Array, Floats
from crowdstudio.gui.session import Session
from crowdstudio.gui.text import shortened
from crowdstudio.gui.theme import color
from crowdstudio.gui.widgets.picture import paint_item

LEGEND_HEIGHT = 22

_CENTRED = Qt.AlignmentFlag.AlignCenter
_ROUND = Qt.PenCapStyle.RoundCap
_SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


def ground() -> str:
    """The colour of land on which nothing is known."""
    return color("border").name()


def as_image(picture: Array) -> QImage:
    """RGBA bytes [y, x] as an image with y running up, as it does on every map."""
    pixels, size = picture[::-1].tobytes(), len(picture)
    view = QImage(pixels, size, size, QImage.Format.Format_RGBA8888)
    return view.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def paint_map(
    painter: QPainter,
    square: QRectF,
    drawing: Drawing,
    image: QImage,
    session: Session,
    *,
    marks: bool = True,
    pins: bool = True,
) -> None:
    """`square` is where the layout's 0 to 1 falls, and `image` is the drawing's picture."""

    def at(x: float, y: float) -> QPointF:
        return QPointF(square.left() + x * square.width(), square.bottom() - y * square.height())

    painter.setRenderHints(_SMOOTH)
    low, high = EXTENT
    whole = QRectF(at(low, high), at(high, low))
    painter.drawImage(whole, image)
    if marks:
        _paint_marks(painter, drawing, at)
    taken = [_paint_seat(painter, seat, at(*seat.place)) for seat in drawing.seats]
    side = float(np.clip(min(square.width(), square.height()) / 7.5, 36, 76))
    for pin in drawing.pins if pins else ():
        pictured = session.image_of(pin.item) is not None
        size = QPointF(side, side + 20 if pictured else 20)
        box = _free_spot(QRectF(at(*pin.place) - size / 2, at(*pin.place) + size / 2), taken, whole)
        if box:
            taken.append(box.adjusted(-20, -4, 20, 4))
            _paint_pin(painter, pin, box, session if pictured else None)


def _paint_marks(
    painter: QPainter, drawing: Drawing, at: Callable[[float, float], QPointF]
) -> None:
    def points(places: Floats) -> list[QPointF]:
        return [at(x, y) for x, y in places.tolist()]

    crowded = len(drawing.agreeing) + len(drawing.disagreeing) > 500
    _dots(painter, points(drawing.agreeing), 3 if crowded else 4)
    _crosses(painter, points(drawing.disagreeing), 1.8 if crowded else 2.4)


def _dots(painter: QPainter, points: list[QPointF], size: float) -> None:
    for pen in (QPen(color(INK, 0.3), size + 1.4, c=_ROUND), QPen(color("#fff"), size, c=_ROUND)):
        painter.setPen(pen)
        painter.drawPoints(points)


def _crosses(painter: QPainter, points: list[QPointF], arm: float, tone: str = INK) -> None:
    arms = QPointF(arm, arm), QPointF(arm, -arm)
    painter.setPen(QPen(color(tone, 0.8), 1.3, c=_ROUND))
    painter.drawLines([QLineF(point - each, point + each) for point in points for each in arms])


def _free_spot(box: QRectF, taken: list[QRectF], within: QRectF) -> QRectF | None:
    """`box`, nudged if need be so that it covers nothing already there."""
    for x, y in ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0), (0, -2), (0, 2), (-2, 0), (2, 0)):
        moved = box.translated(x * 30, y * 30)
        if within.contains(moved) and not any(moved.intersects(other) for other in taken):
            return moved
    return None


def _paint_pin(painter: QPainter, pin: Pin, box: QRectF, session: Session | None) -> None:
    if session:
        photo = QRectF(box.left(), box.top(), box.width(), box.width())
        painter.setPen(Qt.PenStyle.NoPen)
        for spread in (7, 5.5, 4):
            painter.setBrush(color("#000", 0.07))
            shadow = photo.adjusted(-spread, 2 - spread, spread, 2 + spread)
            painter.drawRoundedRect(shadow, 7 + spread, 7 + spread)
        painter.setBrush(color("#fff"))
        painter.drawRoundedRect(photo.adjusted(-2.5, -2.5, 2.5, 2.5), 9, 9)
        paint_item(painter, photo, session, pin.item)
    middle = QPointF(box.center().x(), box.bottom() - (14 if session else 10))
    _pill(painter, middle, pin.text, 11, color("#fff"), color(INK, 0.88))


def _paint_seat(painter: QPainter, seat: Seat, middle: QPointF) -> QRectF:
    return _pill(painter, middle, shortened(seat.name, 14), 13, color(INK), color("#fff", 0.94))


def _pill(
    painter: QPainter, middle: QPointF, text: str, size: int, ink: QColor, fill: QColor
) -> QRectF:
    font = QFont(painter.font())
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.DemiBold)
    box = QRectF(0, 0, QFontMetricsF(font).horizontalAdvance(text) + 16, size + 9)
    box.moveCenter(middle)
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    painter.setFont(font)
    painter.setPen(ink)
    painter.drawText(box, _CENTRED, text)
    painter.restore()
    return box


def paint_legend(painter: QPainter, box: QRectF, drawing: Drawing) -> None:
    """One line. Entries that do not fit are left out."""
    painter.setRenderHints(_SMOOTH)
    x, y, width = box.left(), box.center().y(), QFontMetricsF(painter.font()).horizontalAdvance

    def write(text: str, gap: float) -> None:
        nonlocal x
        painter.setPen(color("muted"))
        line = QRectF(x, box.top(), width(text) + 4, box.height())
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)
        x += width(text) + gap

    def entry(text: str, symbol: Callable[[QPointF], None]) -> None:
        nonlocal x
        if x + 15 + width(text) <= box.right():
            symbol(QPointF(x + 5, y))
            x += 15
            write(text, 14)

    def disc(tone: str) -> Callable[[QPointF], None]:
        def paint(point: QPointF) -> None:
            painter.setPen(QPen(color(tone), 11, c=_ROUND))
            painter.drawPoint(point)

        return paint

    for name, tone in drawing.key:
        entry(shortened(name, 20), disc(tone))
    if drawing.limits:
        write(f"Right ≤{drawing.limits[0]:.0%}", 8)
        _paint_scale(painter, QRectF(x, y - 4.5, 110, 9))
        x += 118
        write(f"{drawing.limits[1]:.0%}", 20)
        entry("agrees", lambda point: _dots(painter, [point], 5))
        entry("disagrees", lambda point: _crosses(painter, [point], 3, "text"))
        entry("no answers", disc(ground()))


def _paint_scale(painter: QPainter, bar: QRectF) -> None:
    gradient = QLinearGradient(bar.topLeft(), bar.topRight())
    for step, tone in enumerate(SCALE):
        gradient.setColorAt(step / (len(SCALE) - 1), QColor(tone))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(gradient)
    painter.drawRoundedRect(bar, 4.5, 4.5)
