"""The items' feature vectors."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from crowdstudio.data.arrays import Bools, Floats

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Features:
    """Features outlive answers and decisions, so what is slow to derive from them is kept here."""

    values: Floats  # (items, dimensions), float32; a row of NaN for an item that has none
    origin: str = "file"  # "file", or the encoder's name
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def known(self) -> Bools:
        """Which items have features. Shape (items,)."""
        return ~np.isnan(self.values[:, 0])

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, once for each key. It may depend on nothing but the values and the key."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]
