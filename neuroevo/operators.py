"""Variation. Operators are pure, and draw only from the generator that they are given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.random import Generator

from autogan import Genome, Layer
from autogan.genome import ROLES
from neuroevo.domains import pick
from neuroevo.space import DEPTHS, Gene, Space, arranged, gene_values

# A different genome of the space, or None where the mutation cannot apply.
Mutation = Callable[[Genome, Space, Generator], Genome | None]

_ATTEMPTS = 30
_WIDENING = 1.5


def with_layers(genome: Genome, role: str, layers: Sequence[Layer]) -> Genome:
    network: dict[str, Any] = {role: replace(genome.network(role), layers=arranged(layers, role))}
    return replace(genome, **network)


def with_gene(genome: Genome, gene: Gene, layer: int | None, value: Any) -> Genome:
    change = {gene.name: value}
    if gene.role is None:
        return replace(genome, **change)
    network = genome.network(gene.role)
    if layer is None:
        changed: dict[str, Any] = {gene.role: replace(network, **change)}
        return replace(genome, **changed)
    layers = list(network.layers)
    layers[layer] = replace(layers[layer], **change)
    return with_layers(genome, gene.role, layers)


def _next_depths(genome: Genome, space: Space, direction: int) -> list[tuple[str, int]]:
    """For each role that can grow or shrink, the number of layers to its next allowed depth."""
    moves = []
    for role in ROLES:
        depth = len(genome.network(role).layers)
        steps = [(other - depth) * direction for other in space.domains[DEPTHS[role]].examples]
        if any(step > 0 for step in steps):
            moves.append((role, min(step for step in steps if step > 0)))
    return moves


def add_layer(genome: Genome, space: Space, rng: Generator) -> Genome | None:
    """Insert a random layer anywhere in either network."""
    if not (moves := _next_depths(genome, space, +1)):
        return None
    role, count = pick(moves, rng)
    layers = list(genome.network(role).layers)
    for _ in range(count):
        layers.insert(pick(range(len(layers) + 1), rng), space.draw_layer(role, rng))
    return with_layers(genome, role, layers)


def delete_layer(genome: Genome, space: Space, rng: Generator) -> Genome | None:
    if not (moves := _next_depths(genome, space, -1)):
        return None
    role, count = pick(moves, rng)
    layers = list(genome.network(role).layers)
    for _ in range(count):
        del layers[pick(range(len(layers)), rng)]
    return with_layers(genome, role, layers)


def change_layer(genome: Genome, space: Space, rng: Generator) -> Genome | None:
    """Change one gene of one layer."""
    if not (genes := [gene for gene in space.free if gene.in_layers]):
        return None
    gene = pick(genes, rng)
    layers = genome.network(str(gene.role)).layers
    index = pick(range(len(layers)), rng)
    value = space.domains[gene].change(getattr(layers[index], gene.name), rng)
    return with_gene(genome, gene, index, value)


def change_gene(genome: Genome, space: Space, rng: Generator) -> Genome | None:
    """Change one gene of the GAN or of a network: the loss, a learning rate and so on."""
    if not (genes := [gene for gene in space.free if not gene.in_layers]):
        return None
    gene = pick(genes, rng)
    part = genome if gene.role is None else genome.network(gene.role)
    return with_gene(genome, gene, None, space.domains[gene].change(getattr(part, gene.name), rng))


# Each mutation with its relative chance.
MUTATIONS: Mapping[Mutation, float] = {
    add_layer: 1,
    delete_layer: 1,
    change_layer: 4,
    change_gene: 6,
}


def _expressed(genome: Genome) -> object:
    """The genes that have an effect. Dense layers and G's first map have no window."""
    maps = {r: [layer.kind != "dense" for layer in genome.network(r).layers] for r in ROLES}

    def has_effect(gene: Gene, layer: int | None) -> bool:
        if gene.name in ("output_kernel", "output_stride"):
            return gene.role == "generator" and genome.generator.is_convolutional
        if layer is None or gene.name not in ("kind", "kernel", "stride"):
            return True
        spatial = maps[str(gene.role)]
        return spatial[layer] and (gene.role != "generator" or any(spatial[:layer]))

    return maps, [entry for entry in gene_values(genome) if has_effect(*entry[:2])]


def _differs(a: Genome, b: Genome, space: Space) -> bool:
    return a != b and (not space.has_convolutions or _expressed(a) != _expressed(b))


def mutate(
    genome: Genome, space: Space, rng: Generator, mutations: Mapping[Mutation, float] = MUTATIONS
) -> tuple[Genome, str]:
    """A different genome, with the name of its mutation, or a `copy` if none applies."""
    # Exponential clocks ring in an order that is a weighted draw without replacement.
    for mutation in sorted(mutations, key=lambda m: rng.standard_exponential() / mutations[m]):
        child = mutation(genome, space, rng)
        if child is not None and _differs(child, genome, space):
            return child, getattr(mutation, "__name__", "mutation")
    return genome, "copy"


def mutate_network(
    genome: Genome, role: str, space: Space, rng: Generator, mutations: Mapping[Mutation, float]
) -> tuple[Genome, str]:
    """Like `mutate`, for one role alone. The GAN's own genes count as the generator's."""
    for _ in range(_ATTEMPTS):
        mutant, name = mutate(genome, space, rng, mutations)
        child = crossover(mutant, genome)[ROLES.index(role)]
        if _differs(child, genome, space):
            return child, name
    return genome, "copy"


def crossover(a: Genome, b: Genome) -> tuple[Genome, Genome]:
    """Exchange discriminators. The GAN's own genes stay with the generator."""
    return replace(a, discriminator=b.discriminator), replace(b, discriminator=a.discriminator)


def scaled_up(genome: Genome, space: Space) -> Genome:
    """Half as wide again, with the most dropout and the least lasting noise, within the space."""
    for gene, layer, value in gene_values(genome):
        domain = space.domains[gene]
        if gene.name == "dropout":
            genome = with_gene(genome, gene, layer, max(value, *domain.examples))
        elif gene.name == "lasting_noise":
            genome = with_gene(genome, gene, layer, min(value, *domain.examples))
        elif gene.name == "size":
            wanted = round(_WIDENING * value)
            options = (n for n in (value, *domain.examples, wanted) if n in domain)
            genome = with_gene(genome, gene, layer, min(options, key=lambda n: abs(n - wanted)))
    return genome


def neighbours(genome: Genome, space: Space) -> dict[Genome, str]:
    """Every genome one step away, with the name of the step.

    A step gives one gene another value (for a range, the middle of another bin), deletes a layer
    or doubles one.
    """
    return {child: name for child, name in _steps(genome, space) if _differs(child, genome, space)}


def _steps(genome: Genome, space: Space) -> Iterator[tuple[Genome, str]]:
    for gene, layer, value in gene_values(genome):
        if gene in space.free:
            domain, name = space.domains[gene], "change_gene" if layer is None else "change_layer"
            for other in domain.examples:
                if domain.state_of(other) != domain.state_of(value):
                    yield with_gene(genome, gene, layer, other), name
    for role, count in _next_depths(genome, space, -1):
        layers = genome.network(role).layers
        for at in range(len(layers) - count + 1):
            yield with_layers(genome, role, layers[:at] + layers[at + count :]), "delete_layer"
    for role, count in _next_depths(genome, space, +1):
        layers = genome.network(role).layers
        for at, copied in enumerate(layers):
            doubled = layers[:at] + (copied,) * count + layers[at:]
            yield with_layers(genome, role, doubled), "add_layer"
