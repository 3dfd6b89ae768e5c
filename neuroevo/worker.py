"""Running jobs, in worker processes that hold the data for the length of a search."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from autogan import Checkpoint, Genome, Task, train
from autogan.architecture import iteration_cost
from autogan.inheritance import inherit
from neuroevo.jobs import Evaluation, Job

Outcome = tuple[Evaluation, Checkpoint | None]
Sources = Mapping[str, tuple[Genome, Checkpoint]]  # By role, what a job starts from.

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_installed: dict[str, Any] = {}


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


def evaluate(
    job: Job,
    task: Task,
    sources: Sources,
    deadline: float = math.inf,
    device: str = "auto",
) -> Outcome:
    """Train a job. A failure is a result like any other: nothing is raised."""
    genome, began = job.proposal.genome, time.thread_time()
    failed = Evaluation(
        id=job.id,
        generation=job.generation,
        parents=job.proposal.parents,
        operator=job.proposal.operator,
        genome=genome,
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
        cost=iteration_cost(genome, task.data.layout),
        seconds=0.0,
        oracle_seconds=0.0,
    )
    if (pairing := job.proposal.pairing) is not None:
        failed = replace(
            failed, role=pairing.role, opponents=pairing.opponents, species=pairing.species
        )
    try:
        start = _start(job, task, sources)
        training = train(genome, task, job.schedule, start, deadline=deadline, device=device)
    except Exception as error:
        seconds = round(time.thread_time() - began, 6)
        return replace(failed, seconds=seconds, error=f"{type(error).__name__}: {error}"), None

    stopper, reason = training.checkpoint.stopper, training.stop_reason
    diverged = reason == "diverged" or stopper.best_score is None
    evaluation = replace(
        failed,
        status="diverged" if diverged else "pruned" if reason == "pruned" else "ok",
        score=None if diverged else stopper.best_score,
        curve=tuple((at, score if math.isfinite(score) else None) for at, score in stopper.curve),
        best_iteration=stopper.best_iteration,
        iterations=training.iterations,
        stop_reason=reason,
        seconds=round(training.training_seconds + training.oracle_seconds, 6),
        oracle_seconds=round(training.oracle_seconds, 6),
    )
    if pairing is not None and not diverged:
        # Rivals meet the same generators only as they were before each one trained them further.
        gan = training.checkpoint.gan
        opponent = start.gan if "generator" in sources else gan
        error_rate = task.discriminator_error(genome, opponent.generator, gan.discriminator)
        evaluation = replace(evaluation, discriminator_error=error_rate)
    return evaluation, None if diverged else training.checkpoint


def _install(task: Task, device: str, driver: int) -> None:
    def follow_driver() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    # Ctrl-C reaches the whole process group, and is the driver's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == driver:
        threading.Thread(target=follow_driver, daemon=True).start()
    _installed.update(task=task, device=device)


def run_job(job: Job, sources: Sources, deadline: float) -> Outcome:
    """`evaluate`, inside a process of `worker_pool`."""
    return evaluate(job, _installed["task"], sources, deadline, _installed["device"])


@contextmanager
def worker_pool(task: Task, workers: int, device: str) -> Iterator[Executor]:
    from loky import ProcessPoolExecutor

    arguments = (task, device, os.getpid())
    pool = ProcessPoolExecutor(workers, initializer=_install, initargs=arguments, env=ONE_THREAD)
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()
