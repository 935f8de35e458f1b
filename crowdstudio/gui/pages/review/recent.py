"""How often the last items needed a change, which tells a reviewer when to stop."""

from collections.abc import Iterable
from itertools import zip_longest

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from crowdstudio.gui.theme import color
from crowdstudio.gui.widgets.basics import ElidedLabel, column, named, row

_LAST = 20
_MARK = 5  # pixels


class _Marks(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.changed: list[bool] = []
        self.setFixedSize(_LAST * _MARK, 14)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for place, changed in zip_longest(range(_LAST), self.changed):
                height = self.height() if changed else 4
                painter.setBrush(color({True: "no", False: "muted", None: "border"}[changed]))
                mark = QRectF(place * _MARK, self.height() - height, _MARK - 2, height)
                painter.drawRoundedRect(mark, 1.5, 1.5)


class Recent(QWidget):
    def __init__(self) -> None:
        super().__init__()
        named(self, "Recent changes", "A tall mark is an image whose labels you changed.")
        self._changed: dict[str, bool] = {}
        self._marks = _Marks()
        self.text, self.hint = ElidedLabel("", "muted"), ElidedLabel("", "good")
        self.hint.setText("Few changes lately: a good time to stop and audit.")
        self.setLayout(column(row((self.text, 1), self._marks), self.hint, gap=4))
        self._show()

    def record(self, item: str, changed: bool) -> None:
        self._changed[item] = changed or self._changed.get(item, False)
        self._changed = dict(list(self._changed.items())[-2 * _LAST :])
        self._show()

    def forget(self, items: Iterable[str]) -> None:
        for item in items:
            self._changed.pop(item, None)
        self._show()

    def _show(self) -> None:
        last = self._marks.changed = list(self._changed.values())[-_LAST:]
        self.text.setText(f"You changed {sum(last)} of the last {len(last)}")
        self.hint.setVisible(len(last) == _LAST and sum(last) <= 1)
        self.setVisible(bool(last))
        self._marks.update()
