"""Inverted generational distance, for data that is the Pareto set of known objectives."""

import numpy as np
from numpy.typing import NDArray

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.oracles.base import Oracle, Reference
from autogan.oracles.distances import Points, between


def non_dominated(values: Rows) -> NDArray[np.bool_]:
    """Which objective vectors no other one improves on, all objectives being minimised."""
    import moocore

    return np.asarray(moocore.is_nondominated(values))


class IGD(Oracle):
    """Mean distance from the reference front to the nearest non-dominated sample.

    It ignores how bad the dominated samples are: `front_distance` tells that.
    """

    name, needs = "igd", ("objectives",)

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        assert reference.objectives is not None
        self._objectives = reference.objectives
        self._front = Points.of(self._objectives(reference.rows))

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        values = self._objectives(samples)
        best = Points.of(values[non_dominated(values)])
        return float(between(self._front, best).from_first.mean())

    def front_distance(self, samples: Rows) -> float:
        """Mean distance from every sample to the reference front."""
        return float(between(Points.of(self._objectives(samples)), self._front).from_first.mean())
