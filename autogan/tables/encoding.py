"""A mixed table's numbers to the values that a GAN sees, and back.

Each column is split into variables. A category is one choice. A number is a quantile-scaled value,
with a choice for whether it is missing and one for which of its frequent values it has, if any.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autogan.architecture import Span
from autogan.batches import Labels
from autogan.encoding import Encoder, Rows
from autogan.noise import draw_noise
from autogan.simd.vector import Floats

QUANTILES = np.linspace(0, 1, 65)
_MOST_TILT = 30.0  # Calibration may scale a level's odds this far. More would hide a collapse.
_FITTING_ROUNDS = 8

Numbers = tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    """A discrete variable, whose levels have those `shares`.

    It is the label if it has no shares, `table[parent's level]` if it has a parent, and otherwise a
    span of G's output. Calibration multiplies the odds by `tilt`.
    """

    shares: Numbers
    parent: int | None = None
    table: tuple[int, ...] = ()
    tilt: Numbers = ()

    @property
    def is_generated(self) -> bool:
        return self.parent is None and len(self.shares) > 1


@dataclass(frozen=True, slots=True)
class Value:
    """A continuous variable. It is scaled by knots from `first_knots` on, one set for each level of
    any `group`. Calibration maps G's quantiles, `made`, onto the `real` ones."""

    first_knots: int
    group: int | None
    real: Numbers
    made: Numbers = ()


@dataclass(frozen=True, slots=True)
class Recipe:
    """How one column is put together. Variables and columns are given by position.

    Where the `choice` is k, the column is `levels[k]`, with None for missing. A choice past the
    levels, or none, stands for the `value`, or for a point on `curve` at the column `follows`.
    """

    choice: int | None = None
    levels: tuple[float | None, ...] = ()
    missing: int | None = None
    value: int | None = None
    follows: int | None = None
    curve: tuple[Numbers, Numbers] = ((), ())
    snaps_to: Numbers = ()
    decimals: int | None = None

    def level_numbers(self, column: Rows) -> Labels:
        """Each value's place among the levels, or else the first place after them."""
        levels = np.array([*self.levels, np.nan], float)  # Sorted, since a missing one comes last.
        places = levels.searchsorted(column)
        found = (levels[places] == column) | np.isnan(column)
        return np.where(found, places, len(self.levels))

    def along_curve(self, parent: Rows) -> Rows:
        x, y = map(np.array, self.curve)
        if self.snaps_to:
            return y[(x.searchsorted(parent, "right") - 1).clip(0)]
        return np.interp(parent, x, y)

    def tidy(self, column: Rows) -> Rows:
        if self.snaps_to:
            known = np.array(self.snaps_to)
            return known[((known[1:] + known[:-1]) / 2).searchsorted(column)]
        return column if self.decimals is None else column.round(self.decimals) + 0.0


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """G's output is the values, and then each generated choice's logits. A parent comes before the
    choices that it determines."""

    recipes: tuple[Recipe, ...]
    choices: tuple[Choice, ...]
    values: tuple[Value, ...]
    knots: Rows

    @property
    def columns(self) -> int:
        return len(self.recipes)

    @property
    def spans(self) -> tuple[Span, ...]:
        sizes = (len(choice.shares) for choice in self.choices if choice.is_generated)
        return (Span("linear", max(len(self.values), 1)), *(Span("categorical", n) for n in sizes))

    def _places(self) -> dict[int, slice]:
        """Where each generated choice lies in G's output."""
        ends = np.cumsum([span.size for span in self.spans]).tolist()
        generated = (index for index, choice in enumerate(self.choices) if choice.is_generated)
        return dict(zip(generated, map(slice, ends, ends[1:]), strict=True))

    def _scale(self, value: Value, groups: list[Labels]) -> Iterator[tuple[Any, Encoder]]:
        """The rows of each of a value's groups, with their scale."""
        levels = [None] if value.group is None else np.unique(groups[value.group]).tolist()
        for level in levels:
            rows = slice(None) if value.group is None else groups[value.group] == level
            knots = self.knots[value.first_knots + (level or 0)][None]
            yield rows, Encoder("quantile", knots, np.zeros(1, bool))

    def _resolve(
        self, generated: dict[int, Labels], labels: Labels | None, count: int
    ) -> list[Labels]:
        levels: list[Labels] = []
        for index, choice in enumerate(self.choices):
            if choice.parent is not None:
                levels.append(np.array(choice.table)[levels[choice.parent]])
            elif not choice.shares and labels is not None:
                levels.append(labels)
            else:
                levels.append(generated.get(index, np.zeros(count, np.intp)))
        return levels

    def encode(self, rows: Rows, rng: np.random.Generator, labels: Labels | None = None) -> Floats:
        """Where a value is not used, it is noise, so that G has nothing to learn there."""
        encoded = np.zeros((sum(span.size for span in self.spans), len(rows)), np.float32)
        columns, own = np.ascontiguousarray(rows.T), {}
        for recipe, column in zip(self.recipes, columns, strict=True):
            if recipe.choice is not None:
                last = len(self.choices[recipe.choice].shares) - 1
                own[recipe.choice] = np.minimum(recipe.level_numbers(column), last)
            if recipe.missing is not None:
                own[recipe.missing] = np.isnan(column).astype(np.intp)
        for index, place in self._places().items():
            encoded[place][own[index], np.arange(len(rows))] = 1
        groups = self._resolve(own, labels, len(rows))
        for recipe, column in zip(self.recipes, columns, strict=True):
            if recipe.value is not None:
                out = encoded[recipe.value]
                unused = np.isnan(column) | np.isin(column, np.array(recipe.levels, float))
                for some, scale in self._scale(self.values[recipe.value], groups):
                    out[some] = scale.encode(np.nan_to_num(column[some])[:, None], rng)[:, 0]
                if unused.any() and not unused.all():
                    out[unused] = rng.choice(out[~unused], unused.sum())
        return encoded.T

    def calibrated(self, encoded: Floats) -> TableEncoder:
        """For the generator that made these rows, so that its margins become the real ones."""
        choices, by_feature = list(self.choices), np.ascontiguousarray(encoded.T)
        for index, place in self._places().items():
            odds, shares = _odds(by_feature[place]), np.array(choices[index].shares, np.float32)
            tilt = np.ones_like(shares)
            for _ in range(_FITTING_ROUNDS):
                made = tilt * (odds @ (1 / (tilt @ odds))) / odds.shape[1]
                tilt = (tilt * shares / (made + 1e-12)).clip(1 / _MOST_TILT, _MOST_TILT)
            choices[index] = replace(choices[index], tilt=tuple(tilt.tolist()))
        ordered = np.sort(by_feature[: len(self.values)])
        made = ordered[:, (QUANTILES * (len(encoded) - 1)).round().astype(np.intp)].tolist()
        values = (replace(v, made=tuple(q)) for v, q in zip(self.values, made, strict=True))
        return replace(self, choices=tuple(choices), values=tuple(values))

    def _draw(self, by_feature: Floats, seed: int, skip: int) -> dict[int, Labels]:
        """Each generated choice's levels, from its calibrated odds."""
        places, drawn = self._places(), {}
        noise = draw_noise("uniform", len(places) or 1, by_feature.shape[1], seed + 1, skip)
        for (index, place), draw in zip(places.items(), (noise.T + 1) / 2, strict=False):
            tilt = np.array(self.choices[index].tilt or [1], np.float32)
            bounds = (_odds(by_feature[place]) * tilt[:, None]).cumsum(0)
            drawn[index] = (bounds[:-1] < draw * bounds[-1]).sum(0)
        return drawn

    def decode(
        self, encoded: Floats, labels: Labels | None = None, seed: int = 0, skip: int = 0
    ) -> Rows:
        """`seed` and `skip` place the rows in the random stream from which choices are made."""
        by_feature, count = np.ascontiguousarray(encoded.T), len(encoded)
        levels = self._resolve(self._draw(by_feature, seed, skip), labels, count)
        columns = np.zeros((self.columns, count))
        pairs = zip(self.recipes, columns, strict=True)
        for recipe, column in sorted(pairs, key=lambda pair: pair[0].follows is not None):
            if recipe.follows is not None:
                column[:] = recipe.tidy(recipe.along_curve(columns[recipe.follows]))
            if recipe.value is not None:
                value, z = self.values[recipe.value], by_feature[recipe.value]
                if value.made and value.real:
                    z = np.interp(z, value.made, value.real).astype(np.float32)
                for some, scale in self._scale(value, levels):
                    column[some] = scale.decode(z[some][:, None])[:, 0]
                column[:] = recipe.tidy(column)
            if recipe.choice is not None:
                chosen = levels[recipe.choice]
                listed = np.array([*recipe.levels, 0], float)[chosen]
                np.copyto(column, listed, where=chosen < len(recipe.levels))
            if recipe.missing is not None:
                column[levels[recipe.missing] == 1] = np.nan
        return np.ascontiguousarray(columns.T)


def _odds(logits: Floats) -> Floats:
    return np.exp(logits - logits.max(0))
