"""How kernels are compiled: inlined helpers, entry points cached on disk, and dispatch by code."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numba import njit

Kernel = Callable[..., Any]

# Kernels allocate nothing, so they need neither reference counts nor checks on division.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
_SOURCE_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()


def kernel(function: Kernel) -> Kernel:
    """Compile a function that only other kernels call."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inline(function: Kernel) -> Kernel:
    """Like `kernel`, for a formula on vectors, which must stay in registers."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def entry(function: Kernel) -> Kernel:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher: Any = njit(nogil=True, cache=True, **_OPTIONS)(function)
    # Numba watches only the entry's own file, and would run stale copies of what it calls.
    dispatcher._cache._cache_file._source_stamp = _SOURCE_DIGEST
    return dispatcher


def switch(formulas: Sequence[Kernel]) -> Kernel:
    """Join one-argument formulas into `f(code, x)`, which applies `formulas[code]`."""
    first = inline(formulas[0])
    if len(formulas) == 1:
        return inline(lambda code, x: first(x))
    others = switch(formulas[1:])
    return inline(lambda code, x: first(x) if code == 0 else others(code - 1, x))
