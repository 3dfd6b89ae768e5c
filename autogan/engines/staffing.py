"""How many threads a training uses. That changes its speed alone, so it is found by trial."""

import itertools
import time
from collections.abc import Callable

_TRIAL, _STRETCH = 0.02, 1.0  # Seconds with another count, and then with the best one.
_WASTE = 0.02  # The share of the time that failed trials may lose.
_WORTH = 1.15  # How much faster twice the threads must be.


class Staffing:
    """Small networks gain nothing from threads, and a team is slow while its cores are shared."""

    def __init__(self, most: int, clock: Callable[[], float] = time.perf_counter) -> None:
        self._most, self._clock, self._threads = most, clock, 1
        self._factors = itertools.cycle((2, 0.5))
        self._pace, self._next_trial = 0.0, clock()

    def run(self, work: Callable[[int, int], None], iterations: int) -> None:
        """Calls `work(iterations, threads)` until they are all done."""
        if self._most == 1 or not iterations:
            work(iterations, 1)
            return
        while iterations:
            threads, seconds = self._threads, _STRETCH / 4
            if self._pace and self._clock() >= self._next_trial:
                threads, seconds = self._other(), _TRIAL
            count = min(int(seconds * self._pace) + 2, iterations)
            began = self._clock()
            work(count, threads)
            self._observe(threads, count, self._clock() - began or _TRIAL)
            iterations -= count

    def _other(self) -> int:
        counts = (min(max(round(self._threads * f), 1), self._most) for f in self._factors)
        return next(count for count in counts if count != self._threads)

    def _observe(self, threads: int, count: int, seconds: float) -> None:
        pace = count / seconds
        if threads == self._threads:
            self._pace = pace
        elif pace > self._pace * (_WORTH if threads > self._threads else 1 / _WORTH):
            self._threads, self._pace = threads, pace
            self._next_trial = self._clock() + _STRETCH / 4
        else:
            lost = seconds - count / self._pace
            self._next_trial = self._clock() + max(_STRETCH, lost / _WASTE)
