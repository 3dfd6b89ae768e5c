"""Any `concurrent.futures.Executor`. The data follows a job only if its worker asks for it."""

from concurrent.futures import Executor, Future

import cloudpickle

from autogan import Task
from neuroevo.worker import Order, Outcome, install, run_order, uninstall
from neuroevo.workers.base import Workers


class Foreign(Workers):
    def __init__(
        self, task: Task, device: str, executor: Executor, count: int, own: bool = False
    ) -> None:
        super().__init__(task)
        self._device, self._executor, self.count, self._own = device, executor, count, own
        install(self.key, task, device)  # For threads.

    def launch(self, order: Order, with_data: bool) -> Future[Outcome]:
        data = cloudpickle.dumps((self.task, self._device)) if with_data else None
        return self._executor.submit(run_order, self.key, order, data)

    def restart(self) -> None:
        raise OSError("A worker died and broke the executor. Go on with a new one.")

    def close(self) -> None:
        uninstall(self.key)
        if self._own:
            self._executor.shutdown(wait=False)
