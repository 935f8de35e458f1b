"""Two-dimensional maps of the items: a quick one, and a better one that takes some seconds."""

import hashlib
from contextlib import closing

import numpy as np

from crowdstudio.data import Bools, Features, Floats, Ints
from crowdstudio.features.cache import FeatureCache
from crowdstudio.progress import Progress, Step, silent

_COMPONENTS = 40
_AXES_SAMPLE = 5_000  # rows enough to find the leading principal components
_REFINED_SAMPLE = 3_000  # rows that t-SNE places itself
_FEWEST_TO_REFINE = 12
_PERPLEXITY = 25
_PHASES = ((12.0, 100), (1.0, 250))  # exaggeration, and rounds
_BLOCK = 512
_CACHE = "layouts-1"  # the number is raised whenever layouts change
_STAGE = "Drawing the map"


def map_points(features: Features | None, posterior: Floats | None) -> Floats:
    """What to lay out, (items, dimensions): the features if there are any, else the posterior.

    An item without features is a row of NaN. With neither argument there are no rows.
    """
    if features is not None and (features.known.any() or posterior is None):
        return features.values
    if posterior is None:
        return np.zeros((0, 2), np.float32)
    # Items with the same answers have the same posterior, and would hide each other.
    jitter = np.random.default_rng(0).standard_normal(posterior.shape, np.float32)
    points = posterior + jitter * (posterior.std(axis=0) / 10 + 1e-3)
    # A third column keeps two labels' posteriors from being drawn as they are: along a line.
    return np.pad(points, [(0, 0), (0, 1)]) if points.shape[1] == 2 else points


def quick_layout(points: Floats) -> Floats:
    """The first two principal components, (n, 2) within 0..1. A plane is drawn as it is."""
    known = ~np.isnan(points[:, 0])
    return _framed(points[known] if points.shape[1] == 2 else _components(points, known, 2), known)


def refined_layout(points: Floats, progress: Progress = silent) -> Floats:
    """t-SNE of a sample, with the rest beside their neighbours in it. (n, 2) within 0..1.

    The result is cached on disk, so a project that is opened again has its map at once.
    """
    progress(Step(_STAGE))
    if points.shape[1] == 2:
        return quick_layout(points)
    digest = hashlib.sha256(repr(points.shape).encode())
    digest.update(np.ascontiguousarray(points).ravel().data)
    with closing(FeatureCache(_CACHE)) as cache:
        if (stored := cache.get(digest.digest())) is not None:
            return stored.reshape(-1, 2).copy()
        layout = _refined(points, progress)
        cache.put([(digest.digest(), layout)])
    return layout


def _refined(points: Floats, progress: Progress) -> Floats:
    known = ~np.isnan(points[:, 0])
    reduced = _components(points, known, _COMPONENTS)
    if len(reduced) < _FEWEST_TO_REFINE or not reduced.any():
        return _framed(reduced[:, :2], known)
    rng = np.random.default_rng(0)
    sample, rest = np.split(rng.permutation(len(reduced)), [_REFINED_SAMPLE])
    places = np.empty((len(reduced), 2))
    places[sample] = _tsne(reduced[sample], progress)
    places[rest] = _beside_neighbours(reduced[rest], reduced[sample], places[sample], progress)
    return _framed(places, known)


def _components(points: Floats, known: Bools, count: int) -> Floats:
    """The known rows' leading components, (known, count), padded with zeros if there are fewer."""
    rows = np.flatnonzero(known)
    result = np.zeros((len(rows), count), np.float32)
    if not len(rows):
        return result
    sample = points[rows[:: max(1, len(rows) // _AXES_SAMPLE)]].astype(np.float64)
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    weight = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9 * np.abs(mean))
    axes = (weight[:, None] * _leading_axes((sample - mean) * weight, count)).astype(np.float32)
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        result[block, : axes.shape[1]] = (points[rows[block]] - mean.astype(np.float32)) @ axes
    return result


def _leading_axes(centred: Floats, count: int) -> Floats:
    """Principal axes (dimensions, at most count) by subspace iteration, which suits wide data."""
    rows = centred.astype(np.float32)
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count + 8), np.float32)
    for _ in range(5):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q
    inside = rows @ basis
    variance, turn = np.linalg.eigh(inside.T @ inside)
    axes = (basis @ turn * (variance > 1e-6 * variance[-1]))[:, ::-1][:, :count]
    # Fixing the signs makes the quick and the refined map face the same way.
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])


def _nearest(rows: Floats, among: Floats, k: int, progress: Progress) -> tuple[Ints, Floats]:
    """Each row's k nearest rows of `among`, nearest first, and their distances. Both (n, k)."""
    numbers, squares = np.empty((len(rows), k), np.int64), np.empty((len(rows), k))
    norms = np.vecdot(among, among)
    for start in range(0, len(rows), _BLOCK):
        progress(Step(_STAGE))
        block = slice(start, start + _BLOCK)
        gaps = norms - 2 * rows[block] @ among.T
        close = gaps.argpartition(k - 1, axis=1)[:, :k]
        order = np.take_along_axis(gaps, close, 1).argsort(axis=1)
        numbers[block] = np.take_along_axis(close, order, 1)
        squares[block] = np.take_along_axis(gaps, numbers[block], 1)
    return numbers, np.sqrt((squares + np.vecdot(rows, rows)[:, None]).clip(min=0))


def _tsne(rows: Floats, progress: Progress) -> Floats:
    from openTSNE import TSNEEmbedding, affinity, nearest_neighbors

    # A little noise parts identical rows, whose affinities are undefined.
    rows = rows / rows[:, 0].std() + np.random.default_rng(0).normal(0, 1e-3, rows.shape)
    perplexity = min(_PERPLEXITY, (len(rows) - 1) // 3)
    numbers, distances = _nearest(rows, rows, 3 * perplexity + 1, progress)
    index = nearest_neighbors.PrecomputedNeighbors(numbers[:, 1:], distances[:, 1:])
    affinities = affinity.PerplexityBasedNN(knn_index=index, perplexity=perplexity)
    places = TSNEEmbedding(
        rows[:, :2] * 1e-4, affinities, negative_gradient_method="bh", theta=0.8, random_state=0
    )
    total, done = sum(rounds for _, rounds in _PHASES), 0

    def report(*_: object) -> None:
        nonlocal done
        done += 1
        progress(Step(_STAGE, done, total))

    for exaggeration, rounds in _PHASES:
        places.optimize(
            rounds, True, exaggeration=exaggeration, callbacks=report, callbacks_every_iters=1
        )
    return np.array(places)


def _beside_neighbours(rows: Floats, sample: Floats, places: Floats, progress: Progress) -> Floats:
    """Places (n, 2) for `rows`, among those of the most similar rows of `sample`."""
    around = places[_nearest(rows, sample, 5, progress)[0]]
    # The median stays inside a cluster where a mean would land between two.
    centre = np.median(around, axis=1)
    room = np.median(np.linalg.norm(around - centre[:, None], axis=2), axis=1, keepdims=True)
    scatter = room.clip(*np.ptp(places) * np.array([0.004, 0.012]))
    return centre + scatter * np.random.default_rng(0).standard_normal(centre.shape)


def _framed(places: Floats, known: Bools) -> Floats:
    """All rows within 0..1. Those that are not known stand in a strip of their own."""
    framed = np.full((len(known), 2), 0.5, np.float32)
    if len(places):
        places = _reined_in(places)
        low, span = places.min(axis=0), np.ptp(places, axis=0)
        framed[known] = np.divide(places - low, span, out=framed[known], where=span > 0)
    if n_unknown := int((~known).sum()):
        framed[known, 0] *= 0.9
        framed[~known] = np.random.default_rng(0).uniform((0.96, 0), (1, 1), (n_unknown, 2))
    return framed


def _reined_in(places: Floats) -> Floats:
    """Far outliers are drawn at the edge, so that they do not squeeze the rest into a dot."""
    low, high = np.quantile(places, [0.02, 0.98], axis=0)
    margin = np.where(high > low, (high - low) / 2, np.inf)
    return places.clip(low - margin, high + margin)
