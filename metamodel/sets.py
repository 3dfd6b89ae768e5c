"""Sets of individuals, ranked within each run so that problems of any scale can be pooled."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


class Sets(NamedTuple):
    """Positions of each run's best n, of its next n, and of n of its individuals at random."""

    first: Indices
    second: Indices
    random: Indices


def ranked_runs(scores: Sequence[float | None], runs: Sequence[Hashable] | None) -> list[Indices]:
    """Each run's positions, lowest score first. Missing and non-finite scores come last."""
    values = np.array(scores, float)
    if runs is not None and len(runs) != len(values):
        raise ValueError(f"There are {len(values)} scores but {len(runs)} runs. Give one of each.")
    members: dict[Hashable, list[int]] = {}
    labels = [None] * len(values) if runs is None else list(runs)
    for position in np.argsort(np.where(np.isfinite(values), values, np.inf), stable=True).tolist():
        members.setdefault(labels[position], []).append(position)
    return [np.array(positions) for positions in sorted(members.values(), key=min)]


def rank_sets(
    scores: Sequence[float | None],
    runs: Sequence[Hashable] | None = None,
    n: int = 5,
    seed: int = 0,
) -> Sets:
    """The First, Second and Random sets. Lower scores are better."""
    rng, ranked = np.random.default_rng(seed), ranked_runs(scores, runs)
    return Sets(
        np.concatenate([run[:n] for run in ranked]),
        np.concatenate([run[n : 2 * n] for run in ranked]),
        np.concatenate([rng.permutation(run)[:n] for run in ranked]),
    )
