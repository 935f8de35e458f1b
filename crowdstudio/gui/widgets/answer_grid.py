"""Who said what about one item."""

import numpy as np
from PySide6.QtCore import Qt

from crowdstudio.data import Dataset, Ints
from crowdstudio.gui.widgets.heat_table import HeatTable

_MARKS = {1: "✓", -1: "", 0: "·"}
_WORDS = {1: "yes", -1: "no", 0: "not asked"}


class AnswerGrid(HeatTable):
    """Labels down the side, since their names are the ones to read, and workers along the top."""

    def __init__(self) -> None:
        super().__init__("The crowd's answers")
        # Workers' ids tend to differ only at the end.
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def show_item(self, dataset: Dataset, item: int, labels: Ints) -> None:
        rows = dataset.rows_of(item)
        signs = dataset.answers.signs(rows)[:, labels].T
        workers = [dataset.workers[worker] for worker in dataset.answers.worker[rows]]
        names = [dataset.labels[label] for label in labels]
        self.set_matrix(
            np.where(signs == 0, np.nan, (signs > 0) / 2),
            names,
            workers,
            text=lambda row, column: _MARKS[signs[row, column]],
            tip=lambda row, column: (
                f"{workers[column]}: {names[row]}, {_WORDS[signs[row, column]]}"
            ),
        )
        self.setFixedHeight(self.sizeHint().height())
