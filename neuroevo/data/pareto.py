"""The Pareto sets F1 to F9 of Li and Zhang (2009), in any number of variables."""

from dataclasses import dataclass

import numpy as np
from numpy import cos, pi, sin

from autogan.encoding import Rows


@dataclass(frozen=True)
class ParetoProblem:
    number: int
    variables: int

    def __post_init__(self) -> None:
        least = 5 if self.number == 6 else 3
        if self.variables < least:
            raise ValueError(f"F{self.number} needs {least} or more variables, as in F5:10.")

    @property
    def _free(self) -> int:
        """How many leading variables say where on the front a point lies."""
        return 2 if self.number == 6 else 1

    @property
    def _j(self) -> np.ndarray:
        """The indices of the other variables, counted from 1."""
        return np.arange(self._free + 1, self.variables + 1)

    @property
    def bounds(self) -> Rows:
        rest = (0, 1) if self.number in (1, 7, 8) else (-2, 2) if self.number == 6 else (-1, 1)
        return np.array([(0, 1)] * self._free + [rest] * len(self._j), float)

    def _on_set(self, x: Rows) -> Rows:
        """The other variables' values on the Pareto set, given the leading ones."""
        t, j, n = x[:, :1], self._j, self.variables
        theta, odd = 6 * pi * t + j * pi / n, j % 2 == 1
        if self.number in (1, 7, 8):
            return np.power(t, 0.5 * (1 + 3 * (j - 2) / (n - 2)))
        if self.number in (2, 9):
            return np.asarray(sin(theta))
        if self.number == 6:
            return np.asarray(2 * x[:, 1:2] * sin(2 * pi * t + j * pi / n))
        radius = 0.3 * t**2 * cos(4 * theta) + 0.6 * t if self.number == 5 else 0.8 * t
        return radius * np.where(odd, cos(theta / 3 if self.number == 4 else theta), sin(theta))

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        leading = rng.random((count, self._free))
        return np.hstack([leading, self._on_set(leading)])

    def _penalty(self, y: Rows, j: np.ndarray) -> Rows:
        total = (y**2).sum(1)
        if self.number == 7:
            total = 4 * total + (1 - cos(8 * pi * y)).sum(1)
        elif self.number == 8:
            total = 4 * total - 2 * cos(20 * pi * y / np.sqrt(j)).prod(1) + 2
        return np.asarray(2 * total / len(j))

    def objectives(self, x: Rows) -> Rows:
        t, j = x[:, 0], self._j
        if self.number == 6:
            u, v = pi * t / 2, pi * x[:, 1] / 2
            front = [cos(u) * cos(v), cos(u) * sin(v), sin(u)]
        else:
            front = [t, 1 - t**2 if self.number == 9 else 1 - np.sqrt(t)]
        y = x[:, self._free :] - self._on_set(x)
        groups = [(j - 1) % len(front) == k for k in range(len(front))]
        return np.column_stack(
            [
                f + self._penalty(y[:, group], j[group])
                for f, group in zip(front, groups, strict=True)
            ]
        )
