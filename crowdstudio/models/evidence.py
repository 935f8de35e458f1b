"""What answers say of labels, in log odds, and how a posterior is shared out among them."""

import numpy as np

from crowdstudio.data import Floats, Ints
from crowdstudio.models.fit import Evidence

_PATH_STEPS = 32


def log_ratios(hit: Floats, false: Floats) -> tuple[Floats, Floats]:
    """What a yes and a no add to the log odds, from a worker with these rates."""
    return np.log(hit / false), np.log((1 - hit) / (1 - false))


def votes_of(signs: Ints, hit: Floats, false: Floats) -> Floats:
    """What some answers add to the log odds. All shapes are (answers, labels)."""
    if_yes, if_no = log_ratios(hit, false)
    return np.where(signs > 0, if_yes, if_no) * (signs != 0)


def among_rivals(scores: Evidence) -> Evidence:
    """Parts of a softmax's scores, as parts of each label's log odds against all the others.

    The answers share what they add by integrating along the line from none of them to all, so
    their order does not matter.
    """
    base, image, answers = (np.asarray(part, float) for part in scores)
    if len(base) == 1:
        return Evidence(base, image, answers)
    start, total = base + image, answers.sum(axis=0)
    path = (np.arange(_PATH_STEPS) + 0.5) / _PATH_STEPS
    rivals = sum(_rivals(start + done * total)[1] for done in path) / _PATH_STEPS
    shares = answers - answers @ np.transpose(rivals)
    alone, before, after = (score - _rivals(score)[0] for score in (base, start, start + total))
    shares += (after - before - shares.sum(axis=0)) / max(len(shares), 1)
    return Evidence(alone, before - alone, shares)


def _rivals(score: Floats) -> tuple[Floats, Floats]:
    """For each label, the log of the others' total weight, and their shares (labels, labels)."""
    others = np.where(np.eye(len(score), dtype=bool), -np.inf, score)
    top = others.max(axis=1, keepdims=True)
    weights = np.exp(others - top)
    totals = weights.sum(axis=1, keepdims=True)
    return (top + np.log(totals))[:, 0], weights / totals
