"""Starting the window, or saying what this machine lacks for one."""

import os
import sys
from pathlib import Path

from crowdstudio.errors import CrowdStudioError
from crowdstudio.gui.pages import PAGES

_LIBRARIES = "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0"
_X_LIBRARIES = (
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-image0"
    " libxcb-render-util0 libxcb-shape0 libxcb-xkb1"
)
_INSTALL = f"On Debian or Ubuntu, run: sudo apt-get install {_LIBRARIES} {_X_LIBRARIES}"


def run(project: Path | None, screenshot: tuple[str, Path] | None) -> None:
    """Open the window, or save a picture of one of its pages."""
    if screenshot and screenshot[0] not in PAGES:
        raise CrowdStudioError(f"There is no page {screenshot[0]!r}. Choose {', '.join(PAGES)}.")
    if screenshot:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    elif not _has_display():
        raise CrowdStudioError(
            "There is no display for the window. Start it from a desktop, or install xvfb and use"
            " xvfb-run. The commands (crowdstudio --help) and --screenshot need no display."
        )
    _start_qt()
    from crowdstudio.gui import launch

    if screenshot:
        launch.save_screenshot(project, *screenshot)
    else:
        launch.show_window(project)


def _has_display() -> bool:
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, signs))


def _start_qt() -> None:
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise CrowdStudioError(f"Qt cannot be loaded ({error}). {_INSTALL}") from error

    def explain(kind: QtMsgType, context: object, message: str) -> None:
        # Qt aborts the process after a fatal message, so this is the last chance to help.
        if kind == QtMsgType.QtFatalMsg:
            problem = "Qt cannot open a window. Check that the display can be reached."
            print(f"Error: {problem} {_INSTALL}", file=sys.stderr, flush=True)
            os._exit(2)

    if QApplication.instance() is None:
        qInstallMessageHandler(explain)
        QApplication(["CrowdStudio"])
        # Without a screen, Qt remarks on every window feature that it lacks.
        unseen = QApplication.platformName() == "offscreen"
        qInstallMessageHandler((lambda *_: None) if unseen else None)
