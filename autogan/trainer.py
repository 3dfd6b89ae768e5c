"""One trainer above both engines: train a unit, ask the oracle, keep the best snapshot."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

import numpy as np

from autogan.architecture import Layout
from autogan.batches import Labels, TrainingSet, with_labels
from autogan.checkpoint import Checkpoint
from autogan.encoding import Encoder, Rows
from autogan.engines import open_engine
from autogan.genome import Genome
from autogan.noise import draw_noise
from autogan.oracles import Oracle
from autogan.state import AVERAGE, GANState
from autogan.stopping import Schedule, Stopper


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """What to learn and who judges it. The oracle sees the same noise at every call."""

    data: TrainingSet
    encoder: Encoder
    oracle: Oracle
    noise_seed: int

    @classmethod
    def of(
        cls, rows: Rows, labels: Labels | None, encoder: Encoder, oracle: Oracle, seed: int = 0
    ) -> Task:
        """`labels` number the classes from 0."""
        rng = np.random.default_rng(seed)
        layout = Layout(encoder.spans, 0 if labels is None else int(labels.max()) + 1)
        data = TrainingSet.of(encoder.encode(rows, rng), labels, layout)
        return cls(data, encoder, oracle, int(rng.integers(2**63)))

    def start(self, genome: Genome, seed: int) -> Checkpoint:
        """An untrained GAN."""
        gan = GANState.initial(genome, self.data.layout, seed)
        return Checkpoint(gan, Stopper(self.oracle.higher_is_better))


@dataclass(frozen=True, slots=True, eq=False)
class Training:
    """`stop_reason` is `patience`, `iterations`, `pruned`, `diverged` or `time`.

    Seconds are CPU time.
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
    device: str = "auto",
) -> Training:
    """Train until the schedule says stop, or until one more unit would pass `deadline`.

    The deadline is a value of `time.time()`. The first unit is trained whatever the time.
    """
    runner = open_engine(genome, task.data, start.gan, engine, device)
    oracle = task.oracle
    noise = draw_noise(genome.latent, genome.latent_size, oracle.count, task.noise_seed)
    inputs = with_labels(noise, oracle.labels, task.data.layout.classes)
    gan, stopper, snapshot = start.gan, start.stopper, start.snapshot
    training_seconds = oracle_seconds = 0.0

    reason = stopper.reason_to_stop(schedule)
    while reason is None:
        wall, began = time.time(), time.thread_time()
        runner.advance(min(schedule.unit, schedule.iterations - gan.iteration))
        gan = runner.state()
        trained = time.thread_time()
        training_seconds += trained - began
        if not gan.is_finite:
            reason = "diverged"
            break
        samples = task.encoder.decode(runner.generate(inputs))
        score = oracle(samples, oracle.labels) if np.isfinite(samples).all() else math.nan
        oracle_seconds += time.thread_time() - trained

        stopper = stopper.observe(gan.iteration, float(score))
        if stopper.failures == 0:
            snapshot = gan.generator.values[AVERAGE]
        reason = stopper.reason_to_stop(schedule)
        if reason is None and 2 * time.time() - wall > deadline:
            reason = "time"

    spent = gan.iteration - start.gan.iteration
    checkpoint = Checkpoint(gan, stopper, snapshot)
    return Training(checkpoint, reason, spent, training_seconds, oracle_seconds)
