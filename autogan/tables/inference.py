"""What kind each column of a DataFrame is."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas
from numpy.typing import NDArray
from pandas import Series
from pandas.api import types as dtypes

from autogan.tables.columns import Column, ticks

MAX_CATEGORIES = 1000
OVERRIDES = ("continuous", "integer", "categorical", "boolean", "date", "identifier", "text")

_IDENTIFYING = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|ssn|iban|e-?mail|phone|telephone|mobile)$)|[a-z]I[dD]$"
    r"|(?i:(account|card|customer|invoice|order|patient|phone|serial)[\W_]?(no|nr|num|number)\.?$)"
)
_MANY = 50  # Distinct values.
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
        return (pandas.to_datetime if values.dtype.kind == "M" else pandas.to_timedelta)(
            values.astype(object)
        )
    if values.dtype.kind in "biufmM" or (held := dtypes.infer_dtype(values)) in ("string", "empty"):
        return values
    if held in ("date", "datetime"):
        return pandas.to_datetime(values)
    numeric = {"integer": "Int64", "boolean": "boolean"}
    numeric |= dict.fromkeys(("floating", "decimal", "mixed-integer-float"), "float64")
    return values.astype(numeric[held]) if held in numeric else values.map(str, "ignore")  # type: ignore[call-overload]


def _identifies(name: object, present: Series[Any], distinct: int) -> bool:
    """For whole numbers: a telling name, a row count, or long numbers that never repeat."""
    unique = distinct == len(present)
    if _IDENTIFYING.search(str(name)):
        return unique or distinct > _MANY
    low, high = int(present.min()), int(present.max())
    counts_rows = high - low < distinct and (distinct > _MANY or low in (0, 1))
    long = (
        low >= 10**8
        and len(str(low)) == len(str(high))
        and not re.search("(?i)time|date", str(name))
    )
    return unique and distinct >= 15 and (counts_rows or long) and present.dtype.kind in "iu"


def _kind(name: object, values: Series[Any]) -> str:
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
        if _identifies(name, present, distinct):
            return "identifier"
        inexact = values.dtype.kind != "f" and np.abs(numbers).max() > _EXACT
        return "categorical" if inexact and distinct <= MAX_CATEGORIES else "integer"
    some = present.iloc[:: len(present) // 500 + 1].astype("str")
    sparse = distinct > max(len(present) / 2, 14) or (
        distinct > _MANY and len(present) < 5 * distinct
    )
    sparse |= distinct > MAX_CATEGORIES and len(present) < 20 * distinct
    sparse |= distinct == len(present) > 1  # Notes on a few rows.
    personal = some.str.fullmatch(r"\S+@\S+\.\w+").any() or (
        distinct > _MANY and _IDENTIFYING.search(str(name))
    )
    if sparse or personal or (distinct > _MANY and some.str.len().mean() > 60):
        return "text" if some.str.count(r"\S\s").mean() >= 2 else "identifier"
    return "categorical"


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
    kind, dtype = kind or _kind(name, values), str(values.dtype)
    if kind not in (*OVERRIDES, "constant"):
        raise ValueError(f"Unknown type {kind!r} for {name!r}. Choose from {', '.join(OVERRIDES)}.")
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
                f"{MAX_CATEGORIES:,}. Group them, exclude the column, or call it an identifier."
            )
        listed = tuple((categories if is_category else categories.sort_values()).tolist())
        return Column(name, kind, dtype, listed, is_category and bool(values.cat.ordered))
    if values.dtype.kind not in ("mM" if kind == "date" else "iuf"):
        raise ValueError(
            f"Column {name!r} holds {dtype}, so it cannot be {kind}. Convert it first."
        )
    return Column(name, kind, dtype, step=_date_step(values) if kind == "date" else 1)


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
        raise ValueError("Only identifiers and free text are left. Give a column to generate.")
    rows = np.empty((len(own[modelled[0].name]), len(modelled)))
    for column, out in zip(modelled, rows.T, strict=True):
        numbers = column.numbers(own[column.name])
        out[:] = numbers.round() if column.kind == "integer" else numbers
    return columns, rows
