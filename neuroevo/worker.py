"""Running a job, wherever that is."""

import math
import pickle
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from autogan import Checkpoint, Genome, Task, train
from autogan.architecture import iteration_cost
from autogan.engines import DeviceLost
from autogan.inheritance import inherit
from neuroevo.jobs import Evaluation, Job

Outcome = tuple[Evaluation, Checkpoint | None]
Sources = Mapping[str, tuple[Genome, Checkpoint]]  # By role, what a job starts from.

_MOST_BORROWED = 4

# By a search's key, its task and device. Nobody will remove those that came along with a job.
_installed: dict[str, tuple[Task, str]] = {}
_borrowed: dict[str, tuple[Task, str]] = {}


class Order:
    """A job with all that it needs but the task. Dask would take a tuple or a dataclass apart."""

    def __init__(self, job: Job, sources: Sources, deadline: float, threads: int) -> None:
        self.job, self.sources, self.deadline, self.threads = job, sources, deadline, threads


class NotInstalled(Exception):
    """This worker has not been sent the search's task."""


def install(key: str, task: Task, device: str) -> None:
    _installed[key] = task, device


def uninstall(key: str) -> None:
    _installed.pop(key, None)


def run_order(key: str, order: Order, data: bytes | None = None) -> Outcome:
    """`data` is the pickled task and device, from the driver."""
    if data is not None and key not in _borrowed:
        _borrowed[key] = pickle.loads(data)
        for old in list(_borrowed)[:-_MOST_BORROWED]:
            _borrowed.pop(old, None)
    if (assignment := _installed.get(key) or _borrowed.get(key)) is None:
        raise NotInstalled
    task, device = assignment
    return evaluate(order.job, task, order.sources, order.deadline, device, order.threads)


def _start(job: Job, task: Task, sources: Sources) -> Checkpoint:
    genome, layout = job.proposal.genome, task.data.layout
    if job.resumes:
        _, source = sources["generator"]
        return replace(source, gan=replace(source.gan, seed=job.seed))
    fresh = task.start(genome, job.seed)
    inherited: dict[str, Any] = {
        role: inherit(parent, getattr(source.gan, role), genome, layout, role, job.seed)
        for role, (parent, source) in sources.items()
    }
    age = sources["generator"][1].gan.iteration if "generator" in sources else 0
    return replace(fresh, gan=replace(fresh.gan, iteration=age, **inherited))


def failure(job: Job, task: Task, error: str | None) -> Evaluation:
    proposal, pairing = job.proposal, job.proposal.pairing
    return Evaluation(
        id=job.id,
        generation=job.generation,
        parents=proposal.parents,
        operator=proposal.operator,
        genome=proposal.genome,
        seed=job.seed,
        phase=job.phase,
        networks=job.networks,
        status="failed",
        score=None,
        higher_is_better=task.oracle.higher_is_better,
        oracle=task.oracle.description,
        curve=(),
        best_iteration=None,
        iterations=0,
        stop_reason="error",
        cost=iteration_cost(proposal.genome, task.data.layout),
        seconds=0.0,
        oracle_seconds=0.0,
        error=error,
        role=pairing.role if pairing else None,
        opponents=pairing.opponents if pairing else (),
        species=pairing.species if pairing else None,
    )


def evaluate(
    job: Job,
    task: Task,
    sources: Sources,
    deadline: float = math.inf,
    device: str = "cpu",
    threads: int = 1,
) -> Outcome:
    """Train a job. A failure is a result like any other, unless a retry may mend it."""
    genome, pairing, began = job.proposal.genome, job.proposal.pairing, time.thread_time()
    try:
        start = _start(job, task, sources)
        training = train(
            genome, task, job.schedule, start, deadline=deadline, device=device, threads=threads
        )
        gan, error_rate = training.checkpoint.gan, None
        if pairing is not None and gan.is_finite:
            # Rivals meet the same generators only as they were before each trained them further.
            opponent = start.gan if "generator" in sources else gan
            error_rate = task.discriminator_error(genome, opponent.generator, gan.discriminator)
    except (MemoryError, DeviceLost):
        raise
    except Exception as error:
        failed = failure(job, task, f"{type(error).__name__}: {error}")
        return replace(failed, seconds=round(time.thread_time() - began, 6)), None

    stopper, reason = training.checkpoint.stopper, training.stop_reason
    diverged = reason == "diverged" or stopper.best_score is None
    evaluation = replace(
        failure(job, task, None),
        status="diverged" if diverged else "pruned" if reason == "pruned" else "ok",
        score=None if diverged else stopper.best_score,
        curve=tuple((at, score if math.isfinite(score) else None) for at, score in stopper.curve),
        best_iteration=stopper.best_iteration,
        iterations=training.iterations,
        stop_reason=reason,
        seconds=round(training.training_seconds + training.oracle_seconds, 6),
        oracle_seconds=round(training.oracle_seconds, 6),
        discriminator_error=None if diverged else error_rate,
    )
    return evaluation, None if diverged else training.checkpoint
