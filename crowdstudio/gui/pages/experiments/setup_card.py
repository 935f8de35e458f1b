"""Choosing a protocol, its answers, its models and its repeats."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSpinBox

from crowdstudio.errors import CrowdStudioError
from crowdstudio.gui.dialogs import ask_open_path
from crowdstudio.gui.pages.experiments.crowd_dialog import CrowdDialog
from crowdstudio.gui.session import Session
from crowdstudio.gui.text import escaped
from crowdstudio.gui.widgets.basics import (
    GAP,
    Button,
    Card,
    Choice,
    ProgressBar,
    boxed,
    column,
    label,
    named,
    row,
)
from crowdstudio.lab.experiment import Results
from crowdstudio.lab.protocol import Arm, Protocol
from crowdstudio.lab.reading import included_protocols, read_protocol
from crowdstudio.progress import Progress
from crowdstudio.simulate.base import Recipe
from crowdstudio.simulate.crowds import RECIPES

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_WIDEST_LIST = 600
_Offer = tuple[Protocol, tuple[Arm, ...]]


def _offer(protocol: Protocol) -> _Offer:
    return protocol, (*protocol.arms, *protocol.other_arms())


class SetupCard(Card):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__("")
        self._session = session
        self._offers: list[_Offer] = []
        self._recipes: list[Recipe | None] = [None, *(kind() for kind in RECIPES.values())]
        self.planned: Results | None = None
        self.choice = Choice("Protocol")
        self.open_button = Button("", self._open, symbol="folder-open", tip="Open a protocol file")
        self.summary = label("", "muted", wrap=True)
        simulated = (f"Simulated: {kind.title.lower()}" for kind in RECIPES.values())
        self.answers = Choice("Whose answers", ["The project's answers", *simulated])
        tip = "Set up the simulated crowd, or save its answers"
        self.crowd_button = Button("", self._edit_crowd, symbol="sliders-horizontal", tip=tip)
        self.crowd_dialog = CrowdDialog(session, self)
        self.arms = named(QListWidget(), "Models to compare")
        self.arms.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.repeats = named(QSpinBox(minimum=1, maximum=1000), "Repeats", "How often to draw anew")
        self.repeats.setKeyboardTracking(False)
        self.bar = ProgressBar("Trials done")
        self.run_button = Button("Run", symbol="play", role="primary")
        self.run_button.setEnabled(False)
        self._answers_row = boxed(row((self.answers, 1), self.crowd_button))
        self._form = boxed(
            column(
                row((self.choice, 1), self.open_button),
                self.summary,
                self._answers_row,
                (self.arms, 1),
                row(label("Repeats"), None, self.repeats),
                gap=10,
            )
        )
        self.body.addLayout(column((self._form, 1), self.bar, self.run_button, gap=10))
        self.setFixedWidth(290)

        self.choice.currentIndexChanged.connect(self._take_protocol)
        self.answers.currentIndexChanged.connect(self._take_answers)
        self.arms.itemChanged.connect(self.changed)
        self.repeats.valueChanged.connect(self.changed)
        self.crowd_dialog.chosen.connect(self._take_crowd)
        self.crowd_button.setEnabled(False)
        # Reading them imports every model.
        session.jobs.start("experiments.protocols", self._read_included, self._add)

    def protocol(self) -> Protocol | None:
        """The chosen protocol with the user's changes; None until the protocols are read."""
        if not self._offers:
            return None
        protocol, arms = self._offers[self.choice.currentIndex()]
        ticked = (arm for n, arm in enumerate(arms) if self.arms.item(n).checkState() == _CHECKED)
        protocol = replace(protocol, arms=tuple(ticked), repeats=self.repeats.value())
        recipe = self._recipes[self.answers.currentIndex()]
        return protocol.with_crowd(recipe) if recipe else protocol

    @property
    def has_arms(self) -> bool:
        protocol = self.protocol()
        return bool(protocol and (protocol.arms or protocol.kind == "workers"))

    def show_state(self, planned: Results | None, running: bool) -> None:
        self.planned = planned
        done, total = (len(planned.outcomes), len(planned.trials)) if planned else (0, 1)
        self.bar.show_count(done, total)
        self.bar.setToolTip(f"{done:,} of {total:,} trials are done" if planned else "")
        text = "Stop" if running else "Done" if done == total else "Resume" if done else "Run"
        self.run_button.setText(text)
        self.run_button.setAccessibleName(text)
        self.run_button.set_symbol({"Stop": "stop", "Done": "check"}.get(text, "play"))
        self.run_button.setEnabled(running or (planned is not None and done < total))
        self._form.setEnabled(not running)

    @staticmethod
    def _read_included(progress: Progress) -> list[_Offer]:
        return [_offer(read_protocol(name)) for name in included_protocols()]

    def _add(self, offers: list[_Offer]) -> None:
        first = len(self._offers)
        self._offers += offers
        with QSignalBlocker(self.choice):
            self.choice.addItems([protocol.title for protocol, _ in offers])
            self.choice.setCurrentIndex(first)
        titles = self.choice.view()
        titles.setMinimumWidth(min(titles.sizeHintForColumn(0) + 2 * GAP, _WIDEST_LIST))
        self._take_protocol()

    def _open(self) -> None:
        if path := ask_open_path(self, "Open a protocol", "Protocols (*.toml)"):
            try:
                self._add([_offer(read_protocol(path))])
            except CrowdStudioError as error:
                self._session.failed.emit(error)

    def _take_protocol(self) -> None:
        protocol, arms = self._offers[self.choice.currentIndex()]
        self.summary.setText(protocol.summary)
        self.choice.setToolTip(escaped(protocol.title))
        self._answers_row.setVisible(not all(each.crowd for each in protocol.conditions))
        with QSignalBlocker(self):
            self.repeats.setValue(protocol.repeats)
            self.arms.clear()
            for number, arm in enumerate(arms):
                entry = QListWidgetItem(arm.title)
                entry.setToolTip(escaped(arm.strategy.rule if arm.strategy else arm.model.summary))
                entry.setCheckState(_CHECKED if number < len(protocol.arms) else _UNCHECKED)
                self.arms.addItem(entry)
        self.changed.emit()

    def _take_answers(self) -> None:
        self.crowd_button.setEnabled(self.answers.currentIndex() > 0)
        self.changed.emit()

    def _edit_crowd(self) -> None:
        if recipe := self._recipes[self.answers.currentIndex()]:
            self.crowd_dialog.edit(recipe)

    def _take_crowd(self, recipe: Recipe) -> None:
        self._recipes[self.answers.currentIndex()] = recipe
        self.changed.emit()
