"""Real workers err together: a hard item is hard for all, and a faint label is missed by most."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from crowdstudio.data import Array, Dataset, Floats

_HIDDEN = 5  # fitted rates and beliefs hide most of a correlation: about a fifth is left to see
_MOST_CORRELATION = 0.4
_CLEAR_CORRELATION = 0.06  # more than independent workers show by chance
_DOUBT = 25  # imagined independent answers, so that a few pairs prove nothing
_USUAL_GAP = 0.1  # between the rates of misses and of false ticks
_LEAN_PER_GAP = 10
_MOST_LEAN = 2.0
_FEW = 3


class Dependence(NamedTuple):
    """How far the answers on one item are from independent. The defaults are: not at all."""

    correlation: float = 0.0  # between two workers' errors
    lean: float = 0.0  # log odds given back to a ticked label, where misses are many and shared

    @classmethod
    def measure(cls, dataset: Dataset, belief: Floats, rates: tuple[Floats, Floats]) -> Self:
        """From a fit that took the workers for independent: its `belief` and its `rates`."""
        left = residual_correlation(dataset, belief, rates[0])
        correlation = float(np.clip(_HIDDEN * left, 0, _MOST_CORRELATION))
        if dataset.exclusive:
            return cls(correlation)
        misses, false_ticks = error_rates(dataset, belief, rates)
        lean = np.clip(_LEAN_PER_GAP * (misses - false_ticks - _USUAL_GAP), 0, _MOST_LEAN)
        return cls(correlation, float(lean) * min(correlation / _CLEAR_CORRELATION, 1))

    def lean_after(self, asked: Floats) -> Floats:
        """The lean on a label with `asked` answers. Many answers would have found a faint one."""
        return self.lean * _FEW / np.maximum(asked, _FEW)

    def trust(self, asked: Floats, exclusive: bool) -> Floats:
        """The share of the log odds that holds, after `asked` (..., labels) answers on a label."""
        # Two rates and a frequency already fit any pattern in so few yes-or-no answers.
        repeats = asked.max(axis=-1, keepdims=True) - 1 if exclusive else asked - _FEW
        return 1 / (1 + self.correlation * np.maximum(repeats, 0))

    def state(self) -> dict[str, Array]:
        return {"dependence": np.array(self)}

    @classmethod
    def from_state(cls, state: Mapping[str, Array]) -> Self:
        return cls(*state["dependence"].tolist())


def residual_correlation(dataset: Dataset, belief: Floats, hit: Floats) -> float:
    """How much two workers hit and miss together, beyond their `hit` rates (workers, labels)."""
    tally, variance = dataset.tally, hit * (1 - hit)
    together = tally.by_item(1 - hit, -hit) ** 2 - tally.by_item((1 - hit) ** 2, hit**2)
    possible = tally.by_item(variance, variance) * (tally.item_asked - 1)
    return float(np.vdot(belief, together) / (np.vdot(belief, possible) + _DOUBT))


def error_rates(
    dataset: Dataset, belief: Floats, rates: tuple[Floats, Floats]
) -> tuple[float, float]:
    """The whole crowd's rates of plain misses, with no tick in their place, and of false ticks."""
    present = dataset.tally.by_worker(belief)[1]
    absent = dataset.tally.worker_counts[1] - present
    return (
        min(float(np.vdot(present, 1 - rates[0]) / (present.sum() + 1)), _omissions(dataset)),
        float(np.vdot(absent, rates[1]) / (absent.sum() + 1)),
    )


def _omissions(dataset: Dataset) -> float:
    """The variance of the number of ticks among one item's answers, over its mean.

    That is the miss rate of workers who only leave labels out, and zero if they only mix them up.
    """
    answers = dataset.answers
    item, ticks = answers.item[answers.complete], answers.n_ticks[answers.complete].astype(float)
    count = np.bincount(item)[item]
    mean = np.bincount(item, ticks)[item] / count
    return float(((ticks - mean) ** 2).sum() / ((mean * (1 - 1 / count)).sum() + 1))
