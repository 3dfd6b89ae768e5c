"""Latent distributions, drawn from a counter-based stream.

Every draw is a pure function of a key, so a training's whole random state is its seed and its
iteration number.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from autogan.simd.functions import log, sin
from autogan.simd.jit import entry, inline, kernel, switch
from autogan.simd.vector import (
    LANES,
    Floats,
    Vector,
    aligned_zeros,
    from_blocks,
    sqrt,
    store,
    uniform,
    where,
    whole_vectors,
)

if TYPE_CHECKING:
    from torch import Tensor

    from autogan.engines.modules import Random

Key = np.uint64


@inline
def split(key: Key, index: int) -> Key:
    """The `index`-th independent key below `key` (SplitMix64)."""
    x = np.uint64(key) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inline
def normal(key: Key) -> Vector:
    """Box-Muller."""
    return sqrt(-2 * log(uniform(key))) * sin(math.pi * (uniform(split(key, 0)) - 0.5))


@inline
def _sign(key: Key) -> Vector:
    return where(uniform(key) < 0.5, -1, 1)


def _mixed(random: Random, shape: tuple[int, int]) -> Tensor:
    noise = (random.uniform(shape) >= 0.5) * 2.0 - 1
    noise[:, ::4] = 0.25 * random.normal(noise[:, ::4].shape)
    return noise


class Latent(NamedTuple):
    tensor: Callable[[Random, tuple[int, int]], Tensor]
    vector: Callable[[tuple[Key, int]], Vector]  # Takes a key and the latent variable's number.


LATENTS = {
    "uniform": Latent(
        lambda random, shape: 2 * random.uniform(shape) - 1, lambda draw: 2 * uniform(draw[0]) - 1
    ),
    "normal": Latent(lambda random, shape: random.normal(shape), lambda draw: normal(draw[0])),
    # Three random signs to each narrow normal. The latent space is then disconnected, and G needs
    # no bridges between separate modes.
    "mixed": Latent(_mixed, lambda draw: _sign(draw[0]) if draw[1] % 4 else 0.25 * normal(draw[0])),
}

_latent = switch([latent.vector for latent in LATENTS.values()])


@kernel
def fill_noise(memory: Floats, at: int, latent: int, size: int, key: Key) -> None:
    """Write `size` vectors of the latent distribution with that code."""
    for variable in range(size):
        store(memory, at + variable * LANES, _latent(latent, (split(key, variable), variable)))


@entry
def _fill_blocks(memory: Floats, latent: int, size: int, seed: Key, first: int) -> None:
    for block in range(len(memory) // (size * LANES)):
        key = split(split(seed, -1), first + block)
        fill_noise(memory, block * size * LANES, latent, size, key)


def draw_noise(latent: str, size: int, count: int, seed: int, skip: int = 0) -> Floats:
    """(count, size) draws, following the first `skip` rows of the seed's stream."""
    first, unwanted = divmod(skip, LANES)
    blocks = whole_vectors(unwanted + count)
    memory = aligned_zeros(blocks * size * LANES)
    _fill_blocks(memory, list(LATENTS).index(latent), size, Key(seed), first)
    return from_blocks(memory.reshape(blocks, size, LANES), unwanted + count)[unwanted:]
