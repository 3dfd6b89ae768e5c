"""One trainer above both engines: train a unit, ask the oracle, keep the best snapshot."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from autogan.architecture import Layout
from autogan.batches import Labels, TrainingSet, with_labels
from autogan.checkpoint import Checkpoint
from autogan.encoding import Encoder, Rows
from autogan.engines import open_engine
from autogan.genome import Genome
from autogan.noise import draw_noise
from autogan.oracles import Oracle
from autogan.simd.vector import Floats
from autogan.state import AVERAGE, GANState
from autogan.stopping import Schedule, Stopper
from autogan.watcher import Watcher
from autogan.windows import Shape


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """What to learn and who judges it. The oracle sees the same noise at every call."""

    data: TrainingSet
    encoder: Encoder
    oracle: Oracle
    noise_seed: int

    @classmethod
    def of(
        cls,
        rows: Rows,
        labels: Labels | None,
        encoder: Encoder,
        oracle: Oracle,
        seed: int = 0,
        image: Shape | None = None,
    ) -> Task:
        """`labels` number the classes from 0."""
        rng = np.random.default_rng(seed)
        layout = Layout(encoder.spans, 0 if labels is None else int(labels.max()) + 1, image)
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
    watchers: Sequence[Watcher[Floats]] = (),
) -> Training:
    """Train until the schedule says stop, or until one more unit would pass `deadline`.

    The deadline is a value of `time.time()`. The first unit is trained whatever the time. Training
    goes on until any other `watchers` have stopped too, which changes nothing in the result.
    """
    runner = open_engine(genome, task.data, start.gan, engine, device)
    own = Watcher(task.oracle, schedule, start.stopper, start.snapshot)
    gan = last = start.gan
    seconds = 0.0

    @cache
    def inputs(oracle: Oracle) -> Floats:
        noise = draw_noise(genome.latent, genome.latent_size, oracle.count, task.noise_seed)
        return with_labels(noise, oracle.labels, task.data.layout.classes)

    def sample(oracle: Oracle) -> Rows:
        return task.encoder.decode(runner.generate(inputs(oracle)))

    while active := [watcher for watcher in (own, *watchers) if watcher.stop_reason is None]:
        wall, began = time.time(), time.thread_time()
        runner.advance(min(watcher.due for watcher in active) - gan.iteration)
        gan = runner.state()
        if own in active:
            last, seconds = gan, seconds + time.thread_time() - began
        for watcher in active:
            if not gan.is_finite:
                watcher.stop_reason = "diverged"
            elif watcher.due == gan.iteration:
                watcher.look(sample, gan.generator.values[AVERAGE].copy)
        if 2 * time.time() - wall > deadline:
            for watcher in active:
                watcher.stop_reason = watcher.stop_reason or "time"

    checkpoint, spent = (
        Checkpoint(last, own.stopper, own.weights),
        last.iteration - start.gan.iteration,
    )
    return Training(checkpoint, str(own.stop_reason), spent, seconds, own.oracle_seconds)
