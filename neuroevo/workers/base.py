"""What any set of workers does: run orders, and retry those whose worker was lost."""

import uuid
from abc import ABC, abstractmethod
from collections import deque
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass, replace
from typing import Any, Self

from autogan import Task
from autogan.engines import DeviceLost
from neuroevo.worker import NotInstalled, Order, Outcome, failure

_ATTEMPTS = 3


@dataclass
class _Ticket:
    order: Order
    losses: int = 0
    with_data: bool = False


class Workers(ABC):
    """One death may take several jobs with it. Each is then run again alone, so that only the one
    that causes it is logged as failed."""

    count: int
    cores = 1  # The most that one job could use.
    lost: tuple[type[Exception], ...] = (BrokenExecutor, MemoryError)

    def __init__(self, task: Task) -> None:
        self.task, self.key = task, uuid.uuid4().hex
        self._waiting: deque[_Ticket] = deque()
        self._running: dict[Future[Outcome], _Ticket] = {}
        self._broken, self._oracle = False, task.oracle.description

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for future in self._running:
            future.cancel()
        self.close()

    def __len__(self) -> int:
        """The orders that are not finished."""
        return len(self._waiting) + len(self._running)

    def __str__(self) -> str:
        return f"{self.count} worker{'s' * (self.count != 1)}"

    @abstractmethod
    def launch(self, order: Order, with_data: bool) -> Future[Outcome]:
        """`with_data` is set once a worker has said that it lacks the task."""

    @abstractmethod
    def restart(self) -> None:
        """Replace a broken executor."""

    @abstractmethod
    def close(self) -> None:
        """Stop at once, leaving nothing of this search behind."""

    def submit(self, order: Order) -> None:
        self._waiting.append(_Ticket(order))
        self._fill()

    def _fill(self) -> None:
        while self._waiting:
            alone = self._waiting[0].losses or any(t.losses for t in self._running.values())
            if self._running and (alone or self._broken):
                return
            if self._broken:
                self.restart()
                self._broken = False
            ticket = self._waiting[0]
            try:
                self._running[self.launch(ticket.order, ticket.with_data)] = ticket
                self._waiting.popleft()
            except BrokenExecutor:
                self._broken = True

    def collect(self, timeout: float) -> list[Outcome]:
        outcomes = []
        for future in wait(self._running, timeout, FIRST_COMPLETED).done:
            ticket = self._running.pop(future)
            try:
                evaluation, checkpoint = future.result()
                # The driver's own copies are shared with other results, which halves a long log.
                shared: Any = {"genome": ticket.order.job.proposal.genome, "oracle": self._oracle}
                outcomes.append((replace(evaluation, **shared), checkpoint))
            except NotInstalled:
                ticket.with_data = True
                self._waiting.appendleft(ticket)
            except CancelledError:
                raise OSError("The executor has gone. Run the same search to go on.") from None
            except self.lost as error:
                self._broken |= isinstance(error, BrokenExecutor)
                ticket.losses += 1
                if ticket.losses < _ATTEMPTS:
                    self._waiting.appendleft(ticket)
                else:
                    cause = "ran out of memory" if isinstance(error, MemoryError) else "died"
                    message = f"its worker {cause} {_ATTEMPTS} times"
                    message += f": {error}" * isinstance(error, DeviceLost)
                    outcomes.append((failure(ticket.order.job, self.task, message), None))
        self._fill()
        return outcomes
