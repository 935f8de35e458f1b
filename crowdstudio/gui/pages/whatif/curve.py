"""Quality against cost for the best teams, with the scenario beside them."""

from dataclasses import replace
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Signal

from crowdstudio.analysis.scenario import Scenario
from crowdstudio.analysis.whatif import Outcome, Summary, WhatIf
from crowdstudio.gui.session import Session
from crowdstudio.gui.text import counted
from crowdstudio.gui.theme import color
from crowdstudio.gui.widgets.basics import Card
from crowdstudio.gui.widgets.plots import Plot


class CurveCard(Card):
    chosen = Signal(object)  # a Scenario

    def __init__(self, session: Session) -> None:
        self.plot = Plot("Change in F1 against cost, for the best teams")
        super().__init__("The best teams for the money", (self.plot, 1), margin=12)
        self._session = session
        self.points: list[Summary] = []
        self._drawn_for: tuple[WhatIf, Scenario] | None = None
        self._outcome: Outcome | None = None

    def show_outcome(self, whatif: WhatIf, outcome: Outcome) -> None:
        self._outcome = outcome
        terms = replace(outcome.scenario, without=frozenset())
        if self._drawn_for != (whatif, terms):
            self._drawn_for, self.points = (whatif, terms), []
            work = partial(whatif.curve, terms)
            self._session.jobs.stream("best teams", work, self._add, title="Finding the best teams")
        self._draw()

    def _add(self, point: Summary) -> None:
        self.points.append(point)
        self._draw()

    def _draw(self) -> None:
        assert self._drawn_for and self._outcome
        (whatif, terms), outcome, plot = self._drawn_for, self._outcome, self.plot
        before, costs = whatif.baseline, [point.cost for point in self.points]
        plot.wipe()
        plot.set_titles("Cost" if whatif.priced(terms) else "Answers", "Change in F1")
        if before.f1 is not None:
            measured = [(point.f1 or 0) - before.f1 for point in self.points]
            plot.line(costs, measured, "muted", "measured", dashed=True)
        estimated = [point.estimated_f1 - before.estimated_f1 for point in self.points]
        plot.line(costs, estimated, "yes", "estimated")
        teams = pg.ScatterPlotItem(
            x=costs,
            y=estimated,
            data=[point.workers for point in self.points],
            size=8,
            pen=None,
            brush=color("yes"),
            hoverable=True,
            hoverSize=12,
            tip=lambda x, y, data: f"The best {counted(data, 'worker')}. Click to try them.",
        )
        teams.sigClicked.connect(self._choose)
        plot.addItem(teams)
        change = outcome.estimated_f1 - before.estimated_f1
        ring = pg.mkPen(color("no"), width=2.5)
        plot.addItem(
            pg.ScatterPlotItem(
                [outcome.cost], [change], size=13, pen=ring, brush=None, name="this team"
            )
        )

    def _choose(self, _: Any, spots: Any) -> None:
        self.chosen.emit(self.points[spots[0].index()].scenario)
