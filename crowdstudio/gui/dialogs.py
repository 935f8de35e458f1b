"""Asking for files, and reporting errors."""

import platform
import traceback
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QPlainTextEdit, QWidget

import crowdstudio
from crowdstudio.errors import CrowdStudioError
from crowdstudio.gui.preferences import preferences
from crowdstudio.gui.widgets.basics import Button, column, label, named, row


def ask_save_path(parent: QWidget, title: str, suggestion: Path | str, kinds: str) -> Path | None:
    """`kinds` is a filter such as `"Tables (*.csv)"`. A name without a suffix gets the usual."""
    name, _ = QFileDialog.getSaveFileName(parent, title, str(_last_folder() / suggestion), kinds)
    path = _remembered(name)
    return path.with_suffix(Path(suggestion).suffix) if path and not path.suffix else path


def ask_open_path(parent: QWidget, title: str, kinds: str) -> Path | None:
    return _remembered(QFileDialog.getOpenFileName(parent, title, str(_last_folder()), kinds)[0])


def ask_open_paths(parent: QWidget, title: str, kinds: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(_last_folder()), kinds)
    return [path for name in names if (path := _remembered(name))]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    return _remembered(QFileDialog.getExistingDirectory(parent, title, str(_last_folder())))


def _last_folder() -> Path:
    return Path(str(preferences().value("folder", str(Path.cwd()))))


def _remembered(name: str) -> Path | None:
    if not name:
        return None
    preferences().setValue("folder", str(Path(name).parent))
    return Path(name)


class ErrorDialog(QDialog):
    """One dialog for all errors, so that a run of them cannot bury the window."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("CrowdStudio")
        self.setMinimumWidth(520)
        self.heading = label("", "heading")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.log = named(QPlainTextEdit(readOnly=True), "Log")
        self.log.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.log.setMaximumBlockCount(2_000)
        self.copy = Button("Copy the log", self._copy, symbol="copy")
        close = Button("Close", self.accept, role="primary")
        close.setDefault(True)
        buttons = row(self.copy, None, close)
        self.setLayout(
            column(self.heading, self.message, (self.log, 1), buttons, gap=12, margin=20)
        )
        self.log.setPlainText(
            f"CrowdStudio {crowdstudio.__version__}, Python {platform.python_version()},"
            f" {platform.system()} {platform.release()}"
        )

    def report(self, error: BaseException) -> None:
        expected = isinstance(error, CrowdStudioError)
        self.heading.setText("That did not work" if expected else "Something went wrong")
        unexpected = (
            "This is a fault in CrowdStudio. Your work is saved as you go. The log helps to find"
            " the cause, if you report it."
        )
        self.message.setText(str(error) if expected else unexpected)
        self.log.appendPlainText("\n" + "".join(traceback.format_exception(error)))
        self.log.setVisible(not expected)
        self.adjustSize()
        self.open()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.log.toPlainText())
