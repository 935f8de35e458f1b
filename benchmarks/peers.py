"""Crowd-Kit and cleanlab, run on a dataset. `pip install "crowdstudio[peers]"` brings them.

They take exclusive labels as they are, and other labels one at a time.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator, get_majority_vote_label
from crowdkit import aggregation
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

from crowdstudio.data import Bools, Dataset, Ints

Peer = Callable[[pd.DataFrame, Dataset], pd.Series]  # from a table of answers to each item's choice


def tables(dataset: Dataset) -> Iterator[pd.DataFrame]:
    """The answers as the peers take them: one table, or one for each label."""
    answers, signs = dataset.answers, dataset.answers.signs()

    def table(said: Ints, asked: Bools) -> pd.DataFrame:
        return pd.DataFrame({"task": answers.item, "worker": answers.worker, "label": said})[asked]

    if dataset.exclusive:
        yield table(signs.argmax(axis=1), signs.max(axis=1) > 0)
    else:
        for column in signs.T:
            yield table((column > 0).astype(int), column != 0)


def calls_of(peer: Peer, dataset: Dataset) -> Bools:
    """The peer's own calls. Shape (items, labels)."""
    chosen = [peer(table, dataset).reindex(range(dataset.n_items)) for table in tables(dataset)]
    return np.column_stack(chosen) == (np.arange(dataset.n_labels) if dataset.exclusive else 1)


def crowd_kit(name: str, table: pd.DataFrame, dataset: Dataset, **settings: int) -> pd.Series:
    return getattr(aggregation, name)(**settings).fit_predict(table)


def crowdlab(table: pd.DataFrame, dataset: Dataset) -> pd.Series:
    """Over a cross-validated logistic regression that learns from the majority vote."""
    assert dataset.features is not None
    wide = table.pivot(index="task", columns="worker", values="label")
    points = StandardScaler().fit_transform(dataset.features.values[wide.index])
    np.random.seed(0)  # noqa: NPY002 - cleanlab breaks ties with the global generator
    votes = get_majority_vote_label(wide, verbose=False)
    classifier = LogisticRegression(C=0.01, max_iter=500)
    chances = cross_val_predict(classifier, points, votes, method="predict_proba")
    found = get_label_quality_multiannotator(
        wide, chances, return_detailed_quality=False, return_annotator_stats=False, verbose=False
    )
    return found["label_quality"]["consensus_label"]


dawid_skene = partial(crowd_kit, "DawidSkene")


def peers_for(dataset: Dataset) -> dict[str, Peer]:
    """GLAD and MACE are too slow to run label by label."""
    peers: dict[str, Peer] = {
        "Crowd-Kit vote": partial(crowd_kit, "MajorityVote"),
        "Crowd-Kit Dawid-Skene": dawid_skene,
        "Crowd-Kit one-coin": partial(crowd_kit, "OneCoinDawidSkene"),
    }
    if dataset.exclusive:
        peers["Crowd-Kit GLAD"] = partial(crowd_kit, "GLAD", n_iter=5)
        peers["Crowd-Kit MACE"] = partial(crowd_kit, "MACE", n_restarts=1, n_iter=10)
    if dataset.features is not None:
        peers["cleanlab CROWDLAB"] = crowdlab
    return peers
