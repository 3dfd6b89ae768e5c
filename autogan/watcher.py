"""An oracle and the stopping rule following one training, whatever runs it."""

import math
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from autogan.encoding import Rows
from autogan.oracles import Oracle
from autogan.stopping import Schedule, Stopper

Weights = TypeVar("Weights")


class Watcher(Generic[Weights]):
    """Keeps the `weights` with the best score. Once it has a `stop_reason`, nothing changes."""

    clock: Callable[[], float] = time.thread_time

    def __init__(
        self,
        oracle: Oracle,
        schedule: Schedule,
        stopper: Stopper | None = None,
        weights: Weights | None = None,
    ) -> None:
        self.oracle, self.schedule, self.weights = oracle, schedule, weights
        self.stopper = stopper or Stopper(oracle.higher_is_better)
        self.stop_reason = self.stopper.reason_to_stop(schedule)
        self.oracle_seconds = 0.0

    def __repr__(self) -> str:
        names = ("best_score", "best_iteration", "iterations", "stop_reason")
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__name__}({self.oracle.name!r}, {fields})"

    @property
    def curve(self) -> tuple[tuple[int, float], ...]:
        return self.stopper.curve

    @property
    def best_score(self) -> float | None:
        return self.stopper.best_score

    @property
    def best_iteration(self) -> int | None:
        return self.stopper.best_iteration

    @property
    def iterations(self) -> int:
        """Spent up to the last score, patience included."""
        return self.curve[-1][0] if self.curve else 0

    @property
    def due(self) -> int:
        """The iteration of the next score."""
        return min(self.iterations + self.schedule.unit, self.schedule.iterations)

    def look(self, sample: Callable[[Oracle], Rows | None], weights: Callable[[], Weights]) -> None:
        """Score the generator as it is at the iteration that is `due`.

        `sample` gives None if the generator's output is not finite.
        """
        began, samples = self.clock(), sample(self.oracle)
        score = math.nan if samples is None else float(self.oracle(samples, self.oracle.labels))
        self.stopper = self.stopper.observe(self.due, score)
        if self.stopper.failures == 0:
            self.weights = weights()
        self.stop_reason = self.stopper.reason_to_stop(self.schedule)
        self.oracle_seconds += self.clock() - began
