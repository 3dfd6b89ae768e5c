"""Gaussian mixtures with known modes, as in Wang et al. (2019)."""

from dataclasses import dataclass

import numpy as np

from autogan.encoding import Rows


@dataclass(frozen=True, eq=False)
class Mixture:
    centres: Rows
    deviation: float

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        """Every mode gets the same number of points, give or take one."""
        centres = self.centres[np.arange(count) % len(self.centres)]
        return centres + self.deviation * rng.standard_normal(centres.shape)

    def measure(self, samples: Rows) -> dict[str, float]:
        """The share within 3σ of a centre, and the modes that hold a fifth of their fair share."""
        distances = np.linalg.norm(samples[:, None] - self.centres, axis=2)
        good = distances.min(1) <= 3 * self.deviation
        counts = np.bincount(distances.argmin(1)[good], minlength=len(self.centres))
        modes = (counts >= 0.2 * len(samples) / len(self.centres)).sum()
        return {"modes": float(modes), "within 3 sigma": float(good.mean())}


def ring(modes: int, radius: float, deviation: float) -> Mixture:
    angles = np.arange(modes) * 2 * np.pi / modes
    return Mixture(radius * np.column_stack([np.cos(angles), np.sin(angles)]), deviation)


def grid(side: int, step: float, deviation: float) -> Mixture:
    axis = (np.arange(side) - (side - 1) / 2) * step
    return Mixture(np.array([(x, y) for x in axis for y in axis]), deviation)


MIXTURES = {"gaussians8": ring(8, 2.0, 0.02), "gaussians25": grid(5, 2.0, 0.05)}
