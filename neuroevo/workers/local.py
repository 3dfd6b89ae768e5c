"""Processes on this machine, which hold the data for the length of a search."""

import os
import signal
import threading
import time
from concurrent.futures import Future
from typing import Any

from autogan import Task
from neuroevo.worker import Order, Outcome, install, run_order
from neuroevo.workers.base import Workers

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _prepare(key: str, task: Task, device: str, driver: int) -> None:
    def follow_driver() -> None:
        while os.getppid() == driver:
            time.sleep(0.2)
        os._exit(1)

    # Ctrl-C reaches the whole process group, and is the driver's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere a launcher may stand between the two.
        threading.Thread(target=follow_driver, daemon=True).start()
    install(key, task, device)


def start_processes(count: int, key: str, task: Task, device: str, **variables: str) -> Any:
    from loky import ProcessPoolExecutor

    arguments, env = (key, task, device, os.getpid()), ONE_THREAD | variables
    return ProcessPoolExecutor(count, initializer=_prepare, initargs=arguments, env=env)


class Processes(Workers):
    def __init__(self, task: Task, count: int) -> None:
        super().__init__(task)
        self.count, self._pool = count, start_processes(count, self.key, task, "cpu")

    def launch(self, order: Order, with_data: bool) -> Future[Outcome]:
        return self._pool.submit(run_order, self.key, order)

    def restart(self) -> None:
        self.close()
        self._pool = start_processes(self.count, self.key, self.task, "cpu")

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)
