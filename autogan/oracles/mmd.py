"""Maximum mean discrepancy, as in Garciarena et al. (2021)."""

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.oracles.base import SAMPLES, Oracle, Reference
from autogan.oracles.distances import mean_gaussian_kernel
from autogan.oracles.scaling import scaling_of

VARIANCES = (
    *(1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0),
    *(5.0, 10.0, 15.0, 20.0, 25.0, 30.0, 35.0),
    *(100.0, 1e3, 1e4, 1e5, 1e6),
)
_FLOOR = 1e-4


class MMD(Oracle):
    """The biased squared estimate under a sum of Gaussian kernels, on min-max scaled columns."""

    name = "mmd"

    def __init__(self, reference: Reference) -> None:
        real = reference.at_most(SAMPLES)
        super().__init__(real)
        self._scale = scaling_of(reference, standardise=False)
        self._real = self._scale(real.rows, real.labels)
        self._real_term = mean_gaussian_kernel(self._real, self._real, VARIANCES)

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        fake = self._scale(samples, labels)
        own, across = (mean_gaussian_kernel(fake, other, VARIANCES) for other in (fake, self._real))
        return max(self._real_term + own - 2 * across, _FLOOR)
