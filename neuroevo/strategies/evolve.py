"""(μ + λ) evolution with λ = μ, after Garciarena et al. (2021)."""

from collections.abc import Mapping

from numpy.random import Generator

from neuroevo.breeding import Individual, select, vary
from neuroevo.jobs import Evaluation, Proposal
from neuroevo.operators import Mutation, mutate
from neuroevo.space import Space
from neuroevo.strategies.base import Strategy, Turn

_SPARE = 8  # Children bred beyond those asked for, since some will have been tried.


class Evolve(Strategy):
    """Survivors are fixed once a generation. Workers do not wait for that: in between, parents are
    selected from the survivors and the offspring that have arrived."""

    def __init__(self, space: Space, mutations: Mapping[Mutation, float]) -> None:
        super().__init__(space, mutations)
        self._survivors: list[Individual] = []
        self._offspring: list[Individual] = []

    def _select(self, rng: Generator) -> list[Individual]:
        settings = self.space.settings
        pool = self._survivors + self._offspring
        return select(pool, settings.population, settings.selection, rng)

    def ask(self, turn: Turn) -> list[Proposal]:
        if turn.id < self.space.settings.population:
            return []
        parents = [parent for parent in self._select(turn.rng) if parent.viable]
        if len(parents) < 2:
            return []
        for _ in range(4):
            children = vary(parents, turn.count + _SPARE, self.space, self.mutations, turn.rng)
            if untried := [child for child in children if child.genome not in turn.tried]:
                return untried[: turn.count]
        return []

    def refine(self, proposals: list[Proposal], turn: Turn) -> list[Proposal]:
        variants = []
        for proposal in proposals:
            for _ in range(turn.count // len(proposals)):
                genome, name = mutate(proposal.genome, self.space, turn.rng, self.mutations)
                if genome not in turn.tried:
                    variants.append(
                        Proposal(genome, f"{proposal.operator}+{name}", proposal.parents)
                    )
        return variants

    def tell(self, evaluation: Evaluation, rng: Generator) -> None:
        self._offspring.append(Individual.of(evaluation))
        if len(self._offspring) == self.space.settings.population:
            self._survivors, self._offspring = self._select(rng), []
