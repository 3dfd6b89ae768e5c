"""A process for each GPU, which runs many jobs at once on threads."""

import itertools
import queue
import threading
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any

from autogan import Task
from autogan.engines import STREAMS
from neuroevo.worker import Order, Outcome, install, run_order
from neuroevo.workers.base import Workers
from neuroevo.workers.local import start_processes

_EXCHANGE_SECONDS = 0.02

_under_way: dict[Future[Outcome], int] = {}  # In a card's process.


@cache
def _threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count)


def _exchange(key: str, threads: int, orders: dict[int, Order], sent: set[int]) -> dict[int, Any]:
    """Start these orders, and hand back the outcomes or errors of any that have ended."""
    for number, order in orders.items():
        _under_way[_threads(threads).submit(run_order, key, order)] = number
    if sent != set(_under_way.values()):
        raise RuntimeError("The process has been replaced.")
    done = wait(_under_way, _EXCHANGE_SECONDS, FIRST_COMPLETED).done
    return {_under_way.pop(future): future.exception() or future.result() for future in done}


class _Card:
    def __init__(self, key: str, task: Task, device: str, threads: int) -> None:
        self._process = start_processes(1, CUDA_DEVICE_MAX_CONNECTIONS=str(STREAMS))
        self._process.submit(install, key, task, device)
        self._arrivals: queue.SimpleQueue[tuple[int, Order] | None] = queue.SimpleQueue()
        self._numbers = itertools.count()
        self.futures: dict[int, Future[Outcome]] = {}
        threading.Thread(target=self._relay, args=(key, threads), daemon=True).start()

    def submit(self, order: Order) -> Future[Outcome]:
        number = next(self._numbers)
        future = self.futures[number] = Future()
        future.set_running_or_notify_cancel()
        self._arrivals.put((number, order))
        return future

    def _relay(self, key: str, threads: int) -> None:
        sent: set[int] = set()
        while True:
            orders: dict[int, Order] = {}
            while not (sent or orders) or not self._arrivals.empty():
                if (arrival := self._arrivals.get()) is None:
                    return
                orders[arrival[0]] = arrival[1]
            sent |= orders.keys()
            try:
                ended = self._process.submit(_exchange, key, threads, orders, sent).result()
            except Exception as error:
                ended = dict.fromkeys(sent, BrokenExecutor(error))
            for number, result in ended.items():
                sent.remove(number)
                future = self.futures.pop(number)
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)

    def close(self) -> None:
        self._arrivals.put(None)
        self._process.shutdown(kill_workers=True)


class Cards(Workers):
    def __init__(self, task: Task, devices: list[str], most: int) -> None:
        super().__init__(task)
        self._devices, self._threads = devices, min(-(-most // len(devices)), STREAMS)
        self.count, self._cards = self._threads * len(devices), list[_Card]()
        self.restart()

    def __str__(self) -> str:
        return f"{', '.join(self._devices)} with up to {self._threads} GANs at once"

    def launch(self, order: Order, with_data: bool) -> Future[Outcome]:
        return min(self._cards, key=lambda card: len(card.futures)).submit(order)

    def restart(self) -> None:
        self.close()
        self._cards = [_Card(self.key, self.task, name, self._threads) for name in self._devices]

    def close(self) -> None:
        for card in self._cards:
            card.close()
