"""A discrete Bayesian network as arrays, scored and sampled in batches."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from metamodel.schema import Codes, State
from metamodel.structure import Matrix

if TYPE_CHECKING:
    from pandas import DataFrame
    from pgmpy.models import DiscreteBayesianNetwork


def family_counts(codes: Codes, family: Sequence[int], shape: Sequence[int]) -> Matrix:
    """Counts of the joint states of some columns, over the rows that have them all."""
    cells, present = np.zeros(len(codes), np.intp), np.ones(len(codes), bool)
    for column, size in zip(family, shape, strict=True):
        cells = cells * size + codes[:, column]
        present &= codes[:, column] >= 0
    return np.bincount(cells[present], minlength=math.prod(shape)).reshape(shape).astype(float)


def posterior(counts: Matrix, imaginary: Matrix | float) -> Matrix:
    """The Dirichlet posterior mean along the last axis."""
    total = counts + imaginary
    table: Matrix = total / total.sum(-1, keepdims=True)
    return table


def draw(probabilities: Matrix, rng: np.random.Generator) -> NDArray[np.intp]:
    """One state for each row of probabilities."""
    bounds = probabilities.cumsum(1)
    chosen: NDArray[np.intp] = (rng.random((len(bounds), 1)) * bounds[:, -1:] >= bounds).sum(1)
    return chosen


@dataclass(frozen=True, eq=False)
class Network:
    """`tables[i]` has an axis for each of `parents[i]`, and last one for variable i itself."""

    states: Mapping[str, tuple[State, ...]]
    parents: Sequence[tuple[int, ...]]
    tables: Sequence[Matrix]

    @classmethod
    def fit(
        cls,
        frame: DataFrame,
        edges: Iterable[Sequence[str]],
        states: Mapping[str, Sequence[State]],
        imaginary_sample_size: float = 1.0,
    ) -> Network:
        """Tables for given (parent, child) edges under the BDeu prior, as bnlearn's `bn.fit`."""
        names, pairs = list(states), list(edges)
        parents = [tuple(names.index(a) for a, b in pairs if b == name) for name in names]
        declared = {name: tuple(values) for name, values in states.items()}
        codes = _encode(frame, declared)
        tables = []
        for child, above in enumerate(parents):
            family = (*above, child)
            counts = family_counts(codes, family, [len(states[names[i]]) for i in family])
            tables.append(posterior(counts, imaginary_sample_size / counts.size))
        return cls(declared, parents, tables)

    @property
    def edges(self) -> list[tuple[str, str]]:
        names = list(self.states)
        return [(names[a], names[b]) for b, above in enumerate(self.parents) for a in above]

    @cached_property
    def _lookup(self) -> tuple[Matrix, Matrix, Matrix]:
        """All log tables in one array, which `codes @ strides + starts` indexes."""
        strides = np.zeros((len(self.tables), len(self.tables)))
        for child, table in enumerate(self.tables):
            for axis, variable in enumerate((*self.parents[child], child)):
                strides[variable, child] = math.prod(table.shape[axis + 1 :])
        starts = np.cumsum([0.0, *(table.size for table in self.tables)])[:-1]
        return np.log(np.concatenate([[], *(t.ravel() for t in self.tables)])), strides, starts

    def score_codes(self, codes: Codes) -> Matrix:
        logs, strides, starts = self._lookup
        total: Matrix = logs[(codes @ strides + starts).astype(np.intp)].sum(1)
        return total

    def log_likelihood(self, frame: DataFrame) -> Matrix:
        """The natural logarithm of each row's probability."""
        return self.score_codes(_encode(frame, self.states))

    def sample_codes(self, count: int, rng: np.random.Generator) -> Codes:
        """Probabilistic logic sampling: each variable from its table, parents first."""
        codes = np.empty((count, len(self.tables)), np.int16)
        for child in TopologicalSorter(dict(enumerate(self.parents))).static_order():
            rows = self.tables[child][tuple(codes[:, parent] for parent in self.parents[child])]
            codes[:, child] = draw(np.broadcast_to(rows, (count, rows.shape[-1])), rng)
        return codes

    def to_pgmpy(self) -> DiscreteBayesianNetwork:
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

        names = list(self.states)
        model = DiscreteBayesianNetwork()
        model.add_nodes_from(names)
        model.add_edges_from(self.edges)
        for name, above, table in zip(names, self.parents, self.tables, strict=True):
            evidence = [names[parent] for parent in above]
            *evidence_sizes, size = table.shape
            state_names = {member: list(self.states[member]) for member in (name, *evidence)}
            values = table.reshape(-1, size).T
            model.add_cpds(TabularCPD(name, size, values, evidence, evidence_sizes, state_names))
        return model

    def to_bif(self) -> str:
        """The network in the Bayesian Interchange Format, written by pgmpy."""
        from pgmpy.readwrite import BIFWriter

        return str(BIFWriter(self.to_pgmpy()))

    def to_dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        quoted = {name: json.dumps(name, ensure_ascii=False) for name in self.states}
        lines = [*quoted.values(), *(f"{quoted[a]} -> {quoted[b]}" for a, b in self.edges)]
        return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _encode(frame: DataFrame, states: Mapping[str, Sequence[Any]]) -> Codes:
    codes = np.empty((len(frame), len(states)), np.int16, order="F")
    for column, (name, declared) in enumerate(states.items()):
        if name not in frame:
            raise ValueError(f"The DataFrame lacks the column {name!r}. Add it.")
        found, values = frame[name].factorize(use_na_sentinel=False)
        try:
            codes[:, column] = np.array([declared.index(v) for v in values.tolist()], int)[found]
        except ValueError:
            raise ValueError(f"Column {name!r} has values outside {list(declared)}.") from None
    return codes
