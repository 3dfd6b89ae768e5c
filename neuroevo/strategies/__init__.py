"""Search strategies. Listing one here enrols it in the contract tests."""

from neuroevo.strategies.base import Strategy, Turn
from neuroevo.strategies.climb import Climb
from neuroevo.strategies.coevolve import Coevolve
from neuroevo.strategies.evolve import Evolve
from neuroevo.strategies.random import Random

__all__ = ["STRATEGIES", "Climb", "Coevolve", "Evolve", "Random", "Strategy", "Turn"]

STRATEGIES: dict[str, type[Strategy]] = {
    "evolve": Evolve,
    "coevolve": Coevolve,
    "climb": Climb,
    "random": Random,
}
