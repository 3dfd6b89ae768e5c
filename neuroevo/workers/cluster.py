"""A Dask cluster that someone else has started. A plugin brings the data to each worker once."""

import time
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from autogan import Task
from neuroevo.worker import Order, Outcome, install, run_order, uninstall
from neuroevo.workers.base import Workers

try:
    from distributed import Client, KilledWorker, WorkerPlugin
except ImportError as error:
    raise ValueError("A scheduler needs Dask. Install it with: pip install distributed") from error

_CONNECT_SECONDS, _RECOUNT_SECONDS = 10, 2


class _Data(WorkerPlugin):
    def __init__(self, key: str, task: Task, device: str) -> None:
        self.name, self._assignment = f"neuroevo-{key}", (key, task, device)

    def setup(self, worker: Any) -> None:
        install(*self._assignment)

    def teardown(self, worker: Any) -> None:
        uninstall(self._assignment[0])


class Cluster(Workers):
    """Dask itself moves the jobs of a lost worker, and gives up on one that kills several."""

    lost = (KilledWorker, *Workers.lost)

    def __init__(self, task: Task, device: str, scheduler: Any) -> None:
        super().__init__(task)
        self._own, self._threads, self._counted = isinstance(scheduler, str), 0, 0.0
        try:
            own = self._own and Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, TypeError, ValueError) as error:
            raise OSError(
                f"Cannot reach a Dask scheduler at {scheduler} ({error}). Give the address that "
                "`dask scheduler` prints."
            ) from error
        self._client: Any = own or scheduler
        self._plugin = _Data(self.key, task, device)
        try:
            self._client.register_plugin(self._plugin)
        except Exception as error:
            self.close()
            raise OSError(
                f"The cluster cannot take the search ({error}). Install the same neuroevo-gan for "
                "its scheduler and workers."
            ) from error
        self._executor = self._client.get_executor(pure=False)

    @property
    def count(self) -> int:  # type: ignore[override]
        if time.time() > self._counted + _RECOUNT_SECONDS:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.time()
        return max(self._threads, 1)

    def __str__(self) -> str:
        return f"{sum(self._client.nthreads().values())} threads of a Dask cluster so far"

    def launch(self, order: Order, with_data: bool) -> Future[Outcome]:
        if with_data:  # The worker has only just joined.
            time.sleep(0.2)
        return self._executor.submit(run_order, self.key, order)

    def restart(self) -> None:
        """Dask's executor never breaks."""

    def close(self) -> None:
        with suppress(Exception):  # The scheduler may be what has failed.
            self._client.unregister_worker_plugin(self._plugin.name)
        if self._own:
            self._client.close()
