"""Colour scales that stay readable under colour blindness."""

from typing import Literal

import numpy as np
from PySide6.QtGui import QColor

from crowdstudio.data import Array, Floats
from crowdstudio.gui.theme import theme

Scale = Literal["viridis", "amount", "diverging"]

_VIRIDIS = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
_SERIES = (
    *("#3d73dd", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bd8"),
    *("#8c6d46", "#b5bd2b", "#6b7280"),
)
N_SERIES = len(_SERIES)


def series_color(number: int) -> str:
    """The colour of the n-th line or category. The first six follow Okabe and Ito."""
    return _SERIES[number % N_SERIES]


def lookup_table(scale: Scale, steps: int = 256) -> Array:
    """Bytes of shape (steps, 4). `amount` rises from the background; `diverging` goes no to yes."""
    colors = theme.colors
    stops = {
        "viridis": _VIRIDIS,
        "amount": (colors.hover, colors.yes, "#d6e3ff" if theme.dark else "#16307a"),
        "diverging": (colors.no, colors.outline, colors.yes),
    }[scale]
    channels = np.array([QColor(stop).getRgb() for stop in stops]).T
    at, between = np.linspace(0, 1, len(stops)), np.linspace(0, 1, steps)
    return np.stack([np.interp(between, at, row) for row in channels], 1).round().astype(np.uint8)


def colored(values: Floats, scale: Scale, low: float = 0, high: float = 1) -> Array:
    """Bytes of shape (*values.shape, 4), in a few dozen shades. NaN is transparent."""
    table = lookup_table(scale, 49)
    share = np.nan_to_num((values - low) / ((high - low) or 1)).clip(0, 1)
    rgba = table[(share * (len(table) - 1)).round().astype(np.intp)]
    rgba[np.isnan(values)] = 0
    return rgba
