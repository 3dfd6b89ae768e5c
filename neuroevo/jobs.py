"""What a strategy proposes, what a worker runs, and what comes back."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from autogan import Genome, Schedule


class Pairing(NamedTuple):
    """In coevolution, the network that a job describes. `opponents` last trained the other one."""

    generation: int
    role: str
    opponents: tuple[int, ...]
    species: int


@dataclass(frozen=True, slots=True)
class Proposal:
    """A genome to train, and where it came from.

    `start` maps a role to the id of the evaluation from whose trained network it inherits. The
    search chooses the seed and the schedule unless they are given.
    """

    genome: Genome
    operator: str = "random"
    parents: tuple[int, ...] = ()
    start: Mapping[str, int] = field(default_factory=dict)
    seed: int | None = None
    schedule: Schedule | None = None
    pairing: Pairing | None = None


@dataclass(frozen=True, slots=True)
class Job:
    """One training. A network's id is that of the job that drew its initial weights.

    A job that `resumes` goes on with the training that it starts from, curve and all.
    """

    id: int
    phase: str
    generation: int
    proposal: Proposal
    seed: int
    schedule: Schedule
    networks: Mapping[str, int]
    resumes: bool = False


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A line of the log. `docs/reference.md` describes each field."""

    id: int
    generation: int
    parents: tuple[int, ...]
    operator: str
    genome: Genome
    seed: int
    phase: str
    networks: Mapping[str, int]
    status: str
    score: float | None
    higher_is_better: bool
    oracle: Mapping[str, Any]
    curve: tuple[tuple[int, float | None], ...]
    best_iteration: int | None
    iterations: int
    stop_reason: str
    cost: int
    seconds: float
    oracle_seconds: float
    error: str | None = None
    role: str | None = None
    opponents: tuple[int, ...] = ()
    species: int | None = None
    discriminator_error: float | None = None

    def as_loss(self, score: float | None) -> float:
        """A score turned so that lower is better, and infinite if there is none."""
        return math.inf if score is None else -score if self.higher_is_better else score

    @property
    def loss(self) -> float:
        return self.as_loss(self.score)

    def loss_of(self, role: str) -> float:
        """One network's own loss, in coevolution."""
        if role == "generator":
            return self.loss
        return math.inf if self.discriminator_error is None else self.discriminator_error

    def loss_within(self, count: int | None) -> float:
        """The best loss among the first so many scores."""
        if self.score is None or count is None or count >= len(self.curve):
            return self.loss
        scores = [score for _, score in self.curve[:count] if score is not None]
        return self.as_loss((max if self.higher_is_better else min)(scores, default=None))

    def to_dict(self) -> dict[str, Any]:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        lists: dict[str, Any] = {
            "parents": list(self.parents),
            "curve": [list(point) for point in self.curve],
        }
        if self.role is None:
            for name in ("role", "opponents", "species", "discriminator_error"):
                del values[name]
        else:
            lists["opponents"] = list(self.opponents)
        return values | lists | {"genome": self.genome.to_dict()}


def best_of(evaluations: Iterable[Evaluation]) -> Evaluation | None:
    """The best that has a score. A tie goes to a finalist, and never depends on the order."""
    scored = (evaluation for evaluation in evaluations if evaluation.score is not None)
    return min(
        scored,
        key=lambda e: (e.loss, 0, e.seed) if e.phase == "final" else (e.loss, 1, e.id),
        default=None,
    )
