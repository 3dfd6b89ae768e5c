"""The torch engine on a device that it shares with other trainings."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch

from autogan.architecture import Layout, network_stages, parameters
from autogan.batches import TrainingSet
from autogan.engines.device import DeviceThread, Steps
from autogan.engines.eager import Draws, TorchEngine
from autogan.engines.lanes import Lane, open_lane, take_over
from autogan.genome import ROLES, Genome
from autogan.simd.vector import Floats
from autogan.state import GANState

T = TypeVar("T")

_BURST, _AHEAD = 5, 4  # Iterations launched in a turn, and bursts that may be unfinished.
_OVERHEAD = 2**27  # A graph's own pool, and the libraries' workspaces.
_opening = threading.Lock()


@cache
def _thread_of(device: torch.device) -> DeviceThread:
    return DeviceThread(lambda: take_over(device))


def memory_needed(genome: Genome, layout: Layout) -> int:
    """A generous guess, in bytes."""
    stages = [stage for role in ROLES for stage in network_stages(genome, layout, role)]
    values = sum(stage.target.size for stage in stages) * genome.batch_size
    return _OVERHEAD + 4 * (10 * parameters(stages) + 12 * values)


class InterleavedEngine:
    """Each method blocks its caller alone."""

    clock = time.perf_counter

    _engine: TorchEngine

    def __init__(self, thread: DeviceThread, lane: Lane) -> None:
        self._thread, self._lane = thread, lane
        self._repeat: Callable[[], None] | None = None

    def load(self, make: Callable[[], TorchEngine]) -> None:
        self._engine = self._call(make)

    def _call(self, function: Callable[[], T]) -> T:
        def in_lane() -> T:
            with self._lane.entered():
                return function()

        return self._thread.call(in_lane)

    def _iterate(self) -> None:
        if self._repeat is None:
            self._engine.iterate()
            self._repeat = self._lane.recorded(self._engine.iterate, self._engine.draws.generator)
        else:
            self._repeat()

    def _steps(self, iterations: int) -> Steps[None]:
        marks: deque[Callable[[], bool]] = deque()
        self._engine.begin(iterations)
        while iterations or marks:
            if launching := iterations > 0 and len(marks) < _AHEAD:
                with self._lane.entered():
                    for _ in range(burst := min(iterations, _BURST)):
                        self._iterate()
                iterations -= burst
                marks.append(self._lane.mark())
            while marks and marks[0]():
                marks.popleft()
            yield launching

    def advance(self, iterations: int) -> None:
        self._thread.run(self._steps(iterations))

    def generate(self, inputs: Floats) -> Floats:
        return self._call(lambda: self._engine.generate(inputs))

    def state(self) -> GANState:
        return self._call(lambda: self._engine.state())

    def release(self) -> None:
        """A graph must not be destroyed on another thread while one is being captured."""
        thread, lane = self._thread, self._lane
        try:
            thread.call(lane.close)
        finally:
            thread.call(vars(self).clear)


@contextmanager
def interleaved(
    genome: Genome, data: TrainingSet, state: GANState, device: torch.device
) -> Iterator[InterleavedEngine]:
    """Waits until the device has room. Convolutions run in bfloat16 on a GPU that has it."""

    def make() -> TorchEngine:
        halved = genome.is_convolutional and device.type == "cuda"
        halved = halved and torch.cuda.get_device_capability(device) >= (8, 0)
        return TorchEngine(genome, data, state, Draws(genome, data, device), halved)

    with _opening:
        thread = _thread_of(device)
    with thread.reserved(memory_needed(genome, data.layout)):
        engine = InterleavedEngine(thread, open_lane(device))
        try:
            engine.load(make)
            yield engine
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error).partition(". ")[0]) from None
        finally:
            engine.release()
