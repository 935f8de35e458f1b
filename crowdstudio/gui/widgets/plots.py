"""pyqtgraph plots in the window's style."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt

from crowdstudio.gui.text import escaped
from crowdstudio.gui.theme import color, theme

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")


class Plot(pg.PlotWidget):
    """Make one and redraw it after `wipe`; plots are slow to build and delicate to destroy.

    A `tone` is the name of a theme colour, or `#rrggbb`.
    """

    def __init__(self, name: str, x_title: str = "", y_title: str = "") -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(120, 110)
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        self.plotItem.showGrid(y=True, alpha=0.6)
        self.plotItem.setContentsMargins(0, 6, 10, 0)
        self.legend = self.plotItem.addLegend(offset=(-8, -8), verSpacing=-6)
        self.legend.hide()  # even empty, it would veil its corner
        for side in ("left", "bottom"):
            axis = self.plotItem.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=0, tickLength=0, tickTextOffset=6)
            axis.setTickDensity(1.5)
        self.set_titles(x_title, y_title)
        theme.changed.connect(self._restyle)

    def set_titles(self, x_title: str, y_title: str) -> None:
        self._titles = {"bottom": x_title, "left": y_title}
        self._restyle()

    def set_ticks(self, side: str, names: Sequence[str] | None) -> None:
        """Name the positions 0, 1, 2… on an axis, or with None go back to numbers."""
        self.plotItem.getAxis(side).setTicks(None if names is None else [list(enumerate(names))])

    def wipe(self) -> None:
        self.plotItem.clear()
        self.legend.hide()

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        tone: str = "yes",
        name: str = "",
        *,
        spread: ArrayLike | None = None,
        dashed: bool = False,
        dots: bool = False,
    ) -> Any:
        """A line, with a band of ± `spread` around it. A name puts it in the legend."""
        xs, ys = np.asarray(x, float), np.asarray(y, float)
        if spread is not None and len(xs):
            edges = (pg.PlotCurveItem(xs, ys + sign * np.asarray(spread)) for sign in (-1, 1))
            self.plotItem.addItem(pg.FillBetweenItem(*edges, brush=color(tone, 0.15)))
        if name:
            self.legend.show()
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return self.plotItem.plot(
            xs,
            ys,
            pen=pg.mkPen(color(tone), width=1.2 if dashed else 2, style=style),
            name=escaped(name) or None,
            connect="finite",
            symbol="o" if dots else None,
            symbolSize=6,
            symbolPen=None,
            symbolBrush=color(tone),
        )

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # so that the page scrolls

    def _restyle(self) -> None:
        self.setBackground(color("surface"))
        self.legend.setLabelTextColor(color("text"))
        self.legend.setBrush(color("surface", 0.8))
        for side, title in self._titles.items():
            axis = self.plotItem.getAxis(side)
            axis.setPen(color("outline") if side == "bottom" else None)
            axis.setTickPen(color("outline"))
            axis.setTextPen(color("muted"))
            axis.setLabel(escaped(title), color=theme.colors.muted)
            axis.showLabel(bool(title))
