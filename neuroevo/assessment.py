"""Figures on the test split, which chose nothing, beside two yardsticks."""

from collections.abc import Callable

import numpy as np

from autogan import IGD, Model, Oracle, Reference
from autogan.batches import Labels
from autogan.encoding import Rows
from neuroevo.data import Dataset, Part

Sampler = Callable[[int, Labels | None], Rows]
Figures = dict[str, dict[str, float]]

_DRAWS = 3
_FITTED_ROWS = 5000


def _by_class(train: Part, draw: Callable[[Rows, int], Rows]) -> Sampler:
    def sample(count: int, labels: Labels | None) -> Rows:
        if labels is None:
            return draw(train.rows[:_FITTED_ROWS], count)
        samples = np.empty((count, train.rows.shape[1]))
        for label in np.unique(labels):
            members = np.flatnonzero(train.labels == label)[:_FITTED_ROWS]
            samples[labels == label] = draw(train.rows[members], int((labels == label).sum()))
        return samples

    return sample


def assess(
    model: Model, dataset: Dataset, test: Reference, oracle: Oracle, rng: np.random.Generator
) -> Figures:
    """Each figure for the model, for a Gaussian fitted to each class, and for training rows.

    `oracle` is built on the test split. The Gaussian is clipped and rounded as the model is.
    """
    encoder, train = model.encoder, Part(*test.known)

    def gaussian(rows: Rows, count: int) -> Rows:
        # Random sums of the centred rows have their covariance, whatever its rank.
        weights = rng.standard_normal((count, len(rows)), np.float32) / max(len(rows) - 1, 1) ** 0.5
        drawn = rows.mean(0) + weights @ (rows - rows.mean(0))
        drawn = drawn.clip(encoder.knots[:, 0], encoder.knots[:, -1])
        return np.where(encoder.whole, drawn.round(), drawn)

    def real(rows: Rows, count: int) -> Rows:
        return rows[np.resize(rng.permutation(len(rows)), count)].astype(float)

    samplers: dict[str, Sampler] = {
        "model": lambda count, labels: model.generate(count, labels, int(rng.integers(2**63))),
        "gaussian": _by_class(train, gaussian),
        "real": _by_class(train, real),
    }
    igd = IGD(test) if dataset.objectives else None

    def measure(samples: Rows) -> dict[str, float]:
        figures = {"score": float(oracle(samples, oracle.labels))}
        if dataset.measure is not None:
            figures |= dataset.measure(samples)
        if igd is not None:
            figures |= {"IGD": igd(samples), "distance to front": igd.front_distance(samples)}
        return figures

    table: Figures = {}
    for source, sample in samplers.items():
        draws = [measure(sample(oracle.count, oracle.labels)) for _ in range(_DRAWS)]
        for name in draws[0]:
            table.setdefault(name, {})[source] = float(np.median([draw[name] for draw in draws]))
    return table
