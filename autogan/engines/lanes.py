"""All that is particular to CUDA: a stream for each training, and its iteration as a graph."""

import itertools
import math
import queue
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

from autogan.engines import STREAMS, DeviceLost

Step = Callable[[], None]

_USABLE_SHARE = 0.8
_TIDY_EVERY = 16  # Captures. A finished graph's memory comes back only when the cache is emptied.

_captures, _opening = itertools.count(1), threading.Lock()
_idle: dict[torch.device, queue.SimpleQueue[torch.cuda.Stream]] = {}


class Lane:
    """Where one training's work goes. On the CPU, work is done by the time that it is launched."""

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def entered(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def borrowed(self) -> AbstractContextManager[Any]:
        """Like `entered`, but in order with the caller's own work. It closes the lane."""
        return nullcontext()

    def recorded(self, iterate: Step, *generators: torch.Generator) -> Step:
        """A faster way to repeat `iterate`, which has been run once in this lane."""
        return iterate

    def mark(self) -> Callable[[], bool]:
        """Tells, without waiting, whether all that has been launched so far is done."""
        return lambda: True

    def close(self) -> None:
        """Raise `DeviceLost` if an error has left the device unusable."""


class CudaLane(Lane):
    """Waits for a stream of its own: the end of a graph frees the workspace of its whole stream."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        with _opening:
            if device not in _idle:
                _idle[device] = queue.SimpleQueue()
                for _ in range(STREAMS):
                    _idle[device].put(torch.cuda.Stream(device))
        self._stream = _idle[device].get()
        self._graph: torch.cuda.CUDAGraph | None = None

    def entered(self) -> AbstractContextManager[Any]:
        return torch.cuda.stream(self._stream)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        try:
            torch.cuda.synchronize(self.device)
            with self.entered():
                yield
        finally:
            self.close()

    def recorded(self, iterate: Step, *generators: torch.Generator) -> Step:
        free, total = torch.cuda.mem_get_info(self.device)
        if next(_captures) % _TIDY_EVERY == 0 or free < total / 2:
            torch.cuda.empty_cache()
        # `torch.cuda.graph` would wait for every other lane each time.
        graph = self._graph = torch.cuda.CUDAGraph()
        for generator in generators:
            graph.register_generator_state(generator)
        graph.capture_begin(capture_error_mode="thread_local")
        try:
            iterate()
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            message = f"Training eagerly, as the step cannot be captured: {error}"
            warnings.warn(message, stacklevel=2)
            return iterate
        finally:
            try:
                graph.capture_end()
            except RuntimeError as error:  # Generators and the allocator are left in mid-capture.
                raise DeviceLost(f"a CUDA graph failed ({error.__context__ or error})") from None
        return graph.replay

    def mark(self) -> Callable[[], bool]:
        return self._stream.record_event().query

    def close(self) -> None:
        try:
            self._stream.synchronize()
            if self._graph is not None:
                self._graph.reset()
        except RuntimeError as error:
            raise DeviceLost(f"CUDA failed ({error})") from None
        finally:
            _idle[self.device].put(self._stream)


def open_lane(device: torch.device) -> Lane:
    return CudaLane(device) if device.type == "cuda" else Lane(device)


def take_over(device: torch.device) -> float:
    """Make it this thread's device, and return the bytes that trainings may use there."""
    if device.type != "cuda":
        return math.inf
    torch.cuda.set_device(device)
    torch.cuda.empty_cache()
    return _USABLE_SHARE * torch.cuda.mem_get_info(device)[0]
