"""Images for the screen, decoded in the background and kept within a budget."""

from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage, QPixmap

from crowdstudio.errors import CrowdStudioError
from crowdstudio.features.pixels import open_image
from crowdstudio.gui.jobs import JobRunner
from crowdstudio.progress import Progress

THUMBNAIL = 288
LARGE = 2048

_BUDGET = 160 * 2**20  # bytes
_OVERHEAD = 16 * 2**10  # bytes charged for any entry, so that tiny pictures cannot pile up
_BACKLOG = 256
_BATCH = 8

_Key = tuple[str, int]


class Pictures(QObject):
    """`get` never waits: it returns None, and `loaded` says when to ask again."""

    loaded = Signal(str)
    missing = Signal()  # a file has gone

    def __init__(self, jobs: JobRunner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._kept: OrderedDict[_Key, QPixmap] = OrderedDict()
        self._wanted: dict[int, OrderedDict[str, None]] = {}
        self._bytes = 0

    def get(self, path: str, side: int = THUMBNAIL) -> QPixmap | None:
        """The picture, at most `side` pixels long. It is a null pixmap if the file is broken."""
        if (path, side) in self._kept:
            self._kept.move_to_end((path, side))
            return self._kept[path, side]
        wanted = self._wanted.setdefault(side, OrderedDict())
        wanted[path] = None
        wanted.move_to_end(path)
        if len(wanted) > _BACKLOG:
            wanted.popitem(last=False)  # long since scrolled past
        self._load(side)
        return None

    def clear(self) -> None:
        self._kept.clear()
        self._wanted.clear()
        self._bytes = 0

    def _load(self, side: int) -> None:
        paths = list(reversed(self._wanted.get(side, {})))[:_BATCH]
        if not paths or self._jobs.running(("pictures", side)):
            return

        def decode(progress: Progress) -> Iterator[tuple[_Key, QImage]]:
            for path in paths:
                yield (path, side), _decoded(path, side)

        self._jobs.stream(("pictures", side), decode, self._keep, lambda: self._load(side))

    def _keep(self, result: tuple[_Key, QImage]) -> None:
        (path, side), image = result
        self._wanted.get(side, OrderedDict()).pop(path, None)
        if (path, side) not in self._kept:
            pixmap = self._kept[path, side] = QPixmap.fromImage(image)
            self._bytes += _size(pixmap)
        while self._bytes > _BUDGET:
            self._bytes -= _size(self._kept.popitem(last=False)[1])
        self.loaded.emit(path)
        if image.isNull() and not Path(path).exists():
            self.missing.emit()


def _size(pixmap: QPixmap) -> int:
    return pixmap.width() * pixmap.height() * 4 + _OVERHEAD


def _decoded(path: str, side: int) -> QImage:
    try:
        image = open_image(path, side)
    except CrowdStudioError:
        return QImage()
    pixels = image.tobytes()
    view = QImage(pixels, image.width, image.height, 3 * image.width, QImage.Format.Format_RGB888)
    return view.convertToFormat(QImage.Format.Format_RGB32)
