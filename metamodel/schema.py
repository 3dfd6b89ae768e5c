"""Declared genes, and records of them as a matrix of state numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pandas import DataFrame

State: TypeAlias = str | int | float | bool
Record: TypeAlias = Mapping[str, Any]
Records: TypeAlias = "DataFrame | Iterable[Record]"
Codes: TypeAlias = NDArray[np.int16]  # (records, variables)
Depths: TypeAlias = tuple[int, ...]

ABSENT = -1
MAX_STATES = 256
MAX_VARIABLES = 1024
MAX_COMBINATIONS = 1024


@dataclass(frozen=True)
class Role:
    """A network of variable depth: its own genes, and those that each layer has."""

    depths: Sequence[int]
    layer_genes: Mapping[str, Sequence[State]]
    genes: Mapping[str, Sequence[State]] = field(default_factory=dict)


@dataclass(frozen=True)
class Schema:
    """Every gene with its states, seen or not.

    A record is flat. Its keys are the names in `genes` and, for each role, `ROLE.depth`,
    `ROLE.GENE` and `ROLE.LAYER.GENE`, with layers counted from 0. Other keys are ignored.
    """

    roles: Mapping[str, Role]
    genes: Mapping[str, Sequence[State]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, role in self.roles.items():
            if not role.depths or any(type(d) is not int or d < 0 for d in role.depths):
                raise ValueError(f"The depths of {name!r} must be whole numbers from 0 up.")
        layers = sum(max(role.depths) * len(role.layer_genes) for role in self.roles.values())
        if layers > MAX_VARIABLES or len(self.states) > MAX_VARIABLES:
            raise ValueError(f"A schema is limited to {MAX_VARIABLES} variables. Lower the depths.")
        if math.prod(len(role.depths) for role in self.roles.values()) > MAX_COMBINATIONS:
            raise ValueError(f"A schema is limited to {MAX_COMBINATIONS} combinations of depths.")
        for name, states in self.states.items():
            if not 1 <= len(set(states)) == len(states) <= MAX_STATES:
                raise ValueError(f"{name!r} needs 1 to {MAX_STATES} different states.")

    @cached_property
    def states(self) -> dict[str, tuple[State, ...]]:
        """Each variable's states, in the order of the columns of `encode`."""
        states: dict[str, Sequence[State]] = dict(self.genes)
        for name, role in self.roles.items():
            states[f"{name}.depth"] = role.depths
            states |= {f"{name}.{gene}": values for gene, values in role.genes.items()}
            for layer in range(max(role.depths)):
                states |= {f"{name}.{layer}.{gene}": v for gene, v in role.layer_genes.items()}
        return {name: tuple(values) for name, values in states.items()}

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.states)}

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.array([len(states) for states in self.states.values()], np.intp)

    @cached_property
    def depth_columns(self) -> list[int]:
        return [self.columns[f"{name}.depth"] for name in self.roles]

    @cached_property
    def combinations(self) -> list[Depths]:
        """Every combination of depths, one per role."""
        return list(itertools.product(*(role.depths for role in self.roles.values())))

    def combination_of(self, codes: Codes) -> NDArray[np.intp]:
        """Each record's place in `combinations`."""
        places = np.zeros(len(codes), np.intp)
        for column in self.depth_columns:
            places = places * self.sizes[column] + codes[:, column]
        return places

    def variables(self, depths: Depths) -> list[str]:
        """The variables of a genome with those depths, the depths themselves aside."""
        names = list(self.genes)
        for (name, role), depth in zip(self.roles.items(), depths, strict=True):
            names += [f"{name}.{gene}" for gene in role.genes]
            names += [f"{name}.{i}.{gene}" for i in range(depth) for gene in role.layer_genes]
        return names

    def layer_columns(self, role: str, gene: str) -> list[int]:
        """The columns of one layer gene, first layer first."""
        return [self.columns[f"{role}.{i}.{gene}"] for i in range(max(self.roles[role].depths))]

    def lone(self, role: str) -> Schema:
        """The schema of one role's networks alone. Shared genes stay with the first role."""
        return Schema(
            {role: self.roles[role]}, self.genes if role == next(iter(self.roles)) else {}
        )

    def encode(self, records: Records) -> Codes:
        """State numbers, with ABSENT for layers beyond the depth and for roles left out."""
        columns = read_columns(records, self.states)
        codes = np.empty((len(next(iter(columns.values()))), len(columns)), np.int16, order="F")
        for column, (name, states) in enumerate(self.states.items()):
            numbers = {state: number for number, state in enumerate(states)} | {None: ABSENT}
            try:
                codes[:, column] = list(map(numbers.__getitem__, columns[name]))
            except KeyError as error:
                raise ValueError(
                    f"{name!r} has the undeclared state {error.args[0]!r}. "
                    f"Use one of {list(states)}, or declare it in the schema."
                ) from None
        self._blank_unused(codes)
        return codes

    def _blank_unused(self, codes: Codes) -> None:
        """Clear what each record's depths leave out, and insist on the rest."""
        needed = np.zeros(codes.shape, bool, order="F")
        needed[:, : len(self.genes)] = True
        for index, (name, role) in enumerate(self.roles.items()):
            column = self.depth_columns[index]
            present = codes[:, column] != ABSENT
            depth = np.where(present, np.array(role.depths)[codes[:, column]], 0)
            needed[:, column : column + 1 + len(role.genes)] = present[:, None]
            if index == 0:
                needed[:, : len(self.genes)] = present[:, None]
            for gene in role.layer_genes:
                layers = self.layer_columns(name, gene)
                needed[:, layers] = np.arange(len(layers)) < depth[:, None]
        empty = ~needed.any(1)
        if empty.any():
            keys = " or ".join(f"'{name}.depth'" for name in self.roles)
            raise ValueError(f"Record {empty.argmax()} has no depth. Give it {keys}.")
        lacking = np.argwhere(needed & (codes == ABSENT))
        if len(lacking):
            row, column = lacking[0]
            raise ValueError(f"Record {row} lacks {list(self.states)[column]!r}. Give it a state.")
        codes[~needed] = ABSENT

    def decode(self, codes: Codes) -> list[dict[str, State]]:
        items = self.states.items()
        return [
            {name: states[k] for (name, states), k in zip(items, row, strict=True) if k != ABSENT}
            for row in codes.tolist()
        ]


def read_columns(records: Records, names: Iterable[str]) -> dict[str, list[Any]]:
    """The named columns of a DataFrame or of plain records, with None where a value is missing."""
    if hasattr(records, "columns"):
        frame: Any = records
        present = frame.reindex(columns=list(names))
        return {
            name: column.to_numpy(dtype=object, na_value=None).tolist()
            for name, column in present.items()
        }
    rows: list[Any] = list(records)
    return {name: [row.get(name) for row in rows] for name in names}
