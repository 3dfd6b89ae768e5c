"""Guidance: of a strategy's candidates, train the one that the models like best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from metamodel import Metamodel
from metamodel.structure import Matrix
from neuroevo.jobs import Evaluation, Proposal
from neuroevo.prior import Prior
from neuroevo.racing import ranks, standings
from neuroevo.ranker import Features, Ranker
from neuroevo.records import Codec
from neuroevo.space import Space
from neuroevo.strategies import Strategy, Turn

UNGUIDED_SHARE = 0.1
CANDIDATES = 24
SEEDS = 8  # Samples of the prior per fresh genome. More would all resemble its one favourite.
REFINEMENTS = 2

_FIRST_FIT, _REFIT_GROWTH = 8, 1.1
_EVEN_SAY = 20  # Results at which the run's own evidence counts as much as a sound prior.
_NETWORKS_SHARE = 0.25  # Of that evidence, beside the ranker's.
# A prior is sound if its rank correlation with the run's results reaches this. It is presumed to,
# on the strength of a few imaginary results.
_SOUND, _PRESUMED = 0.3, 10


@dataclass(frozen=True)
class _Belief:
    """What the first `results` of the run have taught."""

    results: int = 0
    trust: float = 1.0
    networks: Metamodel | None = None
    ranker: Ranker | None = None


def _standardised(values: Matrix) -> Matrix:
    return (values - values.mean()) / max(float(values.std()), 1e-9)


def _ranks(values: Sequence[float] | Matrix) -> Matrix:
    return _standardised(ranks(values))


def unguided(strategy: Strategy, turn: Turn) -> Proposal:
    """The strategy's own first choice, or else a random genome, untried if one can be found."""
    if proposals := strategy.ask(replace(turn, count=1)):
        return proposals[0]
    for _ in range(100):
        if (genome := strategy.space.draw(turn.rng)) not in turn.tried:
            break
    return Proposal(genome)


class Guide:
    """Weighs a prior, by how well it has predicted this run, against models of the run itself."""

    def __init__(
        self, space: Space, rungs: Sequence[int], prior: Prior | None, ranker: bool = True
    ) -> None:
        self._space, self._rungs, self._prior, self._codec = space, rungs, prior, Codec(space)
        self._features = Features(space, self._codec.schema) if ranker else None
        self._told: list[Evaluation] = []
        self._due, self._belief = 0, _Belief()

    def tell(self, evaluation: Evaluation) -> None:
        self._told.append(evaluation)
        if len(self._told) >= max(_FIRST_FIT, _REFIT_GROWTH * self._due):
            self._due = len(self._told)

    def _refit(self) -> None:
        told = self._told[: self._due]
        genomes, places = [e.genome for e in told], standings(told, self._rungs)
        codes, trust = self._codec.encode(genomes), 0.0
        if self._prior is not None:
            agreement = -float(_ranks(self._prior.score(genomes)) @ _ranks(places))
            trust = min(max((agreement / _SOUND + _PRESUMED) / (len(told) + _PRESUMED), 0), 1)
        networks = Metamodel.fit(codes, self._codec.schema, places)
        ranker = Ranker(self._features, codes, places) if self._features else None
        self._belief = _Belief(len(told), trust, networks, ranker)

    def _judge(self, rng: Generator) -> Callable[[list[Proposal]], list[Proposal]]:
        """Orders proposals, the most promising first."""
        belief = self._belief
        say = (belief.results / _EVEN_SAY) ** 0.5
        ranker = belief.ranker.draw(rng) if belief.ranker else None

        def order(proposals: list[Proposal]) -> list[Proposal]:
            genomes, promise = [p.genome for p in proposals], np.zeros(len(proposals))
            if self._prior is not None and belief.trust > 0:
                promise += belief.trust * _standardised(self._prior.score(genomes, rng))
            if belief.networks is not None:
                codes, share = self._codec.encode(genomes), _NETWORKS_SHARE if ranker else 1
                promise += say * share * _standardised(belief.networks.score(codes))
                if ranker is not None:
                    promise += say * (1 - share) * _standardised(ranker(codes))
            return [proposals[i] for i in np.argsort(-promise.round(9), stable=True)]

        return order

    def _fresh(self, turn: Turn) -> list[Proposal]:
        if self._prior is not None and self._belief.trust > 0:
            proposals = [Proposal(g, "prior") for g in self._prior.sample(SEEDS, turn.rng)]
        else:
            proposals = [Proposal(self._space.draw(turn.rng)) for _ in range(turn.count)]
        return [proposal for proposal in proposals if proposal.genome not in turn.tried]

    def choose(self, strategy: Strategy, turn: Turn) -> Proposal:
        if self._belief.results != self._due:
            self._refit()  # Only when asked, so that replaying a log fits once.
        informed = self._prior is not None or self._belief.results > 0
        if not informed or turn.rng.random() < UNGUIDED_SHARE:
            return unguided(strategy, turn)
        turn, order = replace(turn, count=CANDIDATES), self._judge(turn.rng)
        if not (proposals := strategy.ask(turn)):
            fresh = self._fresh(turn)
            return order(fresh)[0] if fresh else unguided(strategy, turn)
        for _ in range(REFINEMENTS):
            best = order(proposals)[:2]
            if not (variants := strategy.refine(best, turn)):
                return best[0]
            proposals = best + variants
        return order(proposals)[0]
