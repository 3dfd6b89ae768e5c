"""One thread per device, which takes turns among all the trainings that share it.

Each training runs on a thread of its own, where its oracle is computed too. What it does on the
device is handed over as steps, so the device's thread only launches work and never waits in a unit.
"""

import queue
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

# Yields whether it has just launched work, as opposed to waiting for some.
Steps = Generator[bool, None, T]

_NAP = 1e-4


class DeviceThread:
    """`free_memory` gives the bytes that all trainings together may take."""

    def __init__(self, free_memory: Callable[[], float]) -> None:
        self._arrivals: queue.SimpleQueue[tuple[Steps[Any], Future[Any]]] = queue.SimpleQueue()
        self._free_memory, self._room = free_memory, threading.Condition()
        self._taken, self._limit = 0, 0.0
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        active: deque[tuple[Steps[Any], Future[Any]]] = deque()
        while True:
            while not active or not self._arrivals.empty():
                active.append(self._arrivals.get())
            if not any([self._turn(active) for _ in range(len(active))]):  # noqa: C419
                time.sleep(_NAP)

    @staticmethod
    def _turn(active: deque[tuple[Steps[Any], Future[Any]]]) -> bool:
        steps, future = active.popleft()
        try:
            launched = next(steps)
        except StopIteration as end:
            future.set_result(end.value)
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # They would keep tensors alive.
            future.set_exception(error)
        else:
            active.append((steps, future))
            return launched
        return True

    def run(self, steps: Steps[T]) -> T:
        future: Future[T] = Future()
        self._arrivals.put((steps, future))
        return future.result()

    def call(self, function: Callable[[], T]) -> T:
        def steps() -> Steps[T]:
            yield from ()
            return function()

        return self.run(steps())

    @contextmanager
    def reserved(self, size: int) -> Iterator[None]:
        """Wait until that many bytes are free. One that never would be is let in alone."""
        with self._room:
            self._room.wait_for(lambda: not self._taken or self._taken + size <= self._limit)
            if not self._taken:
                self._limit = self.call(self._free_memory)
            self._taken += size
        try:
            yield
        finally:
            with self._room:
                self._taken -= size
                self._room.notify_all()
