"""The simulated crowd on which the models' speed is measured."""

import numpy as np

from crowdstudio.data import Answers, Dataset, Features, Study, Truth

LABELS, DIMENSIONS, ANSWERS_PER_ITEM = 20, 128, 5


def large_case(n_items: int = 100_000, n_workers: int = 1000) -> Study:
    """Hit rates of 0.4 to 0.95, false ticks of 0.005 to 0.08, and a tenth of the labels true."""
    rng = np.random.default_rng(0)
    truth = rng.random((n_items, LABELS)) < 0.1
    item = np.repeat(np.arange(n_items), ANSWERS_PER_ITEM)
    # Steps that add up to less than a full turn give each item distinct workers.
    steps = rng.integers(1, n_workers // ANSWERS_PER_ITEM, (n_items, ANSWERS_PER_ITEM))
    worker = (rng.integers(n_workers, size=(n_items, 1)) + steps.cumsum(axis=1)).ravel() % n_workers
    hit, false = rng.uniform([0.4, 0.005], [0.95, 0.08], (n_workers, 2)).T.astype(np.float32)
    chance = np.where(truth[item], hit[worker, None], false[worker, None])
    signs = np.where(rng.random(chance.shape, np.float32) < chance, np.int8(1), np.int8(-1))
    values = rng.standard_normal((n_items, DIMENSIONS), np.float32)
    values += truth @ (0.3 * rng.standard_normal((LABELS, DIMENSIONS), np.float32))
    dataset = Dataset(
        items=tuple(f"item{n}" for n in range(n_items)),
        workers=tuple(f"worker{n}" for n in range(n_workers)),
        labels=tuple(f"label{n}" for n in range(LABELS)),
        answers=Answers.from_signs(item, worker, signs).latest(),
        features=Features(values),
    )
    return Study(dataset, Truth.everywhere(truth))
