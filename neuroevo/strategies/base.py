"""What a strategy is: it proposes genomes and is told results. The search does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass

from numpy.random import Generator

from autogan import Genome
from neuroevo.jobs import Evaluation, Proposal
from neuroevo.operators import Mutation
from neuroevo.space import Space


@dataclass(frozen=True, slots=True)
class Turn:
    """A request for the candidates of job `id`, of which one will be trained."""

    id: int
    count: int
    tried: Container[Genome]
    rng: Generator


class Strategy(ABC):
    """Only `tell` may change what a strategy will propose: a resumed search replays only that."""

    # The evaluations whose networks later proposals may start from, or None if none ever do.
    in_play: Collection[int] | None = None

    def __init__(self, space: Space, mutations: Mapping[Mutation, float]) -> None:
        self.space, self.mutations = space, mutations

    def needs(self, number: int) -> int | None:
        """How many results that job must see, where the search's own window will not do."""
        return None

    @abstractmethod
    def ask(self, turn: Turn) -> list[Proposal]:
        """About `turn.count` untried proposals in random order, or none to get a fresh genome."""

    def refine(self, proposals: list[Proposal], turn: Turn) -> list[Proposal]:
        """Untried variants of the proposals that the guide likes best, for it to judge as well."""
        return []

    def complete(self, proposal: Proposal, number: int) -> Proposal:
        """The last word on the chosen proposal, which may be a fresh genome."""
        return proposal

    @abstractmethod
    def tell(self, evaluation: Evaluation, rng: Generator) -> None:
        """Learn a result. They come in order of id, failed ones included."""
