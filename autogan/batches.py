"""Training data, the rows held out from it, and the minibatches drawn from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from autogan.architecture import Layout
from autogan.noise import Key, split
from autogan.simd.jit import inline, kernel
from autogan.simd.vector import LANES, Floats, load, store

Labels = NDArray[np.intp]

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 1000
_TRANSPOSED = 256  # Rows at a time, which needs no second copy and stays in the cache.


def held_out_count(rows: int) -> int:
    return min(round(_HELD_OUT_SHARE * rows), _MOST_HELD_OUT)


def stratified_order(labels: Labels | None, count: int, rng: np.random.Generator) -> Labels:
    """Row numbers by their relative place in their class, so that any stretch is stratified.

    Two rows of each class of three or more come first, and one row of every class comes last.
    """
    order = rng.permutation(count)
    labels = np.zeros(count, np.intp) if labels is None else labels
    order, sizes = order[np.argsort(labels[order], stable=True)], np.bincount(labels)
    place = np.arange(count) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    share = (place + 1) / np.repeat(sizes, sizes)
    share[(place < 2) & np.repeat(sizes >= 3, sizes)] = 0
    return order[np.argsort(share, stable=True)]


def with_labels(rows: Floats, labels: Labels | None, classes: int) -> Floats:
    """Append each row's one-hot label, if there are labels."""
    if labels is None:
        return rows
    return np.hstack([rows, labels[:, None] == np.arange(classes)], dtype=np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class TrainingSet:
    """Encoded rows, shuffled once and stored as (features + classes, rows + LANES).

    A minibatch is made of runs of `LANES` adjacent rows, each from a random start and wrapping
    round. Every row is equally likely, and a run is copied a vector at a time.
    """

    columns: Floats
    layout: Layout

    @classmethod
    def of(cls, rows: Floats, labels: Labels | None, layout: Layout) -> TrainingSet:
        order = np.resize(np.random.default_rng(0).permutation(len(rows)), len(rows) + LANES)
        columns = np.empty((rows.shape[1] + layout.classes, len(order)), np.float32)
        for start in range(0, len(order), _TRANSPOSED):
            picks = order[start : start + _TRANSPOSED]
            part = with_labels(
                rows[picks], None if labels is None else labels[picks], layout.classes
            )
            columns[:, start : start + _TRANSPOSED] = part.T
        return cls(columns, layout)


@inline
def batch_key(seed: Key, iteration: int, update: int) -> Key:
    """D's updates are numbered first."""
    return split(split(seed, iteration), update)


@kernel
def fill_rows(memory: Floats, at: int, columns: Floats, first: int, last: int, key: Key) -> None:
    """Write those columns of the run of rows that `key` picks."""
    length = columns.shape[1]
    start = np.intp(key % np.uint64(length - LANES))
    for column in range(first, last):
        store(memory, at + (column - first) * LANES, load(columns, column * length + start))
