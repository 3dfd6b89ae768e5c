"""The space in which an oracle measures distances."""

import numpy as np

from autogan.batches import Labels, with_labels
from autogan.encoding import Rows
from autogan.oracles.base import Reference
from autogan.oracles.distances import Points


class Scaling:
    """Standardised or min-max scaled rows, with one-hot labels so that a wrong class counts too."""

    def __init__(self, reference: Reference, standardise: bool) -> None:
        rows = reference.rows if reference.training is None else reference.training
        span = np.ptp(rows, axis=0)
        self._origin = rows.mean(0)
        self._per_unit = 1 / np.where(span > 0, rows.std(0) if standardise else span, np.inf)
        known = (y for y in (reference.labels, reference.training_labels) if y is not None)
        self._classes = max((int(labels.max()) + 1 for labels in known), default=0)

    def __call__(self, rows: Rows, labels: Labels | None) -> Points:
        scaled = np.empty(rows.shape, np.float32)
        np.multiply(rows - self._origin, self._per_unit, out=scaled)
        return Points.of(with_labels(scaled, labels, self._classes))
