"""The reviewer's verdicts."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Self

import numpy as np

from crowdstudio.data.arrays import Bools, Floats, Ints


class Source(IntEnum):
    """How an item came to be decided. Only `RANDOM` ones are a fair sample."""

    RANDOM = 0
    QUEUE = 1
    GOLD = 2


def _no_numbers() -> Ints:
    return np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Decisions:
    """One row per decided item and label, each pair at most once."""

    item: Ints = field(default_factory=_no_numbers)  # (decisions,)
    label: Ints = field(default_factory=_no_numbers)  # (decisions,)
    value: Bools = field(default_factory=lambda: np.zeros(0, bool))  # (decisions,)
    source: Ints = field(default_factory=_no_numbers)  # (decisions,) values of Source
    unclear: Ints = field(default_factory=_no_numbers)  # items kept out of fitting and scoring

    @classmethod
    def of_items(cls, items: Ints, values: Bools, source: Source) -> Self:
        """Decisions on every label of some items, from `values` (len(items), labels)."""
        n_items, n_labels = values.shape
        return cls(
            item=np.repeat(items, n_labels).astype(np.int32),
            label=np.tile(np.arange(n_labels, dtype=np.int32), n_items),
            value=values.ravel().astype(bool),
            source=np.full(values.size, source, np.int32),
        )

    def __len__(self) -> int:
        return len(self.item)

    def take(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            item=self.item[rows],
            label=self.label[rows],
            value=self.value[rows],
            source=self.source[rows],
        )

    def signs(self, shape: tuple[int, int]) -> Ints:
        """Shape (items, labels): +1 for yes, -1 for no, 0 for undecided."""
        signs = np.zeros(shape, np.int8)
        signs[self.item, self.label] = np.where(self.value, 1, -1)
        return signs

    def clamp(self, posterior: Floats, exclusive: bool) -> None:
        """Write the decisions into `posterior` (items, labels), in place."""
        if not exclusive:
            posterior[self.item, self.label] = self.value
            return
        items, row = np.unique(self.item, return_inverse=True)
        # The floor leaves something to share out when the only likely label is refused.
        chances = np.maximum(posterior[items], 1e-12)
        chances[row[self.value]] = 0
        chances[row, self.label] = self.value
        posterior[items] = chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-30)
