"""Training state as a value: training 100 and then 100 iterations equals training 200."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autogan.architecture import Layout, initial_weights, network_stages
from autogan.genome import ROLES, Genome
from autogan.simd.vector import Floats
from autogan.updates import weight_bound

WEIGHTS, MOMENTUM, VARIANCE, AVERAGE = range(4)


class NetworkState(NamedTuple):
    """`values` is (4, parameters): the weights, Adam's two moments and the weight average."""

    values: Floats
    steps: int = 0

    @classmethod
    def initial(cls, genome: Genome, layout: Layout, role: str, seed: int) -> NetworkState:
        rng = np.random.default_rng([seed, ROLES.index(role)])
        weights = initial_weights(network_stages(genome, layout, role), rng)
        bound = weight_bound(genome, role)
        values = np.zeros((4, len(weights)), np.float32)
        values[[WEIGHTS, AVERAGE]] = weights.clip(-bound, bound)
        return cls(values)


@dataclass(frozen=True, slots=True, eq=False)
class GANState:
    """Both networks, and the position in the random stream of `seed`."""

    generator: NetworkState
    discriminator: NetworkState
    seed: int
    iteration: int = 0

    @classmethod
    def initial(cls, genome: Genome, layout: Layout, seed: int) -> GANState:
        g, d = (NetworkState.initial(genome, layout, role, seed) for role in ROLES)
        return cls(g, d, seed)

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(net.values).all() for net in (self.generator, self.discriminator))
