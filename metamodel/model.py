"""The metamodel: what past searches say about which architectures are good."""

from __future__ import annotations

import html
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from metamodel.mixture import DepthMixture
from metamodel.network import Network
from metamodel.schema import ABSENT, Codes, Depths, Records, Schema, State
from metamodel.sets import ranked_runs
from metamodel.structure import Matrix, check_structure

Seed = int | np.random.Generator | None
Parts = Sequence[DepthMixture]

BETTER_SHARE = 0.2

# For the elite, the better and the worse. Samples should keep the winners' combinations of genes,
# while a ratio of two noisy tables is worse than one of marginals.
_CAUTIONS = (2.0, 30.0, 120.0)


def part_schemas(schema: Schema, paired: bool) -> list[Schema]:
    return [schema] if paired else [schema.lone(role) for role in schema.roles]


def _held(part: Schema, whole: Schema, codes: Codes) -> tuple[np.ndarray, Codes]:
    """Which records have the part's roles, and those records in the part's own columns."""
    own = codes[:, [whole.columns[name] for name in part.states]]
    present = own[:, part.depth_columns] != ABSENT
    if (present.any(1) != present.all(1)).any():
        raise ValueError(
            f"A paired metamodel needs the depths of {' and '.join(part.roles)} in every record. "
            "Give them, or fit with paired=False."
        )
    rows = present.all(1)
    return rows, own[rows]


@dataclass(frozen=True, eq=False, repr=False)
class Metamodel:
    """Three distributions over genomes, each a supermodel with a Bayesian network per depth.

    `elite` is learnt from each run's few best, and is what `sample` draws from. `better` and
    `worse` are learnt from each run's best fifth and from the rest, and `score` is their log ratio.
    Each has one part if `paired`, and otherwise one per role. `notes` is any JSON to keep.
    """

    schema: Schema
    paired: bool
    elite: Parts
    better: Parts
    worse: Parts
    notes: Mapping[str, Any]

    @classmethod
    def fit(
        cls,
        records: Records | Codes,
        schema: Schema,
        scores: Sequence[float | None] | None = None,
        runs: Sequence[Hashable] | None = None,
        *,
        structure: str = "chow-liu",
        paired: bool = True,
        top: int = 5,
        notes: Mapping[str, Any] | None = None,
    ) -> Metamodel:
        """Learn from records with their scores (lower is better) and the runs that they came from.

        Without scores every record counts as good. With `paired=False` a record may hold one
        network alone, and each role is ranked by itself.
        """
        check_structure(structure)
        codes = _codes(records, schema)
        if not len(codes):
            raise ValueError("There are no records to learn from. Give at least one.")
        if scores is not None and len(scores) != len(codes):
            raise ValueError(f"There are {len(codes)} records but {len(scores)} scores.")
        ranked = [] if scores is None else ranked_runs(scores, runs)
        parts = []
        for part in part_schemas(schema, paired):
            rows, own = _held(part, schema, codes)
            if scores is None:
                sets = [own, own, own[:0]]
            else:
                scored = np.isfinite(np.array(scores, float))[rows]
                places = np.cumsum(rows) - 1
                sets = _split(own, [places[run[rows[run]]] for run in ranked], scored, top)
            pairs = zip(sets, _CAUTIONS, strict=True)
            parts.append([DepthMixture.fit(part, s, structure, caution) for s, caution in pairs])
        elite, better, worse = zip(*parts, strict=True)
        return cls(schema, paired, elite, better, worse, dict(notes or {}))

    def _log_probability(self, parts: Parts, codes: Codes) -> Matrix:
        total = np.zeros(len(codes))
        for part in parts:
            rows, own = _held(part.schema, self.schema, codes)
            total[rows] += part.log_probability(own)
        return total

    def log_likelihood(self, records: Records | Codes) -> Matrix:
        """log P(depths) + log P(genes | depths) under `elite`. Compare only at equal depths."""
        return self._log_probability(self.elite, _codes(records, self.schema))

    def score(self, records: Records | Codes) -> Matrix:
        """log P(genome | better) - log P(genome | worse): higher is better, at any depth."""
        codes = _codes(records, self.schema)
        return self._log_probability(self.better, codes) - self._log_probability(self.worse, codes)

    def sample(
        self, count: int, seed: Seed = None, given: Mapping[str, State] | None = None
    ) -> list[dict[str, State]]:
        """Draw records like the elite's. `given` fixes depths or genes, and conditions the rest."""
        rng = np.random.default_rng(seed)
        records: list[dict[str, State]] = [{} for _ in range(count)]
        for part, fixed in self._conditions(given or {}):
            drawn = part.schema.decode(part.sample(count, rng, fixed))
            records = [record | more for record, more in zip(records, drawn, strict=True)]
        return records

    def most_probable(self, given: Mapping[str, State] | None = None) -> dict[str, State]:
        """The elite's mode. It leans to shallow genomes unless the depths are given."""
        record: dict[str, State] = {}
        for part, fixed in self._conditions(given or {}):
            record |= part.schema.decode(part.most_probable(fixed))[0]
        return record

    def _conditions(
        self, given: Mapping[str, State]
    ) -> Iterator[tuple[DepthMixture, dict[int, int]]]:
        states = self.schema.states
        for name, state in given.items():
            if name not in states:
                raise ValueError(f"Unknown variable {name!r}. Choose from {', '.join(states)}.")
            if state not in states[name]:
                raise ValueError(f"{name!r} cannot be {state!r}. Use one of {list(states[name])}.")
        for part in self.elite:
            columns = part.schema.columns
            yield part, {columns[n]: states[n].index(s) for n, s in given.items() if n in columns}

    def _part(self, role: str | None) -> DepthMixture:
        choices: list[str | None] = [None] if self.paired else list(self.schema.roles)
        if role not in choices:
            raise ValueError(f"For this metamodel role must be one of {choices}, not {role!r}.")
        return self.elite[choices.index(role)]

    def depth_probabilities(self, role: str | None = None) -> dict[Depths, float]:
        """The elite's supermodel. Name the role if the metamodel is not paired."""
        part = self._part(role)
        return dict(zip(part.schema.combinations, part.supermodel.tolist(), strict=True))

    def network(self, *depths: int, role: str | None = None) -> Network:
        """The elite's network at those depths, one per role, or at one depth of a lone role."""
        part = self._part(role)
        if depths not in part.schema.combinations:
            known = {name: list(item.depths) for name, item in part.schema.roles.items()}
            raise ValueError(f"There is no network for depths {depths}. The depths are {known}.")
        return part.network(depths)

    def __repr__(self) -> str:
        return f"Metamodel(roles={list(self.schema.roles)}, paired={self.paired})"

    def _repr_html_(self) -> str:
        cells = ((html.escape(str(part)) for part in item) for item in self.most_probable().items())
        rows = "".join("<tr><td>{}<td>{}".format(*pair) for pair in cells)
        return f"<table><caption>A metamodel's most probable genome</caption>{rows}</table>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write versioned JSON, which `metamodel.load` reads."""
        from metamodel.files import save

        save(self, path)


def _codes(records: Records | Codes, schema: Schema) -> Codes:
    return records if isinstance(records, np.ndarray) else schema.encode(records)


def _split(codes: Codes, runs: list[np.ndarray], scored: np.ndarray, top: int) -> list[Codes]:
    """The elite, the better and the worse. A record with no score is always among the worse."""
    elite, better, worse = [], [], []
    for run in runs:
        usable = run[scored[run]]
        cut = min(math.ceil(BETTER_SHARE * len(run)), len(usable))
        elite.append(usable[:top])
        better.append(run[:cut])
        worse.append(run[cut:])
    return [codes[np.concatenate(members)] for members in (elite, better, worse)]
