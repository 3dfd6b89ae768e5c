"""Training data, and the minibatches drawn from it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autogan.architecture import Layout
from autogan.genome import Genome
from autogan.noise import LATENTS, Key, fill_noise, normal, split
from autogan.simd.jit import entry, inline, kernel
from autogan.simd.vector import (
    LANES,
    Floats,
    Vector,
    from_blocks,
    load,
    store,
    whole_vectors,
)

Labels = NDArray[np.intp]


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
        shuffled = with_labels(rows, labels, layout.classes)[order]
        return cls(np.ascontiguousarray(shuffled.T, np.float32), layout)


@inline
def block_key(seed: Key, iteration: int, update: int, block: int) -> Key:
    return split(split(split(seed, iteration), update), block)


@kernel
def fill_rows(memory: Floats, at: int, columns: Floats, first: int, key: Key) -> None:
    """Write the columns from `first` on, for the run of rows that `key` picks."""
    count, length = columns.shape
    start = np.intp(key % np.uint64(length - LANES))
    for column in range(first, count):
        store(memory, at + (column - first) * LANES, load(columns, column * length + start))


@inline
def jitter(key: Key, real: bool, feature: int) -> Vector:
    """Unit instance noise, independent of the latent noise that has the same key."""
    return normal(split(split(key, -2 - real), feature))


class Batch(NamedTuple):
    """All that one update draws. Generated rows take the labels of the real ones."""

    rows: Floats
    noise: Floats
    real_jitter: Floats
    fake_jitter: Floats


@entry
def _fill_batch(
    batch: Batch, columns: Floats, latent: int, seed: Key, iteration: int, update: int
) -> None:
    rows, noise, real_jitter, fake_jitter = batch
    for block in range(len(rows)):
        key = block_key(seed, iteration, update, block)
        fill_rows(rows[block], 0, columns, 0, key)
        fill_noise(noise[block], 0, latent, noise.shape[1], key)
        for feature in range(real_jitter.shape[1]):
            store(real_jitter[block], feature * LANES, jitter(key, True, feature))
            store(fake_jitter[block], feature * LANES, jitter(key, False, feature))


def draw_batch(genome: Genome, data: TrainingSet, seed: int, iteration: int, update: int) -> Batch:
    """What the compiled engine draws for that update. D's updates are numbered first."""
    blocks, features = whole_vectors(genome.batch_size), data.layout.features
    widths = (len(data.columns), genome.latent_size, features, features)
    batch = Batch(*(np.empty((blocks, width, LANES), np.float32) for width in widths))
    latent = list(LATENTS).index(genome.latent)
    _fill_batch(batch, data.columns, latent, Key(seed), iteration, update)
    return Batch(*(from_blocks(part, genome.batch_size) for part in batch))
