"""Finalists: the best genomes, trained longer on fresh seeds, since a best score is lucky."""

from collections.abc import Sequence

from autogan import Genome, Schedule
from autogan.genome import ROLES
from neuroevo.jobs import Evaluation, Job, Proposal
from neuroevo.sequence import CONTINUE, RETRAIN, network_ids, stream_seed

_EVALUATIONS_EACH = 40


def leaders(results: Sequence[Evaluation], most: int) -> list[Evaluation]:
    """The best few, with no genome twice."""
    scored = (evaluation for evaluation in results if evaluation.score is not None)
    distinct: dict[Genome, Evaluation] = {}
    for evaluation in sorted(scored, key=lambda e: (e.loss, e.id)):
        if len(distinct) < max(most, 1):
            distinct.setdefault(evaluation.genome, evaluation)
    return list(distinct.values())


def finalist_jobs(
    best: Sequence[Evaluation],
    results: Sequence[Evaluation],
    schedule: Schedule,
    seed: int,
    retrained: int,
) -> list[Job]:
    """The champion trains on, so the model is never worse than it. The `best` start afresh."""
    if not best:
        return []
    champion = best[0]
    start = dict.fromkeys(ROLES, champion.id)
    proposals = [(CONTINUE, Proposal(champion.genome, "continue", (champion.id,), start))]
    count = min(max(2, len(results) // _EVALUATIONS_EACH), retrained)
    proposals += [(RETRAIN, Proposal(e.genome, "retrain", (e.id,))) for e in best[:count]]
    return [
        Job(
            id=number,
            phase="final",
            generation=results[proposal.parents[0]].generation,
            proposal=proposal,
            seed=stream_seed(seed, purpose, proposal.parents[0]),
            schedule=schedule,
            networks=network_ids(number, proposal, results),
            resumes=purpose == CONTINUE,
        )
        for number, (purpose, proposal) in enumerate(proposals, len(results))
    ]


def expected_seconds(jobs: Sequence[Job], results: Sequence[Evaluation], workers: int) -> float:
    """How long the finalists would take at full length."""
    seconds = [
        job.schedule.iterations / job.schedule.unit * parent.seconds / len(parent.curve)
        for job in jobs
        for parent in [results[job.proposal.parents[0]]]
    ]
    return max([sum(seconds) / workers, *seconds])
