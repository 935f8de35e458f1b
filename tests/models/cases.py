"""Data and checks that the tests of the papers' models share."""

from dataclasses import replace

import numpy as np

from crowdstudio.data import Answers, Dataset, Decisions, Features, Source
from tests.crowds import simulated


def featured(dataset, values=None):
    """With the given features, or with noise."""
    if values is None:
        values = np.random.default_rng(0).normal(size=(dataset.n_items, 3))
    return replace(dataset, features=Features(np.asarray(values, np.float32)))


def from_signs(said):
    """A dataset from (workers, items, labels) ticks, or signs in which 0 is not asked."""
    said = np.asarray(said)
    signs = np.where(said, 1, -1) if said.dtype == bool else said
    worker, item = np.nonzero(signs.any(axis=2))
    workers, items, labels = (
        tuple(f"{letter}{n}" for n in range(count))
        for letter, count in zip("wil", signs.shape, strict=True)
    )
    answers = Answers.from_signs(item, worker, signs[worker, item]).latest()
    return Dataset(items, workers, labels, answers)


def untidy(exclusive=False, n_items=30, n_labels=4):
    """A small crowd with partial answers, an item without any, and decisions on some labels."""
    study, rng = simulated(n_items, n_labels, 5, exclusive=exclusive), np.random.default_rng(1)
    dataset = study.dataset.keeping(study.dataset.answers.item != 2)
    signs = dataset.answers.signs()
    signs[:, 1:] *= rng.random(signs[:, 1:].shape) < 0.8
    decisions = Decisions.of_items(np.arange(6), study.truth.values[:6], Source.QUEUE)
    return replace(
        dataset,
        answers=Answers.from_signs(dataset.answers.item, dataset.answers.worker, signs),
        decisions=decisions.take(rng.random(len(decisions)) < 0.7),
    )


def two_regions(n_items=300):
    """Two workers who know one half of a plane each and guess in the other, and two even ones.

    Gives the dataset, its truth, and which items are in the first worker's half.
    """
    rng = np.random.default_rng(0)
    points = rng.normal(size=(n_items, 2))
    truth, east = points[:, [1]] + rng.normal(0, 0.5, (n_items, 2)) > 0, points[:, 0] > 0
    even = np.full(n_items, 0.75)
    right = np.stack([np.where(east, 0.97, 0.5), np.where(east, 0.5, 0.97), even, even])
    said = truth == (rng.random((4, n_items, 2)) < right[..., None])
    return featured(from_signs(said), points), truth, east


def random_like(weights):
    rng = np.random.default_rng(0)
    return {name: rng.normal(0, 0.7, values.shape) for name, values in weights.items()}
