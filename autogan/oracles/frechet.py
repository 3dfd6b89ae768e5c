"""The squared Fréchet distance between Gaussians fitted to features. Lower is better."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.oracles.base import SAMPLES, Oracle, Reference
from autogan.oracles.networks import real_encoder

Features = NDArray[Any]

MOST_REAL = 2000


class Gaussian:
    """A mean, and a `root` whose Gram matrix is the sample covariance, whatever its rank."""

    def __init__(self, features: Features) -> None:
        self.mean = features.mean(0, np.float64)
        self.root = (features - self.mean) / np.sqrt(max(len(features) - 1, 1))
        self.trace = float(np.vdot(self.root, self.root))
        if len(features) > len(self.mean):
            variances, axes = np.linalg.eigh(self.root.T @ self.root)
            self.root = (axes * np.sqrt(variances.clip(0))).T

    def distance(self, other: "Gaussian") -> float:
        """tr (Σ₁ Σ₂)^½ is the sum of the singular values of one root times the other."""
        cross = self.root @ other.root.T
        gram = cross @ cross.T if len(cross) < cross.shape[1] else cross.T @ cross
        squares = np.linalg.eigvalsh(gram)
        # The root would magnify rounding errors where the rank is short.
        shared = np.sqrt(squares[squares > 1e-15 * squares[-1]]).sum()
        apart = np.square(self.mean - other.mean).sum()
        return max(float(apart + self.trace + other.trace - 2 * shared), 0.0)


class Frechet(Oracle):
    """On the features of any extractor, which is given flat rows."""

    name = "frechet"

    def __init__(
        self, reference: Reference, extract: Callable[[Rows], Features], count: int = SAMPLES
    ) -> None:
        super().__init__(reference, count)
        real = reference.at_most(MOST_REAL).rows
        self._extract, self._real, self.real_count = extract, Gaussian(extract(real)), len(real)
        self.extractor = getattr(extract, "__name__", None) or str(extract)

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        features = self._extract(samples)
        return self._real.distance(Gaussian(features)) if np.isfinite(features).all() else np.nan


class FCD(Frechet):
    """On the code of an autoencoder of the real rows (Nazari et al., 2023)."""

    name = "fcd"

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference, reference.once(real_encoder))
