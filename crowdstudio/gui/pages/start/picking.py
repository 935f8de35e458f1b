"""The two ways to pick files, which the welcome and the import both offer."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from crowdstudio.gui.dialogs import ask_folder, ask_open_paths

_KINDS = (
    "Answers, truth and features (*.csv *.tsv *.txt *.xlsx *.json *.jsonl *.manifest *.xml *.arff"
    " *.npz *.zip *.gz);;All files (*)"
)

Taker = Callable[[list[Path]], object]


def pick_folder(parent: QWidget, take: Taker) -> None:
    if folder := ask_folder(parent, "Choose a folder of images or answers"):
        take([folder])


def pick_files(parent: QWidget, take: Taker) -> None:
    if paths := ask_open_paths(parent, "Choose files of answers", _KINDS):
        take(paths)
