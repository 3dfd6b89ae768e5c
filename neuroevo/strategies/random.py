"""Random search."""

from numpy.random import Generator

from neuroevo.jobs import Evaluation, Proposal
from neuroevo.strategies.base import Strategy, Turn


class Random(Strategy):
    """Every genome is a fresh one."""

    def ask(self, turn: Turn) -> list[Proposal]:
        return []

    def tell(self, evaluation: Evaluation, rng: Generator) -> None:
        pass
