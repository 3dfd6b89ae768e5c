"""Exact and near-exact relations between columns, which a GAN would only approximate."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.intp]
Numbers = NDArray[np.float64]

_GLANCE = 2000  # Rows on which most relations are ruled out.
_BY_CHANCE = 1e-5
_MOST_STEPS, _LEAST_ROWS = 512, 20


def _prefixes(count: int) -> Iterator[slice]:
    yield from (slice(n) for n in (100, _GLANCE) if n < count)
    yield slice(count)


def lookup(parent: Codes, child: Codes) -> Codes | None:
    """The child's level for each of the parent's, if that is one function and no accident."""
    table = np.zeros(parent.max() + 1, np.intp)
    for some in _prefixes(len(parent)):
        table[parent[some]] = child[some]
        if (table[parent[some]] != child[some]).any():
            return None
    sizes, shares = np.bincount(parent), np.bincount(child) / len(child)
    purity = (shares[:, None] ** sizes[sizes > 0]).sum(0)
    return table if purity.prod() < _BY_CHANCE else None


def curve(parent: Numbers, child: Numbers, monotone: bool) -> tuple[Numbers, Numbers] | None:
    """Points of the child as a function of the parent, if it is `monotone` or else in bands."""
    for some in _prefixes(len(parent)):
        order = np.argsort(parent[some])
        x, y = parent[some][order], child[some][order]
        changes = np.diff(y)
        if (changes[np.diff(x) == 0] != 0).any():
            return None
        if monotone and (changes > 0).any() and (changes < 0).any():
            return None
    steps = np.flatnonzero(changes)
    if not monotone:
        # Each level must be one long stretch of the parent.
        runs = np.diff([-1, *steps, len(x) - 1])
        if len(runs) != len(np.unique(y)) or np.median(runs) < 5 or len(x) - runs.max() < 5:
            return None
    if len(x) < _LEAST_ROWS or not len(steps):
        return None
    steps = steps[:: -(-len(steps) // _MOST_STEPS)]
    kept = np.unique([0, *steps, *(steps + 1), len(x) - 1])
    return x[kept], y[kept]


def explained_share(groups: Codes, ranks: Numbers) -> float:
    """The adjusted R² of a number's ranks by group."""
    sizes, centred = np.bincount(groups), ranks - ranks.mean()
    between = (np.bincount(groups, centred) ** 2 / np.maximum(sizes, 1)).sum()
    unexplained = 1 - between / (centred @ centred or np.inf)
    freedom = max(len(ranks) - np.count_nonzero(sizes), 1e-9)
    return float(1 - unexplained * (len(ranks) - 1) / freedom)
