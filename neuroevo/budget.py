"""How much a search may spend. A budget only decides where the sequence of jobs is cut."""

import math
import re
import time
from dataclasses import dataclass

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def parse_time(value: str | float) -> float:
    """Seconds from a number, or from text such as 90s, 10m or 1.5h."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(s|m|min|h|d|)", str(value).strip())
    if match is None or float(match[1]) <= 0:
        raise ValueError(f"Cannot read the time {value!r}. Give one above 0, as in 90s, 10m or 2h.")
    return float(match[1]) * _SECONDS[match[2]]


@dataclass(frozen=True, slots=True)
class Budget:
    """Evaluations over the run's whole life, and seconds for this invocation. Either is infinite
    where there is no limit."""

    evaluations: float
    seconds: float
    began: float
    finalists: bool
    finals_share: float
    closing_seconds: float

    @property
    def elapsed(self) -> float:
        return time.time() - self.began

    def _before_end(self, seconds: float) -> float:
        return self.began + self.seconds - seconds if math.isfinite(self.seconds) else math.inf

    @property
    def end(self) -> float:
        """When training must be over, to leave time for the test and the summary."""
        return self._before_end(min(self.closing_seconds, 0.2 * self.seconds))

    def _reserve(self, finals_seconds: float) -> float:
        return min(finals_seconds + self.closing_seconds, self.finals_share * self.seconds)

    def search_end(self, finals_seconds: float) -> float:
        """When the last job of the search may start."""
        return self._before_end(self._reserve(finals_seconds))

    def last_call(self, finals_seconds: float) -> float:
        """When a job of the search that is still running is given up."""
        return min(self._before_end(self._reserve(finals_seconds) / 3), self.end)

    def __str__(self) -> str:
        limits = {"evaluations": self.evaluations, "s": self.seconds}
        return " or ".join(f"{n:g} {unit}" for unit, n in limits.items() if math.isfinite(n))
