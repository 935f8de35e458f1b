"""Ordering names, and matching them between two states of the data."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from crowdstudio.data.arrays import Array, Ints

_DIGITS = re.compile(r"[0-9]+")


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """The distinct names, with `2.jpg` before `10.jpg`, whatever order they came in."""
    return tuple(sorted(set(names), key=lambda name: (_DIGITS.sub(_padded, name.casefold()), name)))


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)


def positions(names: Sequence[str], among: Sequence[str]) -> Ints:
    """Where each of `names` stands in `among`, or -1. Shape (len(names),)."""
    if names == among:
        return np.arange(len(names), dtype=np.int32)
    index = {name: position for position, name in enumerate(among)}
    return np.fromiter((index.get(name, -1) for name in names), np.int32, len(names))


def carried_over(values: Array, default: Array, *axes: Ints) -> Array:
    """`default`, overwritten by `values` where `positions` matched on each leading axis."""
    result = np.array(default)
    found = [np.flatnonzero(axis >= 0) for axis in axes]
    sources = [axis[kept] for axis, kept in zip(axes, found, strict=True)]
    result[np.ix_(*found)] = values[np.ix_(*sources)]
    return result
