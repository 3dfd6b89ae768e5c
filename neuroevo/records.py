"""Genomes as a metamodel's records, and back. Genes with a single value are left out."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from autogan import Genome
from autogan.genome import ROLES
from metamodel import Role, Schema
from metamodel.schema import ABSENT, Codes
from neuroevo.domains import Domain
from neuroevo.space import DEPTHS, GAN_GENES, LAYER_GENES, NETWORK_GENES, Gene, Space, build_genome

_UNKNOWN = -2


class _States(dict[Any, int]):
    """The state of each value of a gene, worked out once."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain

    def __missing__(self, value: Any) -> int:
        state = self._domain.state_of(value)
        return self.setdefault(value, _UNKNOWN if state is None else state)


class Codec:
    def __init__(self, space: Space) -> None:
        self.space = space

        def free(genes: list[Gene]) -> list[Gene]:
            return [gene for gene in genes if gene in space.free]

        def states(genes: list[Gene]) -> dict[str, tuple[Any, ...]]:
            return {gene.name: space.domains[gene].states for gene in free(genes)}

        def reader(genes: list[Gene]) -> Callable[[Any], list[int]]:
            tables = [(gene.name, _States(space.domains[gene])) for gene in free(genes)]
            return lambda part: [states[getattr(part, name)] for name, states in tables]

        def network_reader(role: str) -> Callable[[Any], list[int]]:
            depths, width = space.domains[DEPTHS[role]], len(free(LAYER_GENES[role]))
            own, of_layer = reader(NETWORK_GENES[role]), reader(LAYER_GENES[role])

            def read(network: Any) -> list[int]:
                state = depths.state_of(len(network.layers)) or 0
                depth, codes = depths.states[state], [state, *own(network)]
                for index in range(depth):
                    codes += of_layer(network.layers[min(index, len(network.layers) - 1)])
                return codes + [ABSENT] * width * (max(depths.states) - depth)

            return read

        roles = {
            role: Role(
                space.domains[DEPTHS[role]].states,
                states(LAYER_GENES[role]),
                states(NETWORK_GENES[role]),
            )
            for role in ROLES
        }
        self.schema = Schema(roles, states(GAN_GENES))
        self._readers = reader(GAN_GENES), *map(network_reader, ROLES)

    def encode(self, genomes: Iterable[Genome], rng: Generator | None = None) -> Codes:
        """A genome from outside the space takes the nearest depth and numbers.

        A name that the space lacks counts as a random one, neither liked nor disliked.
        """
        own, g, d = self._readers
        rows = [own(genome) + g(genome.generator) + d(genome.discriminator) for genome in genomes]
        codes = np.array(rows, np.int16).reshape(len(rows), len(self.schema.states))
        unknown = np.nonzero(codes == _UNKNOWN)
        if len(unknown[0]):
            codes[unknown] = np.random.default_rng(rng or 0).integers(self.schema.sizes[unknown[1]])
        return codes

    def decode(self, record: Mapping[str, Any], target: Space, rng: Generator) -> Genome:
        """A genome of `target`, with random genes wherever the record is silent or does not fit."""

        def value(gene: Gene, layer: int | None) -> Any:
            name, domain = gene.variable(layer), self.space.domains[gene]
            if name in record and domain.varies:
                drawn = domain.draw_in(self.schema.states[name].index(record[name]), rng)
                if drawn in target.domains[gene]:
                    return drawn
            return target.domains[gene].draw(rng)

        return build_genome(value)
