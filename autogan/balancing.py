"""New rows for rare classes, from one conditional GAN that learns all classes together."""

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier

from autogan.batches import Labels
from autogan.encoding import Encoder, Rows
from autogan.form import Form
from autogan.genome import Genome
from autogan.model import Model
from autogan.oracles import OracleSource, Reference, make_oracle
from autogan.oracles.scaling import scaling_of
from autogan.simd.vector import Floats
from autogan.tables.encoding import TableEncoder
from autogan.tables.fitting import fit_table
from autogan.task import Task

_MOST_TRAINED = 20_000  # Rows in all, shared equally by the classes.
_LEAST_JUDGED, _MOST_JUDGED = 100, 1000  # Rows of each class that the oracle sees.
_TREES, _ROUNDS, _LEAST_DRAWN = 60, 3, 256


class Balancer:
    """`task` is what the GAN trains on, with every class equally likely.

    A rare class has no rows to spare, so the oracle judges against training rows.
    """

    def __init__(
        self,
        rows: Rows,
        labels: Labels,
        shape: tuple[int, ...],
        scaling: str,
        oracle: OracleSource,
        rng: np.random.Generator,
        categorical: tuple[bool, ...] | None = None,
    ) -> None:
        counts = np.bincount(labels)
        members = [rng.permutation(np.flatnonzero(labels == c)) for c in range(len(counts))]
        each = min(counts.max(), max(_MOST_TRAINED // len(counts), _LEAST_JUDGED))
        trained = np.concatenate([np.resize(own, each) for own in members])
        known, judged = (
            rng.permutation(np.concatenate([own[:most] for own in members]))
            for most in (each, np.clip(counts.min(), _LEAST_JUDGED, _MOST_JUDGED))
        )
        self.reference = Reference(
            rows[judged], labels[judged], None, rows[known], labels[known], shape, categorical
        )
        self._form = Form(
            shape,
            "float64",
            None,
            tuple(range(len(counts))),
            tuple(np.minimum(counts, each).tolist()),
        )
        judge = make_oracle(oracle, self.reference)
        if categorical is None:
            encoder: Encoder | TableEncoder = Encoder.fit(rows[known], scaling)
        else:
            encoder = fit_table(rows[known], labels[known], categorical)
        seed, self._seed = rng.integers(2**32, size=2).tolist()
        self.task = Task.of(rows[trained], labels[trained], encoder, judge, seed, self._form.image)

    def model(self, genome: Genome, weights: Floats) -> Model:
        return Model.of(genome, weights, self.task.encoder, self._form)

    def _forest(self, reference: Reference) -> ExtraTreesClassifier:
        forest = ExtraTreesClassifier(_TREES, class_weight="balanced", random_state=self._seed)
        rows, labels = reference.known
        return forest.fit(self._scaled(rows), labels)

    def _scaled(self, rows: Rows) -> Floats:
        """Trees work in float32, which would merge values that differ little beside their size."""
        return scaling_of(self.reference, standardise=False).rows(rows)

    def _refined(self, drawn: Rows, label: int) -> tuple[Rows, NDArray[np.float64]]:
        """Every other row with the class's own margins, and each row's lag in the forest's vote."""
        if self.reference.categorical is None:  # It would break a mixed table's exact relations.
            rows, labels = self.reference.known
            real, half = np.sort(rows[labels == label], axis=0), drawn[::2]
            picks = ((np.arange(len(half)) + 0.5) / len(half) * len(real)).astype(np.intp)
            np.put_along_axis(half, half.argsort(0, stable=True), real[picks], 0)
        votes = self.reference.once(self._forest).predict_proba(self._scaled(drawn))
        return drawn, votes.max(1) - votes[:, label]

    def new_rows(self, model: Model, label: int, count: int, refine: bool) -> Rows:
        """A GAN with few examples of a class misses its tails, and blurs it into its neighbours.

        To `refine` is to map half the rows, by rank, onto the class's real values in each column,
        and to keep only rows that a forest assigns to the class or, if too few are, the nearest.
        """
        if not refine:
            return model.generate(count, np.full(count, label), self._seed + label)
        size = max(count, _LEAST_DRAWN)
        rows, lags = np.empty((0, self.task.encoder.columns)), np.empty(0)
        for turn in range(_ROUNDS):
            drawn = model.generate(size, np.full(size, label), self._seed + label, turn * size)
            drawn, lag = self._refined(drawn, label)
            rows, lags = np.vstack([rows, drawn]), np.concatenate([lags, lag])
            best = np.argsort(lags, stable=True)[:count]
            rows, lags = rows[best], lags[best]
            if lags[-1] == 0:
                break
        return rows
