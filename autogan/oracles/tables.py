"""The default oracle for tables, and the binned distributions that it compares."""

import numpy as np
from numpy.typing import NDArray

from autogan.batches import Labels
from autogan.encoding import Rows, commonest
from autogan.oracles.base import SAMPLES, Oracle, Reference, spaced
from autogan.oracles.distances import between
from autogan.oracles.neighbours import Neighbours
from autogan.oracles.scaling import scaling_of

_MOST_COLUMNS, _MOST_LEVELS, _MOST_ROWS = 100, 50, 5000
_PAIR_WEIGHT, _COPY_WEIGHT, _COPY_MARGIN = 10.0, 4.0, 0.05
_DECILES = np.arange(1, 10) / 10
_CHECKED = 250  # Rows whose nearest training row is found.


class Pairs:
    """Two-column tables of the training rows' deciles or categories, the label's among them."""

    def __init__(self, reference: Reference) -> None:
        rows, labels = reference.known
        some = spaced(len(rows), 4 * _MOST_ROWS)
        rows, classes, self._edges = rows[some], reference.classes, {}
        for index in np.arange(rows.shape[1])[spaced(rows.shape[1], _MOST_COLUMNS)].tolist():
            column = rows[~np.isnan(rows[:, index]), index]
            if reference.categorical and reference.categorical[index]:
                edges = np.sort(commonest(*np.unique(column, return_counts=True), _MOST_LEVELS))
            else:
                edges = np.unique(np.quantile(column, _DECILES) if len(column) else column)
            self._edges[index] = np.append(edges, np.inf)  # NaN sorts after this.
        sizes = [len(edges) + 1 for edges in self._edges.values()] + [classes] * bool(classes)
        *self._starts, self._width = np.cumsum([0, *sizes]).tolist()
        self.count, self.known = len(rows), self(rows, None if labels is None else labels[some])

    def __call__(self, rows: Rows, labels: Labels | None) -> NDArray[np.float32]:
        """All the tables, as blocks of one matrix of shares."""
        codes = [edges.searchsorted(rows[:, index]) for index, edges in self._edges.items()]
        marks = np.zeros((self._width, len(rows)), np.float32)
        codes += [] if labels is None else [labels]
        marks[np.add(codes, np.c_[self._starts]), np.arange(len(rows))] = 1
        return marks @ marks.T / np.float32(len(rows))

    def mean(self, cells: NDArray[np.float32]) -> float:
        """Of the sums over each pair's table, or over the only column's."""
        sums = np.add.reduceat(np.add.reduceat(cells, self._starts, 0), self._starts, 1)
        return float(sums[np.triu_indices(len(sums), len(sums) > 1)].mean())


class Nearness:
    """Distances to the nearest training row."""

    def __init__(self, reference: Reference) -> None:
        rows, labels = reference.known
        some, self._scale = spaced(len(rows), _MOST_ROWS), scaling_of(reference, standardise=True)
        self._training = self._scale(rows[some], None if labels is None else labels[some])

    def __call__(self, rows: Rows, labels: Labels | None) -> NDArray[np.float32]:
        return between(self._scale(rows, labels), self._training).from_first


class Tables(Oracle):
    """`neighbours`, plus the Hellinger distance of two-column tables, plus a penalty for lying
    nearer to the training rows than held-out rows do. Lower is better.

    A few held-out rows are too noisy to fill those tables, so the training rows count in them too.
    The penalty outweighs what copies gain by that once they are about a tenth of the samples.
    """

    name = "tables"

    def __init__(self, reference: Reference) -> None:
        self._neighbours, real = Neighbours(reference), reference.at_most(SAMPLES)
        super().__init__(real, 2 * SAMPLES)
        self._pairs = reference.once(Pairs)
        share = len(real.rows) / (len(real.rows) + self._pairs.count)
        held_out = self._pairs(real.rows, real.labels)
        self._roots = np.sqrt(share * held_out + (1 - share) * self._pairs.known)
        self._nearness = None if reference.training is None else reference.once(Nearness)
        if self._nearness is not None:
            distances = self._nearness(real.rows, real.labels)
            self._floor = float(distances.mean()) + 1e-9
            self._usual = float(np.log(distances + self._floor).mean())

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        def first(count: int) -> tuple[Rows, Labels | None]:
            return samples[:count], None if labels is None else labels[:count]

        cells = np.square(np.sqrt(self._pairs(samples, labels)) - self._roots)
        score = self._neighbours(*first(self._neighbours.count))
        score += _PAIR_WEIGHT * (self._pairs.mean(cells) / 2) ** 0.5
        if self._nearness is not None:
            nearer = self._usual - np.log(self._nearness(*first(_CHECKED)) + self._floor).mean()
            score += _COPY_WEIGHT * max(float(nearer) - _COPY_MARGIN, 0)
        return score
