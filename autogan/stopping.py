"""AutoGAN's stopping rule: Algorithm 1 of Nazari, Branco and Jourdan (2023)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, slots=True)
class Schedule:
    """Score every `unit` iterations. Stop after `patience` failures in a row, or at `iterations`.

    With no patience, training always lasts the full length. With `growth`, the failures must also
    make up that share of all scores so far, so a GAN that has long improved is given longer.
    Each of `bars` is (iteration, score): a training whose best is worse than that there is pruned.
    With `work`, an iteration here stands for that many operations per position of the data, and
    each genome gets as many of its own as that pays for.
    """

    unit: int = 100
    patience: int | None = 15
    iterations: int = 10_000
    growth: float = 0.0
    bars: tuple[tuple[int, float], ...] = ()
    work: float = 0.0

    def __post_init__(self) -> None:
        counts = {"unit": self.unit, "iterations": self.iterations, "patience": self.patience}
        for name, value in counts.items():
            if isinstance(value, np.integer):
                object.__setattr__(self, name, value := int(value))
            if (type(value) is not int or value < 1) and (name, value) != ("patience", None):
                raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}.")
        if not (isinstance(self.growth, int | float) and 0 <= self.growth < 1):
            raise ValueError(f"growth must be at least 0 and below 1, not {self.growth!r}.")
        if not (isinstance(self.work, int | float) and 0 <= self.work < 1e12):
            raise ValueError(f"work must be at least 0 and below 1e12, not {self.work!r}.")

    def with_unit(self, unit: int) -> Schedule:
        """The same number of scores, that many iterations apart."""
        bars = tuple((at * unit // self.unit, bar) for at, bar in self.bars)
        iterations = max(self.iterations * unit // self.unit, 1)
        return replace(self, unit=unit, iterations=iterations, bars=bars, work=0.0)

    def times(self, factor: int) -> Schedule:
        """The same schedule, that many times as long and as patient."""
        patience = self.patience and self.patience * factor
        return replace(self, patience=patience, iterations=self.iterations * factor)


@dataclass(frozen=True, slots=True)
class Stopper:
    """The scores so far, as (iteration, score). Ties and non-finite scores are failures."""

    higher_is_better: bool
    curve: tuple[tuple[int, float], ...] = ()
    best_score: float | None = None
    best_iteration: int | None = None
    failures: int = 0

    def _beats_best(self, score: float) -> bool:
        best = self.best_score
        return best is None or (score > best if self.higher_is_better else score < best)

    def observe(self, iteration: int, score: float) -> Stopper:
        curve = (*self.curve, (iteration, score))
        if math.isfinite(score) and self._beats_best(score):
            return Stopper(self.higher_is_better, curve, score, iteration)
        return replace(self, curve=curve, failures=self.failures + 1)

    def reason_to_stop(self, schedule: Schedule) -> str | None:
        if not self.curve:
            return None
        iteration, patience = self.curve[-1][0], schedule.patience
        if patience and self.failures >= max(patience, schedule.growth * len(self.curve)):
            return "patience"
        if iteration >= schedule.iterations:
            return "iterations"
        if any(iteration == at and self._beats_best(bar) for at, bar in schedule.bars):
            return "pruned"
        return None
