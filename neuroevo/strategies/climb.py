"""Hill climbing with restarts, after the fourth experiment of Garciarena et al. (2021)."""

from collections.abc import Mapping
from dataclasses import replace

from numpy.random import Generator

from autogan.genome import ROLES
from neuroevo.jobs import Evaluation, Proposal
from neuroevo.operators import Mutation, neighbours
from neuroevo.space import Space
from neuroevo.strategies.base import Strategy, Turn

PATIENCE = 60  # Results without a step up, after which the climb starts afresh.


class Climb(Strategy):
    """Offers all untried neighbours of the current genome, and moves to any that does better.

    Where the space says `inherit`, a neighbour starts from the current weights, as in NASH.
    """

    def __init__(self, space: Space, mutations: Mapping[Mutation, float]) -> None:
        super().__init__(space, mutations)
        self._path: list[Evaluation] = []
        self._failures = 0
        self._neighbours: list[Proposal] | None = None

    def ask(self, turn: Turn) -> list[Proposal]:
        if not self._path:
            return []
        if self._neighbours is None:
            current = self._path[-1]
            steps = neighbours(current.genome, self.space).items()
            self._neighbours = [Proposal(genome, name, (current.id,)) for genome, name in steps]
        untried = [proposal for proposal in self._neighbours if proposal.genome not in turn.tried]
        return [untried[index] for index in turn.rng.permutation(len(untried))]

    def complete(self, proposal: Proposal, number: int) -> Proposal:
        if not self.space.settings.inherit:
            return proposal
        start = {role: parent for role in ROLES for parent in proposal.parents}
        return replace(proposal, start=start, schedule=self.space.settings.bout_schedule)

    @property
    def in_play(self) -> list[int] | None:  # type: ignore[override]
        return [step.id for step in self._path[-1:]] if self.space.settings.inherit else None

    def tell(self, evaluation: Evaluation, rng: Generator) -> None:
        if not set(evaluation.parents) <= {step.id for step in self._path}:
            return  # It was proposed before the last restart.
        if evaluation.score is not None and (
            not self._path or evaluation.loss < self._path[-1].loss
        ):
            self._path.append(evaluation)
            self._failures, self._neighbours = 0, None
        elif self._failures < PATIENCE:
            self._failures += 1
        else:
            self._path, self._failures = [], 0
