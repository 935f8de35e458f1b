"""Which items deserve a reviewer's time."""

import numpy as np

from crowdstudio.data import Bools, Dataset, Floats
from crowdstudio.models import Fit
from crowdstudio.models.votes import vote_shares


def chance_wrong(fit: Fit, dataset: Dataset) -> Floats:
    """The chance that some call on each item is wrong. Shape (items,)."""
    if fit.exclusive:
        return 1 - fit.posterior.max(axis=1)
    return 1 - np.where(fit.calls, fit.posterior, 1 - fit.posterior).prod(axis=1)


def uncertainty(fit: Fit) -> Floats:
    """The entropy of each item's labels, in bits. Shape (items,)."""
    chances = fit.posterior if fit.exclusive else np.hstack([fit.posterior, 1 - fit.posterior])
    return -(chances * np.log2(np.maximum(chances, 1e-12))).sum(axis=1)


def disagreement(dataset: Dataset) -> Floats:
    """On how many labels two of an item's workers differ, on average. Shape (items,)."""
    ticks, asked = dataset.tally.item_ticks, dataset.tally.item_asked
    return (2 * ticks * (asked - ticks) / np.maximum(asked * (asked - 1), 1)).sum(axis=1)


def differs_from_majority(fit: Fit, dataset: Dataset) -> Bools:
    """Which answered items are not labelled as the majority would. Shape (items,)."""
    shares, asked = vote_shares(dataset), dataset.tally.item_asked > 0
    if fit.exclusive:
        return asked.any(axis=1) & ((shares * fit.calls).sum(axis=1) < shares.max(axis=1))
    return (asked & (fit.calls != (shares > 0.5))).any(axis=1)
