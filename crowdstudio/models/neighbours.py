"""Nearest neighbours: exact for thousands of points, approximate and near-linear for more."""

from collections.abc import Iterator

import numpy as np

from crowdstudio.data import Floats, Ints
from crowdstudio.progress import Progress, Step, silent

_EXACT_UP_TO = 6000
_BLOCK_CELLS = 1_000_000  # distances held at once
_LEAF = 400
_TREES = 3
_STAGE = "Finding similar items"


def nearest(points: Floats, k: int, progress: Progress = silent) -> Ints:
    """Each point's nearest others, nearest first. Shape (n, min(k, n - 1)).

    Above a few thousand points, only those that share a leaf of a random tree are compared, so
    some of the neighbours are near ones rather than the nearest.
    """
    points = np.asarray(points, np.float32)
    k = max(0, min(k, len(points) - 1))
    if not k:
        return np.zeros((len(points), 0), np.int32)
    points = points - points.mean(axis=0)
    if len(points) <= _EXACT_UP_TO:
        return _search(points, points, k, progress)[0]
    return _search_forest(points, k, progress)


def nearest_among(points: Floats, queries: Floats, k: int, progress: Progress = silent) -> Ints:
    """The exact nearest `points` to each query, nearest first. Shape (queries, min(k, n))."""
    centre = points.mean(axis=0)
    return _search(points - centre, queries - centre, min(k, len(points)), progress)[0]


def _search(points: Floats, queries: Floats, k: int, progress: Progress) -> tuple[Ints, Floats]:
    """Neighbours, and distances up to a constant for each query. None is its own neighbour."""
    found = np.empty((len(queries), k), np.int32)
    distances = np.empty((len(queries), k), np.float32)
    half_norms = np.einsum("nd,nd->n", points, points) / 2
    step = max(1, _BLOCK_CELLS // len(points))
    for start in range(0, len(queries), step):
        rows = slice(start, start + step)
        block = queries[rows] @ points.T
        np.subtract(half_norms, block, out=block)
        if queries is points:
            np.fill_diagonal(block[:, rows], np.inf)
        found[rows], distances[rows] = _smallest(block, k)
        progress(Step(_STAGE, start, len(queries)))
    return found, distances


def _smallest(values: Floats, k: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's k smallest, in order."""
    columns = np.argpartition(values, k - 1, axis=1)[:, :k]
    chosen = np.take_along_axis(values, columns, axis=1)
    order = chosen.argsort(axis=1)
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(chosen, order, axis=1)


def _search_forest(points: Floats, k: int, progress: Progress) -> Ints:
    rng = np.random.default_rng(0)
    found = np.full((len(points), k), -1, np.int32)
    distances = np.full((len(points), k), np.inf, np.float32)
    done = 0
    for _ in range(_TREES):
        for leaf in _leaves(points, max(_LEAF, 4 * k), rng):
            members = points[leaf]
            local, gaps = _search(members, members, k, silent)
            known, offered = found[leaf], leaf[local]
            gaps[(offered[:, :, None] == known[:, None, :]).any(axis=2)] = np.inf
            best, distances[leaf] = _smallest(np.hstack([distances[leaf], gaps]), k)
            found[leaf] = np.take_along_axis(np.hstack([known, offered]), best, axis=1)
            done += len(leaf)
            progress(Step(_STAGE, done, _TREES * len(points)))
    return found


def _leaves(points: Floats, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Groups of at most `size` nearby points, made by halving along directions of wide spread."""
    pending = [np.arange(len(points))]
    while pending:
        group = pending.pop()
        if len(group) <= size:
            yield group
            continue
        sample = points[rng.choice(group, 128)]
        sample -= sample.mean(axis=0)
        # One step of the power method: wide enough to cut well, random enough for trees to differ.
        direction = (sample @ sample[0]) @ sample
        half = len(group) // 2
        order = np.argpartition(points[group] @ direction, half)
        pending += [group[order[:half]], group[order[half:]]]
