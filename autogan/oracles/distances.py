"""Sums and minima over all pairs of rows, without ever storing the matrix of distances.

Distances come from differences. Expanding the square would be no faster here, and would lose the
small distances within a tight cluster to cancellation.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autogan.simd.functions import exp
from autogan.simd.jit import entry, kernel
from autogan.simd.vector import (
    LANES,
    Floats,
    aligned_zeros,
    at_most,
    load,
    splat,
    sqrt,
    store,
    to_blocks,
    where,
)

_STRIP = 4


class Points(NamedTuple):
    """Rows, and the same rows in blocks padded with points at infinity."""

    rows: Floats
    blocks: Floats

    @classmethod
    def of(cls, rows: NDArray[np.floating]) -> "Points":
        single = np.ascontiguousarray(rows, np.float32)
        return cls(single, to_blocks(single, math.inf))


class Distances(NamedTuple):
    """The mean over all pairs, and each row's distance to its nearest on the other side."""

    mean: float
    from_first: Floats
    from_second: Floats


@kernel
def _squared_strip(rows: Floats, first: int, blocks: Floats, out: Floats) -> None:
    """Squared distances of four rows to every point. The last row repeats to fill the strip."""
    last, features = len(rows) - 1, rows.shape[1]
    a, b, c, d = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    width = len(blocks) * LANES
    for block in range(len(blocks)):
        sum_a = sum_b = sum_c = sum_d = splat(0)
        for feature in range(features):
            x = load(blocks, (block * features + feature) * LANES)
            to_a, to_b = x - rows[a, feature], x - rows[b, feature]
            to_c, to_d = x - rows[c, feature], x - rows[d, feature]
            sum_a, sum_b = sum_a + to_a * to_a, sum_b + to_b * to_b
            sum_c, sum_d = sum_c + to_c * to_c, sum_d + to_d * to_d
        for row, total in enumerate((sum_a, sum_b, sum_c, sum_d)):
            store(out, row * width + block * LANES, total)


@entry
def _summarise(
    rows: Floats, blocks: Floats, same: bool, strip: Floats, lanes: Floats, nearest: Floats
) -> None:
    """Per row, lanewise sums of distances and minima of their squares; per point, that minimum."""
    width = len(nearest)
    for first in range(0, len(rows), _STRIP):
        # Within one set each pair is met once, from its earlier row.
        skip = first // LANES * LANES if same else 0
        _squared_strip(rows, first, blocks[skip // LANES :], strip)
        for row in range(first, min(first + _STRIP, len(rows))):
            start = (row - first) * (width - skip)
            if same:
                for seen in range(start, start + row + 1 - skip):
                    strip[seen] = math.inf
            total, least = splat(0), splat(math.inf)
            for at in range(skip, width, LANES):
                squared = load(strip, start + at - skip)
                total = total + where(squared < math.inf, sqrt(squared), 0)
                least = at_most(least, squared)
                store(nearest, at, at_most(load(nearest, at), squared))
            store(lanes, row * LANES, total)
            store(lanes, (len(rows) + row) * LANES, least)


@entry
def _gaussian_sums(rows: Floats, blocks: Floats, rates: Floats, strip: Floats, out: Floats) -> None:
    width = len(blocks) * LANES
    for first in range(0, len(rows), _STRIP):
        _squared_strip(rows, first, blocks, strip)
        for row in range(first, min(first + _STRIP, len(rows))):
            for index in range(len(rates)):
                total = splat(0)
                for at in range(0, width, LANES):
                    total = total + exp(-rates[index] * load(strip, (row - first) * width + at))
                store(out, (row * len(rates) + index) * LANES, total)


def _distances(a: Points, b: Points, same: bool) -> Distances:
    width = len(b.blocks) * LANES
    lanes = aligned_zeros(2 * len(a.rows) * LANES).reshape(2, -1, LANES)
    nearest = aligned_zeros(width)
    nearest[:] = math.inf
    _summarise(a.rows, b.blocks, same, aligned_zeros(_STRIP * width), lanes, nearest)
    mean = lanes[0].sum(dtype=np.float64) / (len(a.rows) * len(b.rows))
    return Distances(float(mean), np.sqrt(lanes[1].min(1)), np.sqrt(nearest[: len(b.rows)]))


def between(a: Points, b: Points) -> Distances:
    return _distances(a, b, same=False)


def within(points: Points) -> tuple[float, Floats]:
    """The mean distance, each row's zero to itself included, and each row's nearest other row."""
    half = _distances(points, points, same=True)
    return 2 * half.mean, np.minimum(half.from_first, half.from_second)


def mean_gaussian_kernel(a: Points, b: Points, variances: tuple[float, ...]) -> float:
    """The mean over all pairs of Σ exp(-distance² / 2 variance)."""
    rates = (0.5 / np.array(variances)).astype(np.float32)
    sums = aligned_zeros(len(a.rows) * len(rates) * LANES)
    _gaussian_sums(a.rows, b.blocks, rates, aligned_zeros(_STRIP * len(b.blocks) * LANES), sums)
    return float(sums.sum(dtype=np.float64) / (len(a.rows) * len(b.rows)))
