"""Guidance: of a strategy's candidates, train the one that the metamodels like best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from metamodel import Metamodel
from neuroevo.jobs import Evaluation, Proposal
from neuroevo.prior import Prior
from neuroevo.racing import standings
from neuroevo.records import Codec
from neuroevo.space import Space
from neuroevo.strategies import Strategy, Turn

CANDIDATES = 32
SEEDS = 8
UNGUIDED_SHARE = 0.1
_FIRST_FIT, _REFIT_GROWTH = 10, 1.2
_EVEN_TRUST = 100  # Results at which the run's own metamodel has as much say as a sound prior.
_DOUBT = 10  # Imaginary results, all agreeing with the prior, that its real record must outweigh.


@dataclass(frozen=True)
class _Belief:
    """What the first `results` of the run have taught."""

    results: int = 0
    own: Metamodel | None = None
    prior_weight: float = 1.0


def _standardised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return (values - values.mean()) / (float(values.std()) or 1.0)


def _ranks(values: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
    return _standardised(np.sort(values).searchsorted(values).astype(float))


def unguided(strategy: Strategy, turn: Turn) -> Proposal:
    """The strategy's own first choice, or else a random genome, untried if one can be found."""
    if proposals := strategy.ask(replace(turn, count=1)):
        return proposals[0]
    for _ in range(100):
        if (genome := strategy.space.draw(turn.rng)) not in turn.tried:
            break
    return Proposal(genome)


class Guide:
    """Weighs a prior against a metamodel of the run so far, by how well the prior predicted it."""

    def __init__(self, space: Space, rungs: Sequence[int], prior: Prior | None) -> None:
        self._space, self._rungs, self._prior, self._codec = space, rungs, prior, Codec(space)
        self._told: list[Evaluation] = []
        self._due, self._belief = 0, _Belief()

    def tell(self, evaluation: Evaluation) -> None:
        self._told.append(evaluation)
        if len(self._told) >= max(_FIRST_FIT, _REFIT_GROWTH * self._due):
            self._due = len(self._told)

    def _current(self) -> _Belief:
        """Refit only when asked, so that replaying a log fits once."""
        if self._belief.results != self._due:
            told = self._told[: self._due]
            genomes, places = [e.genome for e in told], standings(told, self._rungs)
            own = Metamodel.fit(self._codec.encode(genomes), self._codec.schema, places)
            weight = 0.0
            if self._prior is not None:
                agreement = float(-(_ranks(self._prior.score(genomes)) * _ranks(places)).mean())
                agreement = (len(told) * agreement + _DOUBT * 0.3) / (len(told) + _DOUBT)
                weight = float(np.clip(agreement / 0.2, 0, 1))
            self._belief = _Belief(len(told), own, weight)
        return self._belief

    def choose(self, strategy: Strategy, turn: Turn) -> Proposal:
        belief, rng = self._current(), turn.rng
        prior = self._prior if belief.prior_weight > 0 else None
        if (prior is None and belief.own is None) or rng.random() < UNGUIDED_SHARE:
            return unguided(strategy, turn)
        proposals = strategy.ask(replace(turn, count=CANDIDATES))
        if not proposals:
            if prior is None:
                proposals = [Proposal(self._space.draw(rng)) for _ in range(CANDIDATES)]
            else:
                proposals = [Proposal(genome, "prior") for genome in prior.sample(SEEDS, rng)]
            proposals = [p for p in proposals if p.genome not in turn.tried] or proposals

        genomes, promise = [p.genome for p in proposals], np.zeros(len(proposals))
        if prior is not None:
            promise += belief.prior_weight * _standardised(prior.score(genomes, rng))
        if belief.own is not None:
            own_weight = (belief.results / _EVEN_TRUST) ** 0.5
            promise += own_weight * _standardised(belief.own.score(self._codec.encode(genomes)))
        return proposals[int(promise.argmax())]
