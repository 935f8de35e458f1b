"""An editable table of who is available, at which price, and for how many answers."""

from collections.abc import Collection

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from crowdstudio.data import Study, Terms
from crowdstudio.data.settings import Setting

_NAME, _PRICE, _CAPACITY = range(3)


def optional_number(name: str, text: str, kind: float = 0.0) -> float | None:
    """None for blank text, or else a checked number of the type of `kind`, from 0 up."""
    if not text.strip():
        return None
    return float(Setting(name, kind, "", low=0).parse(text.replace(",", ".")))


class TermsTable(QTableWidget):
    def __init__(self, study: Study, unavailable: Collection[str]) -> None:
        super().__init__(0, 3)
        self.setAccessibleName("Workers' availability, prices and capacities")
        self.setHorizontalHeaderLabels(["Available", "Price", "Capacity"])
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(30)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self._known = {name: study.terms.get(name, Terms()) for name in study.dataset.workers}
        self._names = list(self._known)
        self.setRowCount(len(self._names))
        for row, (name, terms) in enumerate(self._known.items()):
            self._fill(row, terms, name not in unavailable)

    def add(self, name: str) -> None:
        if name and name not in self._names:
            self._names.append(name)
            self.setRowCount(len(self._names))
            self._fill(len(self._names) - 1, Terms(), True)
            self.scrollToBottom()

    def unavailable(self) -> tuple[str, ...]:
        states = (self._cell(row, _NAME).checkState() for row in range(len(self._names)))
        pairs = zip(self._names, states, strict=True)
        return tuple(name for name, state in pairs if state == Qt.CheckState.Unchecked)

    def changed_terms(self) -> dict[str, Terms]:
        """Those of new workers, and those that were edited."""
        changed = {}
        for row, name in enumerate(self._names):
            price = optional_number(f"The price of {name}", self._cell(row, _PRICE).text())
            room = optional_number(f"The capacity of {name}", self._cell(row, _CAPACITY).text(), 0)
            terms = Terms(price, None if room is None else int(room))
            if terms != self._known.get(name):
                changed[name] = terms
        return changed

    def _fill(self, row: int, terms: Terms, available: bool) -> None:
        name = QTableWidgetItem(self._names[row])
        name.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable)
        name.setCheckState(Qt.CheckState.Checked if available else Qt.CheckState.Unchecked)
        self.setItem(row, _NAME, name)
        for column, value in ((_PRICE, terms.price), (_CAPACITY, terms.capacity)):
            self.setItem(row, column, QTableWidgetItem("" if value is None else str(value)))

    def _cell(self, row: int, column: int) -> QTableWidgetItem:
        cell = self.item(row, column)
        assert cell is not None
        return cell
