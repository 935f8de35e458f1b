"""Small crowds for tests: written out by hand, or simulated from a seed."""

import numpy as np

from crowdstudio.data import Answers, Dataset, Features, LogBuilder, Study, Truth


def written(*rows, **options):
    """A dataset from rows like `("a", "w1", "cat|dog")`; a fourth cell lists a partial's noes."""
    builder = LogBuilder()
    for item, worker, *cells in rows:
        builder.add(item, worker, *(cell.split("|") if cell else [] for cell in cells))
    return Dataset.from_log(builder.build(), **options)


def simulated(
    n_items=200, n_labels=4, n_workers=8, per_item=3, *, exclusive=False, features=True, seed=0
):
    """A study with truth. Workers go from good to poor, and features are informative."""
    rng = np.random.default_rng(seed)
    if exclusive:
        truth = np.eye(n_labels, dtype=bool)[rng.integers(n_labels, size=n_items)]
    else:
        truth = rng.random((n_items, n_labels)) < 0.35
    item = np.repeat(np.arange(n_items), per_item)
    worker = rng.random((n_items, n_workers)).argsort(axis=1)[:, :per_item].ravel()
    hit, false = np.linspace(0.95, 0.55, n_workers), np.linspace(0.03, 0.3, n_workers)
    chance = np.where(truth[item], hit[worker, None], false[worker, None])
    if exclusive:
        ticks = np.eye(n_labels, dtype=bool)[
            (chance**2 / rng.exponential(size=chance.shape)).argmax(1)
        ]
    else:
        ticks = rng.random(chance.shape) < chance
    values = truth @ rng.normal(size=(n_labels, 12)) + rng.normal(size=(n_items, 12))
    dataset = Dataset(
        items=tuple(f"i{n}" for n in range(n_items)),
        workers=tuple(f"w{n}" for n in range(n_workers)),
        labels=tuple(f"l{n}" for n in range(n_labels)),
        answers=Answers.from_signs(item, worker, np.where(ticks, 1, -1)).latest(),
        features=Features(values.astype(np.float32)) if features else None,
        exclusive=exclusive,
    )
    return Study(dataset, Truth.everywhere(truth))
