"""The adapter to DEAP: individuals, selection and variation, with no global state."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from random import Random
from types import FunctionType
from typing import Any

from deap import algorithms, base, tools
from numpy.random import Generator

from autogan import Genome
from neuroevo import operators
from neuroevo.jobs import Evaluation, Proposal
from neuroevo.operators import Mutation
from neuroevo.space import Space

# DEAP must see finite values: NaN wins its tournaments, and infinity spoils crowding distances.
WORST = 1e30
TOURNAMENT_SIZE = 4

_SELECTORS = {
    "truncation": (tools.selBest,),
    "tournament": (tools.selTournament, TOURNAMENT_SIZE),
    "nsga2": (tools.selNSGA2,),
}


class Fitness(base.Fitness):
    """The oracle's loss, then the cost of an iteration. Both are minimised."""

    weights = (-1.0, -1.0)


def objectives(evaluation: Evaluation) -> tuple[float, float]:
    """A failure is last on both, or failing early would count as being cheap."""
    return (WORST, WORST) if evaluation.score is None else (evaluation.loss, evaluation.cost)


class Individual:
    """A genome as DEAP wants it. Two are equal if their genomes are."""

    def __init__(
        self, genome: Genome, parents: tuple[int, ...] = (), operator: str = "random"
    ) -> None:
        self.genome, self.parents, self.operator = genome, parents, operator
        self.fitness = Fitness()

    @classmethod
    def of(cls, evaluation: Evaluation) -> Individual:
        individual = cls(evaluation.genome, (evaluation.id,))
        individual.fitness.values = objectives(evaluation)
        return individual

    @property
    def viable(self) -> bool:
        return bool(self.fitness.values[0] < WORST)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Individual) and self.genome == other.genome

    def __hash__(self) -> int:
        return hash(self.genome)


def _seeded(function: FunctionType, rng: Generator) -> Callable[..., Any]:
    """DEAP draws from the global `random`, as any other thread may. This is a copy of its function,
    and of the others in that module, that draws from a generator of its own."""
    names: dict[str, Any] = function.__globals__ | {"random": Random(int(rng.integers(2**63)))}
    for name, value in function.__globals__.items():
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            names[name] = FunctionType(value.__code__, names, name, value.__defaults__)
    copy: Callable[..., Any] = names[function.__name__]
    return copy


def variation(space: Space, mutations: Mapping[Mutation, float], rng: Generator) -> base.Toolbox:
    """A toolbox with `mate` and `mutate`. Both make new individuals, so nothing needs cloning."""

    def mate(a: Individual, b: Individual) -> tuple[Individual, Individual]:
        first, second = operators.crossover(a.genome, b.genome)
        return (
            Individual(first, a.parents + b.parents, "crossover"),
            Individual(second, b.parents + a.parents, "crossover"),
        )

    def mutate(parent: Individual) -> tuple[Individual]:
        genome, name = operators.mutate(parent.genome, space, rng, mutations)
        while rng.random() < space.settings.repeat:
            further, another = operators.mutate(genome, space, rng, mutations)
            if further not in (genome, parent.genome):
                genome, name = further, f"{name}+{another}"
        return (Individual(genome, parent.parents, name),)

    toolbox = base.Toolbox()
    toolbox.clone, toolbox.mate, toolbox.mutate = lambda individual: individual, mate, mutate
    return toolbox


def select(pool: Sequence[Individual], count: int, name: str, rng: Generator) -> list[Individual]:
    if len(pool) <= count:
        return list(pool)
    selector, *options = _SELECTORS[name]
    return list(_seeded(selector, rng)(pool, count, *options))


def vary(
    parents: Sequence[Individual],
    count: int,
    space: Space,
    mutations: Mapping[Mutation, float],
    rng: Generator,
) -> list[Proposal]:
    """Children, each from a crossover or from mutation, never both."""
    crossover, toolbox = space.settings.crossover, variation(space, mutations, rng)
    children = _seeded(algorithms.varOr, rng)(parents, toolbox, count, crossover, 1 - crossover)
    return [Proposal(child.genome, child.operator, child.parents) for child in children]
