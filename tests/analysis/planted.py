"""Simulated crowds in which each worker's habits are spelled out."""

import numpy as np

from crowdstudio.data import Answers, Dataset, Study, Truth


def rates(hit, false):
    return lambda truth, rng, others: rng.random(truth.shape) < np.where(truth, hit, false)


def always(*labels):
    return lambda truth, rng, others: np.isin(np.indices(truth.shape)[1], labels)


def copy_of(worker):
    return lambda truth, rng, others: others[worker]


CAREFUL, POOR, RANDOM = rates(0.92, 0.02), rates(0.7, 0.15), rates(0.3, 0.3)


def crowd(workers, *, n_items=400, per_item=4, shares=(0.3,) * 5, exclusive=False, seed=0):
    """A study with truth. Each of `workers` turns the truth into ticks."""
    rng = np.random.default_rng(seed)
    noise = rng.random((n_items, len(shares)))
    truth = _one_of(noise) if exclusive else noise < shares
    ticks = []
    for answer in workers:
        ticked = answer(truth, rng, ticks)
        ticks.append(_one_of(ticked + rng.random(truth.shape)) if exclusive else ticked)
    item = np.repeat(np.arange(n_items), per_item)
    worker = rng.random((n_items, len(workers))).argsort(axis=1)[:, :per_item].ravel()
    signs = np.where(np.array(ticks)[worker, item], 1, -1)
    dataset = Dataset(
        items=tuple(f"i{n}" for n in range(n_items)),
        workers=tuple(f"w{n}" for n in range(len(workers))),
        labels=tuple(f"l{n}" for n in range(len(shares))),
        answers=Answers.from_signs(item, worker, signs).latest(),
        exclusive=exclusive,
    )
    return Study(dataset, Truth.everywhere(truth))


def _one_of(scores):
    return scores == scores.max(axis=1, keepdims=True)
