"""The values that one gene may take: how to draw and change them, and how a metamodel bins them."""

from __future__ import annotations

import bisect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from numpy.random import Generator

T = TypeVar("T")

BINS = 5
_STEP = 0.2  # Deviation of a local change, as a share of the range.


def pick(options: Sequence[T], rng: Generator) -> T:
    return options[int(rng.random() * len(options))]


@dataclass(frozen=True)
class Choice:
    """A list of values. Each is a state of its own for the metamodel."""

    values: tuple[Any, ...]

    @property
    def varies(self) -> bool:
        return len(self.values) > 1

    @property
    def states(self) -> tuple[Any, ...]:
        return self.values

    @property
    def examples(self) -> tuple[Any, ...]:
        return self.values

    def __contains__(self, value: object) -> bool:
        return value in self.values

    def draw(self, rng: Generator) -> Any:
        return pick(self.values, rng)

    def change(self, value: Any, rng: Generator) -> Any:
        return pick([other for other in self.values if other != value], rng)

    def state_of(self, value: Any) -> int | None:
        """The state of a value or of the nearest number. None for a name that is not listed."""
        if value in self.values:
            return self.values.index(value)
        if isinstance(value, str):
            return None
        return min(range(len(self.values)), key=lambda state: abs(self.values[state] - value))

    def draw_in(self, state: int, rng: Generator) -> Any:
        return self.values[state]

    def to_toml(self) -> Any:
        return list(self.values)


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, cut into bins of equal width on a linear or log scale."""

    low: float
    high: float
    log: bool
    whole: bool

    varies = True

    def _at(self, share: float) -> Any:
        low, high = (self.low - 0.499, self.high + 0.499) if self.whole else (self.low, self.high)
        value = low * (high / low) ** share if self.log else low + share * (high - low)
        # Rounding keeps logs readable. A narrow range needs more digits.
        digits = 2 + max(0, math.ceil(math.log10(high / (high - low))))
        rounded = round(value) if self.whole else float(f"{value:.{digits}g}")
        return min(max(rounded, self.low), self.high)

    def _share(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    @cached_property
    def _starts(self) -> list[Any]:
        """The least value of each bin."""
        return sorted({self._at((index + 1e-3 * bool(index)) / BINS) for index in range(BINS)})

    def _bin(self, state: int) -> Choice | Range:
        start, *later = self._starts[state:]
        end = later[0] - self.whole if later else self.high
        return Choice((start,)) if start == end else Range(start, end, self.log, self.whole)

    @cached_property
    def _bins(self) -> list[Choice | Range]:
        return [self._bin(state) for state in range(len(self._starts))]

    @property
    def states(self) -> tuple[Any, ...]:
        return tuple(f"from_{start:g}" for start in self._starts)

    @cached_property
    def examples(self) -> tuple[Any, ...]:
        """The middle of each bin."""
        return tuple(b._at(0.5) if isinstance(b, Range) else b.values[0] for b in self._bins)

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high

    def draw(self, rng: Generator) -> Any:
        return self._at(rng.random())

    def change(self, value: float, rng: Generator) -> Any:
        """A step nearby or, as often, a fresh draw."""
        while True:
            nearby = self._share(value) + _STEP * rng.standard_normal()
            other = self._at(nearby) if rng.random() < 0.5 else self.draw(rng)
            if other != value:
                return other

    def state_of(self, value: float) -> int:
        return max(bisect.bisect_right(self._starts, value) - 1, 0)

    def draw_in(self, state: int, rng: Generator) -> Any:
        while self.state_of(value := self._bins[state].draw(rng)) != state:
            pass
        return value

    def to_toml(self) -> Any:
        return {"min": self.low, "max": self.high, "log": self.log}


Domain = Choice | Range


def parse_domain(spec: Any, check: Any, whole: bool) -> Domain:
    """Read a value, a list or a {min, max, log} table. `check` refuses values that are illegal."""
    if not isinstance(spec, Mapping):
        values = spec if isinstance(spec, list) else [spec]
        for value in values:
            check(value)
        if not values:
            raise ValueError("The list is empty. Give at least one value.")
        return Choice(tuple(dict.fromkeys(values)))
    if not {"min", "max"} <= set(spec) <= {"min", "max", "log"}:
        raise ValueError(f"A range has min, max and optionally log, not {', '.join(spec)}.")
    low, high, log = spec["min"], spec["max"], spec.get("log", False)
    check(low)
    check(high)
    if isinstance(low, str):
        raise ValueError("Names have no range. List them instead.")
    if low > high:
        raise ValueError(f"min is {low}, above max, which is {high}. Swap them.")
    if not isinstance(log, bool) or (log and low <= 0):
        raise ValueError("log must be true or false, and can be true only if min is above 0.")
    return Choice((low,)) if low == high else Range(low, high, log, whole)
