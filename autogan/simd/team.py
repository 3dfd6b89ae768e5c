"""Threads that run one kernel in step, each on its own share of every loop.

No sum is ever split between two members, so the result is the same for a team of any size.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from autogan.simd.jit import inline, kernel

_APART = 16  # Counters in different cache lines.
_SPINS = 20_000  # Before a waiting member offers its core to other threads.
_GONE = 2**62


class Team(NamedTuple):
    """One member's view. `meetings` counts those that each member has reached."""

    meetings: NDArray[np.int64]
    member: int
    size: int


ALONE = Team(np.zeros(0, np.int64), 0, 1)


def run_together(work: Callable[[Team], None], size: int) -> None:
    """The caller is the first member."""
    if size == 1:
        return work(ALONE)
    meetings = np.zeros(size * _APART, np.int64)
    with ThreadPoolExecutor(size - 1) as pool:
        try:
            for member in range(1, size):
                pool.submit(work, Team(meetings, member, size))
            work(Team(meetings, 0, size))
        finally:
            meetings.fill(_GONE)  # After an interruption, nobody waits for those who never began.


def _counter(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(data, [args[1]])


@intrinsic
def _arrive(typing: Any, counters: Any, index: Any) -> Any:
    """Add one, publishing this thread's earlier writes, and return the count before."""
    return types.int64(counters, types.intp), lambda context, builder, *call: builder.atomic_rmw(
        "add", _counter(context, builder, *call), ir.IntType(64)(1), "release"
    )


@intrinsic
def _arrivals(typing: Any, counters: Any, index: Any) -> Any:
    return types.int64(counters, types.intp), lambda context, builder, *call: builder.load_atomic(
        _counter(context, builder, *call), "acquire", 8
    )


@intrinsic
def _give_way(typing: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        if os.name == "posix":
            kind = ir.FunctionType(ir.IntType(32), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.void(), emit


@kernel
def _wait(team: Team) -> None:
    before, spins = _arrive(team.meetings, team.member * _APART), 0
    for other in range(team.size):
        while _arrivals(team.meetings, other * _APART) <= min(before, _GONE - 1):
            spins += 1
            if spins > _SPINS:
                _give_way()


@inline
def meet(team: Team) -> None:
    """Wait until every member has come this far."""
    if team.size > 1:
        _wait(team)


@inline
def own(team: Team, count: int) -> range:
    """This member's share of `range(count)`."""
    if team.size == 1:
        return range(count)
    return range(count * team.member // team.size, count * (team.member + 1) // team.size)


@inline
def groups(items: range, size: int) -> range:
    """The numbers of the groups, each of `size` items, that a range touches."""
    return range(items.start // size, -(-items.stop // size))


@inline
def within(items: range, group: int, size: int) -> range:
    """The places in that group which the range covers."""
    return range(max(items.start - group * size, 0), min(items.stop - group * size, size))
