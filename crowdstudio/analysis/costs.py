"""What answers cost."""

from collections.abc import Mapping

import numpy as np

from crowdstudio.data import Dataset, Floats, Terms


def known_prices(dataset: Dataset, terms: Mapping[str, Terms]) -> Floats:
    """Each answer's price (answers,): its worker's, else the one on record, else NaN."""
    asking = np.array([terms[w].price if w in terms else None for w in dataset.workers], float)
    prices = asking[dataset.answers.worker]
    return np.where(np.isnan(prices), dataset.answers.price, prices)


def answer_prices(dataset: Dataset, terms: Mapping[str, Terms]) -> Floats:
    """The same with no gaps: an unknown price is the median of the known, or 1 if none is."""
    prices = known_prices(dataset, terms)
    unknown = np.isnan(prices)
    return np.where(unknown, 1.0 if unknown.all() else np.median(prices[~unknown]), prices)
