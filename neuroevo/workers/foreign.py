"""Any `concurrent.futures.Executor`. The data follows a job only if its worker asks for it."""

from concurrent.futures import Executor, Future
from functools import cached_property
from typing import Any

import cloudpickle

from autogan import Task
from neuroevo.worker import Order, Outcome, install, run_order, uninstall
from neuroevo.workers.base import Workers


class Foreign(Workers):
    executor: Any

    def __init__(
        self, task: Task, device: str, executor: Executor, count: int, own: bool = False
    ) -> None:
        super().__init__(task)
        self._device, self.executor, self.count, self._own = device, executor, count, own
        install(self.key, task, device)  # For threads.

    @cached_property
    def _data(self) -> bytes:
        return bytes(cloudpickle.dumps((self.task, self._device)))

    def launch(self, order: Order, with_data: bool) -> Future[Outcome]:
        data = self._data if with_data else None
        return self.executor.submit(run_order, self.key, order, data)

    def restart(self) -> None:
        raise OSError("A worker died and broke the executor. Go on with a new one.")

    def close(self) -> None:
        uninstall(self.key)
        if self._own:
            self.executor.shutdown(wait=False)
