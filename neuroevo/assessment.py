"""Figures on the test split, which chose nothing, beside two yardsticks."""

from collections.abc import Callable

import numpy as np

from autogan import IGD, Model, Oracle, Reference
from autogan.batches import Labels
from autogan.encoding import Rows
from neuroevo.data import Dataset, Part
from neuroevo.symptoms import Symptoms

Sampler = Callable[[int, Labels | None], Rows]
Figures = dict[str, dict[str, float]]

_DRAWS, _WIDE = 3, 2000  # Rows of more values are scored once, as their scores vary little.
_VALUES_A_SECOND = 10_000
_FITTED_ROWS = 5000
_DIAGNOSED = 200  # Samples, so that chance raises no warning on a small test split.


def closing_seconds(dataset: Dataset) -> float:
    """About how long the figures and the report take."""
    return (2.0 if dataset.form.columns is None else 3.5) + dataset.rows.shape[1] / _VALUES_A_SECOND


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
    """Each figure for the model, for a simple rival, and for training rows.

    `oracle` is built on the test split. The rival is a Gaussian fitted to each class and kept
    within its range or, for a table, each class's columns shuffled apart.
    """
    train = Part(*test.known)

    def gaussian(rows: Rows, count: int) -> Rows:
        # Random sums of the centred rows have their covariance, whatever its rank.
        weights = rng.standard_normal((count, len(rows)), np.float32) / max(len(rows) - 1, 1) ** 0.5
        drawn = rows.mean(0) + weights @ (rows - rows.mean(0)).astype(np.float32)
        drawn = drawn.clip(rows.min(0), rows.max(0))
        return np.where((rows == rows.round()).all(0), drawn.round(), drawn)

    def shuffled(rows: Rows, count: int) -> Rows:
        return rng.permuted(real(rows, count), axis=0)

    def real(rows: Rows, count: int) -> Rows:
        return rows[np.resize(rng.permutation(len(rows)), count)].astype(float)

    rival = gaussian if test.categorical is None else shuffled
    samplers: dict[str, Sampler] = {
        "model": lambda count, labels: model.generate(count, labels, int(rng.integers(2**63))),
        rival.__name__: _by_class(train, rival),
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
    symptoms = Symptoms(test)
    for source, sample in samplers.items():
        rounds = range(1 if test.rows.shape[1] > _WIDE else _DRAWS)
        draws = [measure(sample(oracle.count, oracle.labels)) for _ in rounds]
        figures = {name: float(np.median([draw[name] for draw in draws])) for name in draws[0]}
        rounds = range(0, _DIAGNOSED, symptoms.count)
        draws = [symptoms(sample(symptoms.count, symptoms.labels)) for _ in rounds]
        figures |= {name: float(np.mean([draw[name] for draw in draws])) for name in draws[0]}
        if test.categorical is not None:
            from neuroevo.fidelity import Fidelity

            labels = None if train.labels is None else train.labels[:_FITTED_ROWS]
            rows = sample(min(len(train.rows), _FITTED_ROWS), labels)
            figures |= Fidelity(test, quick=True)(rows, labels)
        for name, figure in figures.items():
            table.setdefault(name, {})[source] = figure
    return table
