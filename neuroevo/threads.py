"""One BLAS thread while any search runs in this process."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_lock, _limits, _holders = threading.Lock(), ExitStack(), list[object]()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Results then do not depend on the cores, and idle threads do not spin on the workers'.

    Searches on several threads may end in any order, so the last one restores the caller's setting.
    """
    with _lock:
        if not _holders:
            _limits.enter_context(threadpool_limits(1, "blas"))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _limits.close()
