"""One trainer above both engines: train a unit, ask the oracle, keep the best snapshot."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from autogan.batches import with_labels
from autogan.checkpoint import Checkpoint
from autogan.encoding import Rows
from autogan.engines import Engine, open_engine
from autogan.genome import Genome
from autogan.noise import draw_noise
from autogan.oracles import Oracle
from autogan.simd.vector import Floats
from autogan.state import AVERAGE
from autogan.stopping import Schedule
from autogan.task import Task
from autogan.watcher import Watcher


@dataclass(frozen=True, slots=True, eq=False)
class Training:
    """`stop_reason` is `patience`, `iterations`, `pruned`, `diverged` or `time`.

    Seconds are the CPU time of one thread, but on a GPU wall time.
    """

    checkpoint: Checkpoint
    stop_reason: str
    iterations: int
    training_seconds: float
    oracle_seconds: float


def train(
    genome: Genome,
    task: Task,
    schedule: Schedule,
    start: Checkpoint,
    *,
    deadline: float = math.inf,
    engine: str = "auto",
    device: str = "cpu",
    threads: int = 1,
    watchers: Sequence[Watcher[Floats]] = (),
) -> Training:
    """Train until the schedule says stop, or until one more unit would pass `deadline`.

    The deadline is a value of `time.time()`. The first unit is trained whatever the time. Training
    goes on until any other `watchers` have stopped too, which changes nothing in the result.
    """
    with open_engine(genome, task.data, start.gan, engine, device, task.e_gan, threads) as runner:
        return _follow(runner, genome, task, schedule, start, deadline, watchers)


def _follow(
    runner: Engine,
    genome: Genome,
    task: Task,
    schedule: Schedule,
    start: Checkpoint,
    deadline: float,
    watchers: Sequence[Watcher[Floats]],
) -> Training:
    own = Watcher(task.oracle, task.paced(genome, schedule), start.stopper, start.snapshot)
    gan = last = start.gan
    seconds = 0.0
    age = gan.iteration - own.iterations  # Inherited weights are older than the curve.

    @cache
    def inputs(oracle: Oracle) -> Floats:
        noise = draw_noise(genome.latent, genome.latent_size, oracle.count, task.noise_seed)
        return with_labels(noise, oracle.labels, task.data.layout.classes)

    def sample(oracle: Oracle) -> Rows | None:
        if not np.isfinite(encoded := runner.generate(inputs(oracle))).all():
            return None
        return task.encoder.calibrated(encoded).decode(encoded, oracle.labels, task.noise_seed)

    while active := [watcher for watcher in (own, *watchers) if watcher.stop_reason is None]:
        wall, began = time.time(), runner.clock()
        runner.advance(min(watcher.due for watcher in active) + age - gan.iteration)
        gan = runner.state()
        if own in active:
            last, seconds = gan, seconds + runner.clock() - began
        for watcher in active:
            if not gan.is_finite:
                watcher.stop_reason = "diverged"
            elif watcher.due + age == gan.iteration:
                watcher.look(sample, gan.generator.values[AVERAGE].copy)
        if 2 * time.time() - wall > deadline:
            for watcher in active:
                watcher.stop_reason = watcher.stop_reason or "time"

    checkpoint = Checkpoint(last, own.stopper, own.weights)
    spent = last.iteration - start.gan.iteration
    return Training(checkpoint, str(own.stop_reason), spent, seconds, own.oracle_seconds)
