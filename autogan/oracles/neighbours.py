"""The default oracle: energy distance for the overall shape, nearest neighbours for the detail."""

import math

import numpy as np

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.oracles.base import SAMPLES, Oracle, Reference
from autogan.oracles.distances import Points, between, within
from autogan.oracles.scaling import scaling_of
from autogan.simd.vector import Floats

_MAX_GROUPS = 4
_SCANNED, _REMOTE, _MAX_REMOTE = 5000, 5, 128


class Neighbours(Oracle):
    """√(energy distance / mean real distance) + blur + strays + gaps + clumps. Lower is better.

    The last four are log ratios of a nearest-neighbour distance to that among real rows, and count
    only when they are worse. From samples to real rows, `blur` takes the geometric mean, and
    `strays` the arithmetic mean, which a few samples between modes drive up. `gaps` goes from real
    rows to samples, and grows with missing modes. `clumps` grows when samples lie closer together
    than real rows do. All are linear in the misplaced share, where a kernel distance is quadratic
    and barely notices a few per cent.

    Neighbour distances depend on a set's size, so samples are scored in groups as large as the
    reference.
    """

    name = "neighbours"

    def __init__(self, reference: Reference) -> None:
        real = reference.at_most(SAMPLES)
        self._size = len(real.rows)
        super().__init__(real, min(SAMPLES // self._size, _MAX_GROUPS) * self._size)
        self._scale = scaling_of(reference, standardise=True)
        self._real = self._scale(real.rows, real.labels)
        self._spread, nearest = within(self._real)
        self._tiny = 1e-3 * self._spread + 1e-12  # Keeps logarithms finite if all rows have twins.
        self._floor = float(nearest.mean()) + self._tiny  # Quiets the noise of chance near-misses.
        self._real_spacing = self._mean_log(nearest)
        self._remote = self._remote_rows(reference)

    def _remote_rows(self, reference: Reference) -> Points | None:
        """Training rows far from every held-out row. A sample near one is rare, but no stray."""
        if reference.training is None:
            return None
        labels = None if reference.training_labels is None else reference.training_labels[:_SCANNED]
        training = self._scale(reference.training[:_SCANNED], labels)
        remote = between(training, self._real).from_first > _REMOTE * self._floor
        return Points.of(training.rows[remote][:_MAX_REMOTE]) if remote.any() else None

    def _mean_log(self, distances: Floats) -> float:
        return float(np.log(distances + self._floor).mean())

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        terms = []
        for start in range(0, len(samples), self._size):
            group = slice(start, start + self._size)
            fake = self._scale(samples[group], None if labels is None else labels[group])
            spread, nearest = within(fake)
            across = between(fake, self._real)
            energy = (2 * across.mean - spread - self._spread) / (self._spread or 1.0)
            to_real = across.from_first
            if self._remote is not None:
                # Copying such a row earns no more than lying at a usual distance.
                to_real = np.minimum(to_real, between(fake, self._remote).from_first + self._floor)
            blur = self._mean_log(to_real) - self._real_spacing
            strays = math.log((float(to_real.mean()) + self._tiny) / self._floor)
            gaps = self._mean_log(across.from_second) - self._real_spacing
            clumps = self._real_spacing - self._mean_log(nearest)
            terms.append((energy, blur, strays, gaps, clumps))
        energy, *ratios = np.mean(terms, axis=0).clip(0).tolist()
        return math.sqrt(energy) + sum(ratios)
