"""The space in which an oracle measures distances."""

import numpy as np

from autogan.batches import Labels, with_labels
from autogan.encoding import Rows
from autogan.oracles.base import Reference, spaced
from autogan.oracles.distances import Points
from autogan.simd.vector import Floats

_MOST_VALUES = 2**24


class Scaling:
    """Centred columns, over their deviations or else their ranges."""

    def __init__(self, reference: Reference, standardise: bool) -> None:
        rows, _ = reference.known
        span = rows.max(0).astype(float) - rows.min(0)
        rows = rows[spaced(len(rows), _MOST_VALUES // rows.shape[1])]
        unit = rows.std(0) if standardise else span
        self._origin, self._classes = rows.mean(0), reference.classes
        self._per_unit = 1 / np.where((span > 0) & (unit > 0), unit, np.inf)

    def rows(self, rows: Rows) -> Floats:
        scaled = np.empty(rows.shape, np.float32)
        return np.multiply(rows - self._origin, self._per_unit, out=scaled)

    def __call__(self, rows: Rows, labels: Labels | None) -> Points:
        """With one-hot labels, so that a wrong class counts too."""
        return Points.of(with_labels(self.rows(rows), labels, self._classes))
