"""A run's checked arguments: everything that decides its log, and nothing that only cuts it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from autogan import Genome, Oracle, Schedule
from autogan.files import StrPath
from autogan.oracles import OracleSource
from neuroevo.data import Dataset
from neuroevo.guide import Guide
from neuroevo.operators import MUTATIONS, Mutation
from neuroevo.prior import Prior
from neuroevo.racing import Race
from neuroevo.sequence import JobSequence
from neuroevo.space import Space
from neuroevo.strategies import STRATEGIES, Random, Strategy

StrategySource = str | Callable[[Space, Mapping[Mutation, float]], Strategy]
GenomeSource = Genome | Mapping[str, Any] | StrPath


def _name(part: Any) -> Any:
    """How the settings refer to something that the user may have written."""
    if part is None or isinstance(part, str):
        return part
    return getattr(part, "__name__", None) or _name(getattr(part, "func", type(part)))


@dataclass(frozen=True, eq=False)
class Plan:
    """With no strategy, the plan is to train `first` alone."""

    dataset: Dataset
    space: Space
    oracle: OracleSource
    seed: int
    schedule: Schedule
    rungs: list[int]  # As counts of scores.
    first: Genome | None
    strategy: StrategySource | None = None
    mutations: Mapping[Mutation, float] | None = None
    guided: bool = False
    prior: Prior | None = None
    e_gan: float | None = None

    def __post_init__(self) -> None:
        if self.convolves and self.dataset.form.image is None:
            raise ValueError(
                f"{self.dataset.name} is not images, so it has no use for convolutions. Give an "
                "array of shape (count, height, width), or use dense layers, as in the space mlp."
            )
        if isinstance(self.oracle, Oracle):
            raise ValueError("A search builds its oracle on its own held-out rows. Give the class.")
        if isinstance(self.strategy, str) and self.strategy not in STRATEGIES:
            options = ", ".join(STRATEGIES)
            raise ValueError(f"Unknown strategy {self.strategy!r}. Choose from {options}.")

    @property
    def convolves(self) -> bool:
        if self.strategy is None and self.first is not None:
            return self.first.is_convolutional
        return self.space.has_convolutions

    def with_fixed_length(self, iterations: int | None) -> Plan:
        if iterations is None:
            return self
        return replace(self, schedule=Schedule(self.schedule.unit, None, iterations), rungs=[])

    def settings(self) -> dict[str, Any]:
        """What a run stores, and must match to be resumed."""
        schedule = self.schedule
        settings = {
            "data": self.dataset.fingerprint,
            "strategy": _name(self.strategy),
            "oracle": _name(self.oracle),
            "seed": int(self.seed),
            "space": self.space.to_dict(),
            "iterations": schedule.iterations if schedule.patience is None else None,
            "rungs": self.rungs,
            "start": self.first and self.first.to_dict(),
            "mutations": self.mutations and {_name(m): w for m, w in self.mutations.items()},
            "guided": self.guided,
            "prior": self.prior and self.prior.identity,
            "e_gan": self.e_gan,
        }
        return dict(json.loads(json.dumps(settings, default=lambda number: number.item())))

    def sequence(self) -> JobSequence:
        make = STRATEGIES[self.strategy] if isinstance(self.strategy, str) else self.strategy
        strategy = (make or Random)(self.space, self.mutations or MUTATIONS)
        guide = Guide(self.space, self.rungs, self.prior) if self.guided else None
        race = Race(self.schedule, self.rungs)
        return JobSequence(strategy, guide, race, self.seed, self.space.settings.window, self.first)


def differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    """Each setting that differs, in words."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif old != new:
        opaque = name in ("data", "prior", "start")
        yield f"the {name} differs" if opaque else f"{name} is {old} there and {new} here"
