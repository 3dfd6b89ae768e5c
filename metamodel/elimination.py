"""Exact answers under conditions, by variable elimination.

Summing gives the conditions' probability and exact samples; maximising gives the likeliest record.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from metamodel.network import Network, draw
from metamodel.schema import Codes
from metamodel.structure import Matrix


class _Factor(NamedTuple):
    variables: tuple[int, ...]
    logs: Matrix

    def spread_over(self, scope: tuple[int, ...]) -> Matrix:
        """The table with its axes in the order of `scope`, ready to broadcast."""
        ordered = self.logs.transpose(np.argsort([scope.index(v) for v in self.variables]))
        return np.expand_dims(ordered, [i for i, v in enumerate(scope) if v not in self.variables])


class Elimination:
    """`log_value` is log P(given), or with `maximise` that of the likeliest record."""

    def __init__(self, network: Network, given: Mapping[int, int], maximise: bool = False) -> None:
        reduce = np.max if maximise else np.logaddexp.reduce
        factors = [
            _Factor((*network.parents[child], child), np.log(table))
            for child, table in enumerate(network.tables)
        ]
        for variable, state in given.items():
            states = np.arange(network.tables[variable].shape[-1])
            factors.append(_Factor((variable,), np.where(states == state, 0.0, -np.inf)))

        def neighbours(variable: int) -> set[int]:
            return {v for f in factors if variable in f.variables for v in f.variables} - {variable}

        self._steps: list[_Factor] = []
        left = list(range(len(network.tables)))
        while left:
            variable = min(left, key=lambda v: len(neighbours(v)))
            left.remove(variable)
            scope = (*sorted(neighbours(variable)), variable)
            parts = [f.spread_over(scope) for f in factors if variable in f.variables]
            joint = sum(parts[1:], parts[0])
            factors = [f for f in factors if variable not in f.variables]
            factors.append(_Factor(scope[:-1], np.asarray(reduce(joint, axis=-1))))
            self._steps.append(_Factor(scope, joint))
        self.log_value = float(sum(factor.logs for factor in factors))

    def _trace(self, count: int, choose: Callable[[Matrix], np.ndarray]) -> Codes:
        codes = np.empty((count, len(self._steps)), np.int16)
        for (*others, variable), logs in reversed(self._steps):
            rows = logs[tuple(codes[:, other] for other in others)]
            codes[:, variable] = choose(np.broadcast_to(rows, (count, rows.shape[-1])))
        return codes

    def sample(self, count: int, rng: np.random.Generator) -> Codes:
        return self._trace(count, lambda logs: draw(np.exp(logs - logs.max(1, keepdims=True)), rng))

    def best(self) -> Codes:
        return self._trace(1, lambda logs: logs.argmax(1))
