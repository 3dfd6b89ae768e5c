"""All that is particular to CUDA: a stream for each training, and its iteration as a graph."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

_USABLE_SHARE = 0.8


class Lane:
    """Where one training's work goes. On the CPU, work is done by the time that it is launched."""

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def entered(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def borrowed(self) -> AbstractContextManager[Any]:
        """Like `entered`, but in order with the caller's work before and after."""
        return nullcontext()

    def recorded(
        self, iterate: Callable[[], None], *generators: torch.Generator
    ) -> Callable[[], None]:
        """A faster way to repeat `iterate`, which has been run once in this lane."""
        return iterate

    def mark(self) -> Callable[[], bool]:
        """Tells, without waiting, whether all that has been launched so far is done."""
        return lambda: True

    def free_memory(self) -> float:
        return math.inf


class CudaLane(Lane):
    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self._stream = torch.cuda.Stream(device)

    def entered(self) -> AbstractContextManager[Any]:
        return torch.cuda.stream(self._stream)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        torch.cuda.synchronize(self.device)
        with self.entered():
            yield
        self._stream.synchronize()

    def recorded(
        self, iterate: Callable[[], None], *generators: torch.Generator
    ) -> Callable[[], None]:
        # `torch.cuda.graph` would first wait for every other lane, and empty the memory cache.
        graph = torch.cuda.CUDAGraph()
        try:
            for generator in generators:
                graph.register_generator_state(generator)
            graph.capture_begin(capture_error_mode="thread_local")
            try:
                iterate()
            finally:
                graph.capture_end()
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            warnings.warn(
                f"Training eagerly, as the step cannot be captured: {error}", stacklevel=2
            )
            return iterate
        return graph.replay

    def mark(self) -> Callable[[], bool]:
        return self._stream.record_event().query

    def free_memory(self) -> float:
        torch.cuda.empty_cache()
        return _USABLE_SHARE * torch.cuda.mem_get_info(self.device)[0]


def open_lane(device: torch.device) -> Lane:
    return CudaLane(device) if device.type == "cuda" else Lane(device)
