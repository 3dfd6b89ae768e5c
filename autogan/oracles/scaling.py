"""The space in which an oracle measures distances."""

import numpy as np

from autogan.batches import Labels, with_labels
from autogan.encoding import Rows, commonest
from autogan.oracles.base import Reference, spaced
from autogan.oracles.distances import Points
from autogan.simd.vector import Floats

_MOST_VALUES, _RANKED_ROWS, _MOST_LEVELS = 2**24, 20_000, 50
# Two categories lie 1 apart, and so do two numbers half the rows apart.
_MARK_UNIT, _RANK_UNIT = 0.5**0.5, 2.0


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


class MixedScaling(Scaling):
    """Categories one-hot, and numbers by rank, each with a flag if it may be missing."""

    def __init__(self, reference: Reference) -> None:
        rows, self._classes = reference.known[0], reference.classes
        rows = rows[spaced(len(rows), _RANKED_ROWS)]
        self._ordered, self._marked = {}, list[tuple[int, float]]()
        for index, categorical in enumerate(reference.categorical or ()):
            column = rows[:, index]
            levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            if categorical and len(levels) > 1:
                self._marked += [
                    (index, level) for level in commonest(levels, counts, _MOST_LEVELS)
                ]
            elif len(levels) > 1:
                ranks = (counts.cumsum() - counts / 2) / counts.sum()
                self._ordered[index] = levels, _RANK_UNIT * (ranks - 0.5)
        self._flagged = np.flatnonzero(np.isnan(rows).any(0))

    def rows(self, rows: Rows) -> Floats:
        columns, (indices, levels) = rows.T, np.reshape(self._marked, (-1, 2)).T
        ranks = [np.interp(columns[index], *curve) for index, curve in self._ordered.items()]
        marks = _MARK_UNIT * (columns[indices.astype(np.intp)] == levels[:, None])
        parts = [
            *np.nan_to_num(ranks),
            marks,
            np.isnan(columns[self._flagged]),
            0 * np.isnan(columns[:1]),
        ]
        return np.vstack(parts, dtype=np.float32).T


def scaling_of(reference: Reference, standardise: bool) -> Scaling:
    return reference.once(_fit, standardise)


def _fit(reference: Reference, standardise: bool) -> Scaling:
    kinds = reference.categorical
    if kinds and (
        any(kinds) or np.isnan(reference.known[0]).any() or np.isnan(reference.rows).any()
    ):
        return MixedScaling(reference)
    return Scaling(reference, standardise)
