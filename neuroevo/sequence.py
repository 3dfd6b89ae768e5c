"""The sequence of a search's jobs: a function of the settings and of earlier results alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from autogan import Genome
from autogan.genome import ROLES
from neuroevo.guide import Guide, unguided
from neuroevo.jobs import Evaluation, Job, Proposal
from neuroevo.racing import Race
from neuroevo.strategies import Strategy, Turn

# Independent random streams below a run's seed.
DATA, ASK, TELL, TRAIN, RETRAIN, CONTINUE, TEST = range(7)


def stream(seed: int, purpose: int, index: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, index)))


def stream_seed(seed: int, purpose: int, index: int = 0) -> int:
    """Below 2 ** 53, so that any reader of JSON keeps it exactly."""
    return int(stream(seed, purpose, index).integers(2**53))


def network_ids(
    number: int, proposal: Proposal, results: Sequence[Evaluation] | Mapping[int, Evaluation]
) -> dict[str, int]:
    start = proposal.start
    return {r: results[start[r]].networks[r] if r in start else number for r in ROLES}


class JobSequence:
    """Job n sees the results up to n - `window`, so workers need not wait for one another.

    The lag starts shorter and grows to that, since the first results teach the most.
    """

    def __init__(
        self,
        strategy: Strategy,
        guide: Guide | None,
        race: Race,
        seed: int,
        window: int,
        first: Genome | None,
    ) -> None:
        self.strategy, self._guide, self._race = strategy, guide, race
        self._seed, self._window, self._first = seed, window, first
        self._tried: set[Genome] = set()
        self.next_id = self.told = 0

    @property
    def needed(self) -> int:
        """How many results the next job must see."""
        if (own := self.strategy.needs(self.next_id)) is not None:
            return own
        lag = min(self._window, max(self._window // 4, self.next_id // 2), self.next_id + 1)
        return self.next_id + 1 - max(lag, 1)

    def _catch_up(self, results: Sequence[Evaluation]) -> None:
        for evaluation in results[self.told : self.needed]:
            self.strategy.tell(evaluation, stream(self._seed, TELL, evaluation.id))
            self._race.tell(evaluation)
            if self._guide is not None:
                self._guide.tell(evaluation)
            self.told += 1

    def skip(self, logged: Evaluation, results: Sequence[Evaluation]) -> None:
        """Pass over a job that the log already holds."""
        self._catch_up(results)
        self._tried.add(logged.genome)
        self.next_id += 1

    def next_job(self, results: Sequence[Evaluation]) -> Job:
        """`results` are the first of the search, at least `needed` of them."""
        self._catch_up(results)
        number, space = self.next_id, self.strategy.space
        turn = Turn(number, 1, self._tried, stream(self._seed, ASK, number))
        if number == 0 and self._first is not None:
            proposal = Proposal(self._first, "start")
        else:
            choose = unguided if self._guide is None else self._guide.choose
            proposal = choose(self.strategy, turn)
            space.check(proposal.genome)
        proposal = self.strategy.complete(proposal, number)
        self._tried.add(proposal.genome)
        self.next_id += 1
        pairing = proposal.pairing
        return Job(
            id=number,
            phase="search",
            generation=pairing.generation if pairing else number // space.settings.population,
            proposal=proposal,
            seed=stream_seed(self._seed, TRAIN, number) if proposal.seed is None else proposal.seed,
            schedule=self._race.fixed or proposal.schedule or self._race.schedule(turn.rng),
            networks=network_ids(number, proposal, results),
        )
