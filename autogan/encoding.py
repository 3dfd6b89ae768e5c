"""Numeric columns to the values that a GAN sees, and back."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autogan.architecture import Span
from autogan.simd.jit import entry
from autogan.simd.vector import Floats

Rows = NDArray[np.float64]

KNOTS = 513
_LIMIT = 3.0  # Quantile-scaled values lie within ±_LIMIT.
# Each scaling's kind of span, and the encoded values of its first and last knots.
SCALINGS = {
    "quantile": ("linear", -_LIMIT, _LIMIT),
    "minmax": ("bounded", 0.0, 1.0),
    "symmetric": ("symmetric", -1.0, 1.0),
}
_RANK_SHARE, _AWKWARD_RANK_SHARE = 0.55, 0.85
_NORMAL_CDF = np.array([NormalDist().cdf(z) for z in np.linspace(-_LIMIT, _LIMIT, KNOTS)])


@dataclass(frozen=True, slots=True, eq=False)
class Encoder:
    """A monotone, piecewise-linear map per column.

    `knots` is (columns, K): each column's values at K evenly spaced points of the encoded range.
    Equal neighbours give a frequent value an interval of its own, so a GAN can hit it exactly.
    Decoding stays within the knots, and rounds the columns marked `whole`. Labels, seeds and
    calibration matter only to a `TableEncoder`, which has the same methods.
    """

    scaling: str
    knots: Rows
    whole: NDArray[np.bool_]

    @classmethod
    def fit(cls, rows: Rows, scaling: str, bounds: Rows | None = None) -> Encoder:
        """The linear scalings span `bounds`, (columns, 2), or else the observed range."""
        if scaling not in SCALINGS:
            raise ValueError(f"Unknown scaling {scaling!r}. Choose from {', '.join(SCALINGS)}.")
        if scaling == "quantile":
            knots = np.stack([_quantile_knots(column) for column in rows.T])
        else:
            knots = np.column_stack([rows.min(0), rows.max(0)]) if bounds is None else bounds
        return cls(scaling, knots.astype(float), (rows == rows.round()).all(0))

    @classmethod
    def for_pixels(cls, rows: Rows) -> Encoder:
        """One range for all columns, since convolutions share their weights."""
        knots = np.tile([float(rows.min()), float(rows.max())], (rows.shape[1], 1))
        return cls("symmetric", knots, np.full(len(knots), (rows == rows.round()).all()))

    def __post_init__(self) -> None:
        # The compiled decoder checks no bounds.
        fits = self.knots.shape == (*self.whole.shape, KNOTS if self.scaling == "quantile" else 2)
        if not (
            fits and self.knots.ndim == 2 and self.knots.dtype.char + self.whole.dtype.char == "d?"
        ):
            raise ValueError("The encoder's arrays do not fit together.")

    @property
    def columns(self) -> int:
        return len(self.knots)

    @property
    def spans(self) -> tuple[Span, ...]:
        return (Span(SCALINGS[self.scaling][0], len(self.knots)),)

    @property
    def interval(self) -> tuple[float, float]:
        return SCALINGS[self.scaling][1:]

    def encode(self, rows: Rows, rng: np.random.Generator, labels: object = None) -> Floats:
        """A value that owns an interval is spread over it at random."""
        low, high = self.interval
        if self.scaling != "quantile":
            first, widths = self.knots[:, 0], np.ptp(self.knots, axis=1)
            encoded = np.subtract(rows, first, out=np.empty(rows.shape, np.float32))
            encoded *= (high - low) / np.where(widths > 0, widths, np.inf)
            return np.add(encoded, low, out=encoded).clip(low, high, out=encoded)
        grid = np.linspace(low, high, self.knots.shape[1])
        encoded = np.empty(rows.shape[::-1], np.float32)
        for column, knots, out in zip(rows.T, self.knots, encoded, strict=True):
            out[:] = np.interp(column, knots, grid)
            first, last = knots.searchsorted(column), knots.searchsorted(column, "right") - 1
            tied = last > first
            shares = rng.uniform(_NORMAL_CDF[first[tied]], _NORMAL_CDF[last[tied]])
            out[tied] = np.interp(shares, _NORMAL_CDF, grid)
        return encoded.T

    def calibrated(self, encoded: Floats) -> Encoder:
        return self

    def decode(self, encoded: Floats, labels: object = None, seed: int = 0, skip: int = 0) -> Rows:
        rows = np.empty(encoded.shape)
        _interpolate(np.ascontiguousarray(encoded), *self.interval, self.knots, self.whole, rows)
        return rows


def commonest(levels: Rows, counts: NDArray[np.intp], most: int) -> Rows:
    """Up to that many of the levels, the most frequent first."""
    return levels[np.argsort(-counts, stable=True)[:most]]


def _largest_spike(values: NDArray[np.float64]) -> float:
    return np.unique(values, return_counts=True)[1].max() / len(values)


def _quantile_knots(column: NDArray[np.float64]) -> NDArray[np.float64]:
    """Blend normal scores with the linear scale.

    Ranks spread out spikes and pull in long tails, so columns with either lean on them more. But
    they also close the gaps between clusters, where D must be able to see a stray sample.
    """
    values = np.sort(column)
    if values[0] == values[-1]:
        return np.full(KNOTS, values[0])
    ranks = np.linspace(0, 1, KNOTS)
    picks = ((_NORMAL_CDF - _NORMAL_CDF[0]) / np.ptp(_NORMAL_CDF) * (len(values) - 1)).round()
    quantiles = values[picks.astype(np.intp)]
    linear = (quantiles - values[0]) / (values[-1] - values[0])
    awkward = _largest_spike(values) > 0.2 or np.ptp(values) > 6 * values.std()
    share = _AWKWARD_RANK_SHARE if awkward else _RANK_SHARE
    return np.interp(ranks, share * ranks + (1 - share) * linear, quantiles)


@entry
def _interpolate(
    encoded: Floats, low: float, high: float, knots: Rows, whole: NDArray[Any], out: Rows
) -> None:
    last = knots.shape[1] - 1
    scale = last / (high - low)
    for row in range(len(encoded)):
        for column in range(encoded.shape[1]):
            position = (encoded[row, column] - low) * scale
            if not np.isfinite(position):
                out[row, column] = np.nan
                continue
            position = min(max(position, 0.0), last)
            cell = min(int(position), last - 1)
            left, right = knots[column, cell], knots[column, cell + 1]
            value = min(left + (position - cell) * (right - left), right)
            out[row, column] = np.rint(value) + 0.0 if whole[column] else value
