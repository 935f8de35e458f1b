"""JAM's settings, and the rounds of its fit."""

from dataclasses import dataclass

import numpy as np

from crowdstudio.data import Dataset, Floats
from crowdstudio.data.settings import setting
from crowdstudio.models.base import Estimate, Model
from crowdstudio.models.em import converge
from crowdstudio.models.fit import Fit
from crowdstudio.models.odds import log_odds, normalised, sigmoid, softmax
from crowdstudio.models.projection import Projection, reduced
from crowdstudio.models.rates import worker_rates
from crowdstudio.models.votes import vote_shares
from crowdstudio.progress import Progress


@dataclass(frozen=True, kw_only=True)
class Jam(Model):
    name = "jam"
    title = "JAM"
    summary = "Joins the images, similar items and related labels with each worker's habits."
    local_expertise = True

    rounds: int = setting(15, "The most rounds to run.", low=1, high=1000)

    def estimate(self, dataset: Dataset, progress: Progress, warm_start: Fit | None) -> Estimate:
        shares = vote_shares(dataset).astype(np.float32)
        posterior = normalised(shares) if dataset.exclusive else shares
        dataset.decisions.clamp(posterior, dataset.exclusive)
        seen = dataset.answers_per_item > 0
        seen[dataset.decisions.item] = True
        points = np.zeros((dataset.n_items, 1), np.float32)
        state = {}
        if dataset.features is not None:
            projection, points = reduced(dataset.features, 64)
            state = projection.state()
        known = points[seen]
        solver = np.linalg.solve(known.T @ known + np.eye(known.shape[1]), known.T).astype("f4")
        leverage = np.einsum("nd,dn->n", known, solver)[:, None]
        prior, votes, rates = posterior, posterior, (posterior, posterior)
        link = softmax if dataset.exclusive else sigmoid
        line = np.zeros((2, dataset.n_labels), np.float32)

        def one_round() -> float:
            nonlocal posterior, prior, votes, rates
            hit, false = rates = worker_rates(dataset, posterior, 4.0)
            votes = dataset.tally.by_item(np.log(hit / false), np.log((1 - hit) / (1 - false)))
            target = posterior[seen]
            mean = (target.sum(axis=0) + 0.5) / (len(target) + 1)
            weights = solver @ (target - mean)
            guess = points @ weights
            guess[seen] = (guess[seen] - leverage * (target - mean)) / (1 - leverage)
            x = guess[seen]
            for _ in range(2):
                p = sigmoid(log_odds(mean) + line[0] + line[1] * x)
                w, r = p * (1 - p) + 0.01, target - p
                a, b, c = w.sum(0) + 1, (w * x).sum(0), (w * x * x).sum(0) + 0.05
                g, h = r.sum(0) - line[0], (r * x).sum(0) - 0.05 * line[1]
                line[:] += np.array([c * g - b * h, a * h - b * g]) / (a * c - b * b)
            line[1] = np.maximum(line[1], 0)
            prior = log_odds(mean) + line[0] + line[1] * guess
            state.update(weights=weights * line[1], shift=log_odds(mean) + line[0])
            posterior = link(prior + votes)
            dataset.decisions.clamp(posterior, dataset.exclusive)
            return float(np.log(np.maximum(posterior, 1 - posterior)).sum())

        history = converge(one_round, progress, self.rounds, 1e-3)
        damping = 1 + 0.3 * np.maximum(dataset.tally.item_asked - 1, 0)
        final = link(prior + votes / damping)
        return Estimate(final, link(prior), rates, history=history, state=state)

    def predict(self, fit: Fit, features: Floats) -> Floats:
        if "projection_mean" not in fit.state:
            return super().predict(fit, features)
        score = Projection.from_state(fit.state)(features) @ fit.state["weights"]
        return (softmax if fit.exclusive else sigmoid)(score + fit.state["shift"])
