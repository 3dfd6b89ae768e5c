"""Finalists: the best genomes, trained longer on fresh seeds, since a best score is lucky."""

from collections.abc import Sequence
from dataclasses import dataclass

from autogan import Genome, Schedule
from autogan.genome import ROLES
from neuroevo.jobs import Evaluation, Job, Proposal
from neuroevo.operators import scaled_up
from neuroevo.sequence import CONTINUE, RETRAIN, network_ids, stream_seed
from neuroevo.space import Space

_EVALUATIONS_EACH = 40


@dataclass(frozen=True)
class Finals:
    """The champion trains on, so the model is never worse than it. Others start afresh."""

    schedule: Schedule
    seed: int
    space: Space

    def _restart(self, leader: Evaluation) -> Proposal:
        """Races favour narrow networks with no dropout, and noise that hides fine detail. In a long
        training those level off: D learns the images by heart, and G never learns the detail."""
        genome = leader.genome
        if self.space.settings.scale_up:
            genome = scaled_up(genome, self.space)
        return Proposal(genome, "retrain" if genome == leader.genome else "scale_up", (leader.id,))

    def leaders(self, results: Sequence[Evaluation]) -> list[Evaluation]:
        """The best few, with no genome twice."""
        scored = (evaluation for evaluation in results if evaluation.score is not None)
        distinct: dict[Genome, Evaluation] = {}
        for evaluation in sorted(scored, key=lambda e: (e.loss, e.id)):
            if len(distinct) < max(self.space.settings.retrained, 1):
                distinct.setdefault(evaluation.genome, evaluation)
        return list(distinct.values())

    def _afresh(self, leaders: Sequence[Evaluation], searched: int) -> Sequence[Evaluation]:
        return leaders[: min(max(2, searched // _EVALUATIONS_EACH), self.space.settings.retrained)]

    def jobs(self, leaders: Sequence[Evaluation], results: Sequence[Evaluation]) -> list[Job]:
        proposals = [
            (CONTINUE, Proposal(e.genome, "continue", (e.id,), dict.fromkeys(ROLES, e.id)))
            for e in leaders[:1]
        ]
        afresh = self._afresh(leaders, len(results))
        proposals += [(RETRAIN, self._restart(e)) for e in afresh]
        return [
            Job(
                id=number,
                phase="final",
                generation=results[proposal.parents[0]].generation,
                proposal=proposal,
                seed=stream_seed(self.seed, purpose, proposal.parents[0]),
                schedule=self.schedule,
                networks=network_ids(number, proposal, results),
                resumes=purpose == CONTINUE,
            )
            for number, (purpose, proposal) in enumerate(proposals, len(results))
        ]

    def expected_seconds(self, leaders: Sequence[Evaluation], searched: int, workers: int) -> float:
        """How long they would take at full length."""
        scores = self.schedule.iterations / self.schedule.unit
        finalists = (*leaders[:1], *self._afresh(leaders, searched))
        seconds = [scores * parent.seconds / len(parent.curve) for parent in finalists]
        return max([sum(seconds) / workers, *seconds])
