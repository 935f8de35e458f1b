"""What an item's other labels say of each one: beach goes with sea, and not with snow."""

import numpy as np

from crowdstudio.data import Bools, Floats
from crowdstudio.models.jam.blend import Blend, Term, sample_of
from crowdstudio.models.jam.clues import odds_per_unit
from crowdstudio.models.odds import sigmoid

_SHIFT = Term(0.0, shared_spread=1.0, label_spread=1.0)
_PRIOR = Term(1.0, shared_spread=0.3, label_spread=0.1)
_CLUE = Term(0.0, shared_spread=1.0, label_spread=0.3)
_STEPS = 3
_SURPRISES = 10  # that a label must have seen before it speaks for others


def with_other_labels(prior_score: Floats, belief: Floats, heard: Bools) -> Floats:
    """`prior_score`, moved by how the item's other labels turned out. All are (items, labels).

    It runs once, after the rounds. Inside them, the habit of ticking only one label passes for a
    relation between labels, and inflates their frequencies.
    """
    sample = sample_of(heard)
    surprise = (belief - sigmoid(prior_score)) * heard
    clue = from_other_columns(surprise)
    clue *= odds_per_unit(clue[sample], surprise[sample], exclusive=False)
    blend = Blend(heard.shape[1], False, _SHIFT, [_PRIOR, _CLUE])
    for _ in range(_STEPS):
        blend.learn([prior_score[sample], clue[sample]], belief[sample], heard[sample])
    return np.where(heard.any(axis=1, keepdims=True), blend([prior_score, clue]), prior_score)


def from_other_columns(values: Floats) -> Floats:
    """Each column of centred `values` (n, labels), guessed from the rest by ridge regression.

    One inverse serves all the columns, and each row's guess comes from a fit without that row.
    """
    moments = (values.T @ values).astype(float)
    inverse = np.linalg.inv(moments + np.diag(np.diag(moments) + _SURPRISES)).astype(values.dtype)
    whitened = values @ inverse
    residual = whitened / np.diag(inverse)
    leverage = np.einsum("nl,nl->n", whitened, values)[:, None] - whitened * residual
    return values - residual / (1 - leverage)
