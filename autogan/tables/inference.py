"""What kind each column of a DataFrame is."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas
from numpy.typing import NDArray
from pandas import Series
from pandas.api import types as dtypes

from autogan.tables.columns import Column, ticks
from autogan.tables.identifiers import MAX_CATEGORIES, kind_of_text, number_identifies

OVERRIDES = ("continuous", "integer", "categorical", "boolean", "date", "identifier", "text")

_EXACT = 2**53


def plain(values: Series[Any]) -> Series[Any]:
    """Python objects as the dtype that they stand for, and anything else as text."""
    if isinstance(values.dtype, pandas.SparseDtype):
        return values.astype(values.dtype.subtype)
    if isinstance(values.dtype, pandas.CategoricalDtype):
        held = dtypes.infer_dtype(values.cat.categories)
        simple = held in ("string", "integer", "floating", "boolean", "empty")
        return values if simple else values.cat.rename_categories(str)
    if values.dtype.kind in "mM" and isinstance(values.dtype, pandas.ArrowDtype):
        convert = pandas.to_datetime if values.dtype.kind == "M" else pandas.to_timedelta
        return convert(values.astype(object))
    if values.dtype.kind in "biufmM" or (held := dtypes.infer_dtype(values)) in ("string", "empty"):
        return values
    if held in ("date", "datetime"):
        return pandas.to_datetime(values)
    numeric = {"integer": "Int64", "boolean": "boolean"}
    numeric |= dict.fromkeys(("floating", "decimal", "mixed-integer-float"), "float64")
    return values.astype(numeric[held]) if held in numeric else values.map(str, "ignore")  # type: ignore[call-overload]


def infer_kind(name: object, values: Series[Any], identifiers: bool = True) -> str:
    """Without `identifiers`, every column is one to model."""
    present = values.dropna()
    distinct = present.nunique()
    if values.dtype.kind in "mM":
        return "date"
    if distinct == 0 or (distinct == 1 and len(present) == len(values)):
        return "constant"
    if values.dtype.kind == "b":
        return "boolean"
    if values.dtype.kind in "iuf":
        numbers = present.to_numpy(np.float64)
        if not (numbers == numbers.round()).all() or np.isinf(numbers).any():
            return "continuous"
        if identifiers and number_identifies(name, present, distinct):
            return "identifier"
        inexact = values.dtype.kind != "f" and np.abs(numbers).max() > _EXACT
        return "categorical" if inexact and distinct <= MAX_CATEGORIES else "integer"
    return kind_of_text(name, present) if identifiers else "categorical"


def _date_step(values: Series[Any]) -> int:
    """The largest of a day, an hour and so on that divides every value."""
    counts = ticks(values.dropna())
    second = int(np.timedelta64(1, "s") / np.timedelta64(1, values.dt.unit))
    steps = [86400 * second, 3600 * second, 60 * second, second, second // 1000, second // 10**6]
    return next(
        (step for step in steps if step and not (counts % step).any()), max(second // 10**6, 1)
    )


def describe_column(name: str | int, values: Series[Any], kind: Any = None) -> Column:
    """`values` are `plain`. A `kind` overrides the inferred one."""
    kind, dtype = kind or infer_kind(name, values), str(values.dtype)
    if kind == "identifier" and values.dtype.kind in "iuf":
        beyond = 10 ** math.ceil(math.log10(max(float(values.max()), 0) + 1))
        wide = "Int64" if dtype[0] in "IU" else "float64" if values.dtype.kind == "f" else "int64"
        return Column(name, kind, wide, step=beyond if beyond < _EXACT else 1)
    if kind in ("identifier", "text"):
        return Column(
            name, kind, dtype if values.dtype.kind in "OU" and dtype != "category" else "str"
        )
    if kind in ("categorical", "boolean", "constant") and values.dtype.kind not in "mM":
        is_category = isinstance(values.dtype, pandas.CategoricalDtype)
        categories = (
            values.cat.categories if is_category else pandas.Index(values.dropna().unique())
        )
        if len(categories) > MAX_CATEGORIES:
            raise ValueError(
                f"Column {name!r} has {len(categories):,} categories, and the limit is "
                f"{MAX_CATEGORIES:,}. Group them, or leave the column out."
            )
        listed = tuple((categories if is_category else categories.sort_values()).tolist())
        return Column(name, kind, dtype, listed, is_category and bool(values.cat.ordered))
    if values.dtype.kind not in ("mM" if kind == "date" else "iuf"):
        raise ValueError(
            f"Column {name!r} holds {dtype}, so it cannot be {kind}. Convert it first."
        )
    return Column(name, kind, dtype, step=_date_step(values) if kind == "date" else 1)


def check_kind(name: object, kind: object) -> None:
    """A date's may be a layout, such as %d/%m/%Y."""
    if kind not in OVERRIDES and "%" not in str(kind):
        raise ValueError(f"Unknown type {kind!r} for {name!r}. Choose from {', '.join(OVERRIDES)}.")


def column_name(name: Any, names: Collection[str | int]) -> str | int:
    """The column that a user means, who on a command line can give only text."""
    for known in (*(n for n in names if n == name), *(n for n in names if str(n) == str(name))):
        return known
    listed = ", ".join(map(str, list(names)[:50]))
    raise ValueError(f"There is no column {name!r}. Choose from {listed}.")


def as_numbers(
    table: Mapping[str | int, Series[Any]], kinds: Mapping[str | int, str]
) -> tuple[tuple[Column, ...], NDArray[np.float64]]:
    """Every column's description, and the rows of those that are modelled."""
    own = {name: plain(values) for name, values in table.items()}
    columns = tuple(describe_column(name, values, kinds.get(name)) for name, values in own.items())
    if not (modelled := [column for column in columns if column.is_modelled]):
        raise ValueError("There is no column to generate, besides any target, identifier or text.")
    rows = np.empty((len(own[modelled[0].name]), len(modelled)))
    for column, out in zip(modelled, rows.T, strict=True):
        numbers = column.numbers(own[column.name])
        out[:] = numbers.round() if column.kind == "integer" else numbers
    return columns, rows
