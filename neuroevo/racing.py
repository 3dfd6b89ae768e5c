"""Racing: a candidate goes on past a rung only if it does well beside those that got there before.

The bars are fixed when a job is made, from results that it may see, so racing is deterministic.
Rungs here count scores rather than iterations, since a cheap genome may get more between two.
"""

import math
from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from autogan import Schedule
from neuroevo.jobs import Evaluation

PASSING_SHARE = 1 / 3
_RECENT = 48  # The field gets stronger, so only this many of the latest results set a bar.
_QUORUM = 3
_LATE_SHARE = 0.2  # Candidates that skip the first rung, as slow starters need to.


class Race:
    def __init__(self, schedule: Schedule, rungs: Sequence[int]) -> None:
        self._schedule = schedule
        self._fields: dict[int, deque[float]] = {
            rung: deque(maxlen=_RECENT)
            for rung in rungs
            if rung * schedule.unit < schedule.iterations
        }
        self._leader: Evaluation | None = None
        self.fixed = schedule if schedule.patience is None else None  # Overrides any other.

    def tell(self, evaluation: Evaluation) -> None:
        for rung, field in self._fields.items():
            if len(evaluation.curve) >= rung and evaluation.score is not None:
                field.append(evaluation.loss_within(rung))
        if evaluation.loss < (self._leader.loss if self._leader else math.inf):
            self._leader = evaluation

    def schedule(self, rng: Generator) -> Schedule:
        """Training ends at the first rung that too few have reached to set a bar.

        No bar is above what the leader itself scored there, so if a slow starter wins, others like
        it get through.
        """
        late, bars, unit = rng.random() < _LATE_SHARE, [], self._schedule.unit
        for index, (rung, field) in enumerate(self._fields.items()):
            if len(field) >= _QUORUM and self._leader is not None:
                bar = max(
                    sorted(field)[int(PASSING_SHARE * len(field))], self._leader.loss_within(rung)
                )
                if (index > 0 or not late) and math.isfinite(bar):
                    bars.append((rung * unit, self._leader.as_loss(bar)))
            elif index > 0:
                return replace(self._schedule, iterations=rung * unit, bars=tuple(bars))
        return replace(self._schedule, bars=tuple(bars))


def ranks(values: ArrayLike) -> NDArray[np.float64]:
    """From 0, with equal values sharing the lowest."""
    return np.sort(values).searchsorted(values).astype(float)


def standings(evaluations: Sequence[Evaluation], rungs: Sequence[int]) -> list[float]:
    """Each evaluation's place from 0, or infinity with no score, compared only at equal length.

    All are ordered at the first rung. Those that ran on to the next are then reordered among the
    places that they hold, and so on. One that stopped by itself keeps its score to the end.
    """
    if any(evaluation.role for evaluation in evaluations):
        return _within_generations(evaluations)
    order = np.array([i for i, e in enumerate(evaluations) if e.score is not None], np.intp)
    lengths = np.array([_length(evaluation) for evaluation in evaluations])
    for reached, length in zip((0, *rungs), (*rungs, None), strict=True):
        places = np.flatnonzero(lengths[order] > reached)
        losses = [evaluations[index].loss_within(length) for index in order[places].tolist()]
        order[places] = order[places][np.argsort(losses, stable=True)]
    result = np.full(len(evaluations), math.inf)
    result[order] = np.arange(len(order))
    return list(result.tolist())


def _length(evaluation: Evaluation) -> float:
    stopped_itself = evaluation.stop_reason == "patience" or not evaluation.curve
    return math.inf if stopped_itself else len(evaluation.curve)


def _within_generations(evaluations: Sequence[Evaluation]) -> list[float]:
    """Later networks have trained for longer, so each is placed among those of its own age."""
    losses = [evaluation.loss_of(str(evaluation.role)) for evaluation in evaluations]
    peers: dict[object, list[float]] = {}
    for evaluation, loss in zip(evaluations, losses, strict=True):
        insort(peers.setdefault((evaluation.generation, evaluation.role), []), loss)
    places = []
    for evaluation, loss in zip(evaluations, losses, strict=True):
        own = peers[evaluation.generation, evaluation.role]
        share = (bisect_left(own, loss) + bisect_right(own, loss)) / (2 * len(own))
        places.append(share * len(evaluations) if math.isfinite(loss) else math.inf)
    return places
