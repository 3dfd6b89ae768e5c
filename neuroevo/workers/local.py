"""Processes on this machine, which hold the data for the length of a search."""

import os
import signal
import threading
import time
from typing import Any

from autogan import Task
from neuroevo.workers.foreign import Foreign

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# loky would take the data or CUDA for a leak, and replace the process.
_NO_RECYCLING = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


def _prepare(driver: int) -> None:
    def follow_driver() -> None:
        while os.getppid() == driver:
            time.sleep(0.2)
        os._exit(1)

    # Ctrl-C reaches the whole process group, and is the driver's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere a launcher may stand between the two.
        threading.Thread(target=follow_driver, daemon=True).start()


def start_processes(count: int, **variables: str) -> Any:
    """The data is not among the initial arguments: loky would wait for ever to write them to a
    process that died as it started."""
    from loky import ProcessPoolExecutor

    env = ONE_THREAD | _NO_RECYCLING | variables
    return ProcessPoolExecutor(count, initializer=_prepare, initargs=(os.getpid(),), env=env)


class Processes(Foreign):
    def __init__(self, task: Task, count: int, cores: int) -> None:
        super().__init__(task, "cpu", start_processes(count), count)
        self.cores = cores

    def restart(self) -> None:
        self.executor.shutdown(kill_workers=True)
        self.executor = start_processes(self.count)

    def close(self) -> None:
        super().close()
        self.executor.shutdown(kill_workers=True)
