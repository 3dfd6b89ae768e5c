"""Finding a table's spikes, rounding and relations, and with them its encoder."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from autogan.batches import Labels
from autogan.encoding import KNOTS, Encoder, Rows, commonest
from autogan.tables import relations
from autogan.tables.encoding import QUANTILES, Choice, Recipe, TableEncoder, Value

_FEW, _SOME = 8, 64  # Levels: up to the first a number is a choice, and up to the second it may be.
_SPIKE_SHARE, _MOST_SPIKES = 0.1, 4
_EXPLAINED = 0.75
_MOST_RELATED = 200  # Columns. Every pair is tried.
_FITTED_ROWS = 50_000
_MOST_DECIMALS = 8


def _decimals(values: Rows) -> int | None:
    """The fewest that give every value, in single precision if that is how they are stored."""
    if len(values) > 2000 and _decimals(values[:: len(values) // 1000]) is None:
        return None
    single = np.abs(values).max() < 1e30 and (values.astype(np.float32) == values).all()
    dtype = np.float32 if single else np.float64
    options = range(_MOST_DECIMALS - 2 * single)
    return next((n for n in options if (values.round(n).astype(dtype) == values).all()), None)


class _Fitter:
    """Holds each column's recipe and each choice's levels in the training rows, as they develop."""

    def __init__(self, rows: Rows, labels: Labels | None, categorical: tuple[bool, ...]) -> None:
        self.columns = np.ascontiguousarray(rows.T)
        self.recipes: list[Recipe] = []
        self.codes: list[Labels] = [] if labels is None else [labels]
        self.given = len(self.codes)
        distinct = [np.unique(column, return_counts=True) for column in self.columns]
        self.related = range(len(distinct) if len(distinct) <= _MOST_RELATED else 0)
        # A number that repeats itself enough may be a category in disguise.
        levelled = {
            index: levels.searchsorted(self.columns[index])
            for index, (levels, _) in enumerate(distinct)
            if categorical[index] or len(levels) <= min(_SOME, max(len(rows) // 10, 2))
        }
        chosen = {i for i in levelled if categorical[i] or len(distinct[i][0]) <= _FEW}
        candidates = [index for index in levelled if index in self.related]
        for child, parent in permutations(candidates, 2):
            settled = {parent, child} <= chosen
            if not settled and relations.lookup(levelled[parent], levelled[child]) is not None:
                chosen |= {parent, child}
        for index, (levels, counts) in enumerate(distinct):
            if index in chosen:
                listed = tuple(None if np.isnan(level) else level for level in levels.tolist())
                self.recipes.append(Recipe(self._add(levelled[index]), listed))
            else:
                self.recipes.append(self._number(self.columns[index], levels, counts))

    def _add(self, codes: Labels) -> int:
        self.codes.append(codes)
        return len(self.codes) - 1

    def _number(self, column: Rows, levels: Rows, counts: Labels) -> Recipe:
        absent = np.isnan(column)
        levels, counts = levels[~np.isnan(levels)], counts[~np.isnan(levels)]
        frequent = counts >= max(_SPIKE_SHARE * counts.sum(), 5)
        most = min(_MOST_SPIKES, len(levels) - 1)
        spikes = np.sort(commonest(levels[frequent], counts[frequent], most))
        rest = levels[~np.isin(levels, spikes)]
        recipe = Recipe(
            levels=tuple(spikes.tolist()),
            missing=self._add(absent.astype(np.intp)) if absent.any() else None,
            value=0,
            snaps_to=tuple(rest.tolist()) if len(rest) <= min(_SOME, counts.sum() // 10) else (),
            decimals=_decimals(levels),
        )
        if len(spikes):
            return replace(recipe, choice=self._add(recipe.level_numbers(column)))
        return recipe

    def follow_curves(self) -> None:
        """Replace columns that are a function of a number, such as its band or another unit."""
        whole = [index for index in self.related if not np.isnan(self.columns[index]).any()]
        parents: set[int] = set()
        for child in reversed(whole):
            own = self.recipes[child]
            for parent in whole if child not in parents else ():
                if parent != child and self.recipes[parent].value is not None:
                    pair = self.columns[parent], self.columns[child]
                    if points := relations.curve(*pair, monotone=own.value is not None):
                        x, y = (tuple(axis.tolist()) for axis in points)
                        steps = () if own.value is not None else tuple(sorted(set(y)))
                        self.recipes[child] = Recipe(
                            follows=parent, curve=(x, y), snaps_to=steps, decimals=own.decimals
                        )
                        parents.add(parent)
                        break

    def choices(self) -> list[Choice]:
        """Finer choices go first, so that each is looked up from one that is already known."""
        used = {index for r in self.recipes for index in (r.choice, r.missing) if index is not None}
        order = [*range(self.given), *sorted(used, key=lambda i: (-self.codes[i].max(), i))]
        self.codes, place = [self.codes[i] for i in order], {i: n for n, i in enumerate(order)}
        self.recipes = [
            replace(r, choice=place.get(r.choice), missing=place.get(r.missing))
            for r in self.recipes
        ]
        choices = [Choice(())] * self.given
        for codes in self.codes[self.given :]:
            choice = Choice(tuple((np.bincount(codes) / len(codes)).tolist()))
            for parent in range(len(choices) if self.related else 0):
                if (table := relations.lookup(self.codes[parent], codes)) is not None:
                    choice = replace(choice, parent=parent, table=tuple(table.tolist()))
                    break
            choices.append(choice)
        return choices

    def values(self) -> tuple[list[Value], Rows]:
        """A number that a category all but explains is scaled within that category."""
        values, knots = list[Value](), [np.empty((0, KNOTS))]
        groupings = [
            i for i, codes in enumerate(self.codes) if self.related and codes.max() < _SOME
        ]
        for index, (recipe, column) in enumerate(zip(self.recipes, self.columns, strict=True)):
            if recipe.value is None:
                continue
            used = np.flatnonzero(~np.isnan(column) & ~np.isin(column, np.array(recipe.levels)))
            some = used[:: -(-len(used) // _FITTED_ROWS)]
            ranks = np.sort(column[some]).searchsorted(column[some]).astype(float)
            shares = {i: relations.explained_share(self.codes[i][some], ranks) for i in groupings}
            explaining = [i for i, share in shares.items() if share > _EXPLAINED]
            group = max(explaining, key=shares.__getitem__, default=None)
            members = [used]
            if group is not None:
                levels = self.codes[group][used]
                members = [used[levels == level] for level in range(self.codes[group].max() + 1)]
            values.append(Value(sum(map(len, knots)), group, ()))
            knots += [
                Encoder.fit(column[own if len(own) else used, None], "quantile").knots
                for own in members
            ]
            self.recipes[index] = replace(recipe, value=len(values) - 1)
        return values, np.vstack(knots)


def fit_table(
    rows: Rows, labels: Labels | None, categorical: tuple[bool, ...], calibrate: bool = True
) -> TableEncoder:
    fitter = _Fitter(rows, labels, categorical)
    fitter.follow_curves()
    choices, (values, knots) = fitter.choices(), fitter.values()
    encoder = TableEncoder(tuple(fitter.recipes), tuple(choices), tuple(values), knots)
    if not calibrate:
        return encoder
    some = slice(_FITTED_ROWS)
    encoded = encoder.encode(
        rows[some], np.random.default_rng(0), None if labels is None else labels[some]
    )
    quantiles = np.quantile(encoded[:, : len(values)], QUANTILES, axis=0).T.tolist()
    real = (replace(value, real=tuple(own)) for value, own in zip(values, quantiles, strict=True))
    return replace(encoder, values=tuple(real))
