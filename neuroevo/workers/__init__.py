"""Where jobs run: local processes, GPUs, a Dask cluster or any executor."""

import multiprocessing
import shutil
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from autogan import Task
from autogan.engines import count_gpus
from autogan.model import check_whole
from neuroevo.workers.base import Workers
from neuroevo.workers.cards import Cards
from neuroevo.workers.foreign import Foreign
from neuroevo.workers.local import Processes

__all__ = ["Placement", "Workers"]

DEVICES = ("auto", "cpu", "cuda")
WIDE = 200  # With fewer features, dense GANs are faster on the compiled engine than on a GPU.


@dataclass(frozen=True)
class Placement:
    """The user's wishes, none of which changes the log on one kind of CPU.

    `scheduler` is a Dask scheduler's address, a Dask client or an executor.
    """

    workers: int | None = None
    device: str = "auto"
    scheduler: Any = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            check_whole("workers", self.workers, 1)
        if self.device not in DEVICES:
            raise ValueError(f"Unknown device {self.device!r}. Choose from {', '.join(DEVICES)}.")
        if self.device == "cuda" and self.scheduler is None and not count_gpus():
            raise ValueError("The device is cuda, but torch finds no GPU. Use the device cpu.")
        known = isinstance(self.scheduler, str | Executor | None)
        if not (known or hasattr(self.scheduler, "get_executor")):
            raise ValueError("The scheduler must be an address, a Dask client or an executor.")

    def _gpus(self, heavy: bool) -> int:
        # Asking torch takes seconds, which a machine with no driver is spared.
        worthwhile = self.device == "auto" and heavy and shutil.which("nvidia-smi")
        return count_gpus() if self.device == "cuda" or worthwhile else 0

    def open(self, task: Task, convolves: bool, most: int) -> Workers:
        """`most` jobs can be under way at once."""
        from loky import cpu_count

        device = "cuda" if self.device == "cuda" else "cpu"
        wanted = self.workers or cpu_count()
        count = min(wanted, most)
        if isinstance(self.scheduler, Executor):
            return Foreign(task, device, self.scheduler, count)
        if self.scheduler is not None:
            from neuroevo.workers.cluster import Cluster

            return Cluster(task, device, self.scheduler)
        if multiprocessing.current_process().daemon:  # Such a process may have no children.
            return Foreign(task, device, ThreadPoolExecutor(count), count, own=True)
        if gpus := self._gpus(convolves or task.data.layout.features > WIDE):
            cards = [f"cuda:{index}" for index in range(gpus)]
            return Cards(task, cards, min(self.workers or most, most))
        return Processes(task, count, min(wanted, cpu_count()))
