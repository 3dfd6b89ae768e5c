"""Columns of text as numbers, truth values or dates, where that is what they spell."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import pandas
import pyarrow
from pandas import Series
from pandas.tseries.api import guess_datetime_format
from pyarrow import compute

Cells = Any  # Arrow's strings.

# Among numbers and dates. In text only an empty cell is missing, since NA may well be Namibia.
MISSING = {"", "?", "-", "--", ".", "–", "—"}
MISSING |= {"na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none"}

_GROUPS = " '\xa0\u202f’"
_WHOLE = r"[1-9]\d{{0,2}}([{}]\d{{3}})+"
_POWER = r"([eE][+-]?\d+)?"
_NUMBER = {
    mark: rf"^[+-]?((\d+|{_WHOLE.format(other + _GROUPS)})([{mark}]\d*)?|[{mark}]\d+){_POWER}$"
    for mark, other in (".,", ",.")
}
_PLAIN = r"^-?(0|[1-9]\d*)(\.\d+)?" + _POWER + "$"
_CODE = r"^(0\d+|\d{19,})$"
_GLANCE, _MANY, _NEARLY_ALL = 200, 20, 0.9


def _share(cells: Cells, pattern: str) -> float:
    return compute.mean(compute.match_substring_regex(cells, pattern)).as_py() or 0.0


def _first(cells: Cells, pattern: str, matching: bool = True) -> str | None:
    index = compute.index(compute.match_substring_regex(cells, pattern), matching).as_py()
    return None if index < 0 else cells[index].as_py()


def _without(cells: Cells, markers: Any) -> Cells:
    absent = compute.is_in(compute.utf8_lower(cells), pyarrow.array(list(markers)))
    return compute.if_else(absent, None, cells)


def _bare(cells: Cells) -> Cells:
    """Without currency and per cent signs, and with a plain minus."""
    for pattern, replacement in (
        (r"[ \x{a0}\x{202f}]?[$€£¥%][ \x{a0}]?", ""),
        (r"^\((.*)\)$", r"-\1"),
        ("^−", "-"),
        (r"^([\d.,]+)-$", r"-\1"),
    ):
        cells = compute.replace_substring_regex(cells, pattern, replacement)
    return cells


def _decimal_mark(columns: Mapping[str, Cells]) -> str:
    """That of the first number in the file that can be read in only one way."""
    doubtful = None
    for name, cells in columns.items():
        fitting = [mark for mark in ".," if _first(cells, _NUMBER[mark], matching=False) is None]
        if len(fitting) == 1:
            return fitting[0]
        doubtful = doubtful or (fitting and (cell := _first(cells, ",")) and (name, cell))
    if doubtful:
        raise ValueError(
            f"Column {doubtful[0]!r} has {doubtful[1]!r}, whose comma may mark decimals or "
            "thousands. Save it with decimal points and no thousands separator."
        )
    return "."


def _numbers(name: str, cells: Cells, mark: str) -> Series[Any]:
    if mark == "," or _first(cells, _PLAIN, matching=False) is not None:
        marks = [m for m in (mark, *".,") if _first(cells, _NUMBER[m], matching=False) is None]
        if not marks:
            raise ValueError(
                f"Column {name!r} has {_first(cells, _NUMBER[mark], matching=False)!r} among its "
                "numbers. Correct it, or give the column the type categorical."
            )
        cells = compute.replace_substring_regex(cells, rf"^\+|[^\deE+{marks[0]}-]", "")
        cells = compute.replace_substring(cells, ",", ".")
    if _first(cells, r"[.eE]|\d{19}") is None:
        whole = cells.cast(pyarrow.int64())
        return whole.to_pandas(
            types_mapper=lambda _: pandas.Int64Dtype() if whole.null_count else None
        )
    return cells.cast(pyarrow.float64()).to_pandas()


def _dates(name: str, cells: Cells, layout: str | None) -> Series[Any] | None:
    """None unless one layout fits every cell."""
    known = compute.unique(cells).drop_null()
    if layout is None:
        if not len(known) or _share(known[:_GLANCE], r"\d.*[-/. ].*\d") < 1:
            return None
        with warnings.catch_warnings(action="ignore"):
            guesses = {
                guess_datetime_format(cell, dayfirst=early and not cell[:4].isdigit())
                for cell in known[:_GLANCE].to_pylist()
                for early in (False, True)
            }
        layouts = sorted(filter(None, guesses))
        short = (f"%{a}{mark}%{b}{mark}%y" for mark in "/.-" for a, b in ("dm", "md"))
        layouts = ["ISO8601"] if _share(known, r"^\d{4}-\d\d-\d\d") == 1 else layouts or list(short)
    else:
        layouts = [layout]
    zoned = _first(known, r":\d\d.*(Z|[+-]\d\d:?\d\d)$") is not None
    readings: dict[str, Series[Any]] = {}
    for option in layouts:
        read = pandas.to_datetime(known.to_pandas(), format=option, errors="coerce", utc=zoned)
        if read.notna().all() and not any(map(read.equals, readings.values())):
            readings[option] = read
    if len(readings) > 1:
        first, second, *_ = readings
        raise ValueError(
            f"Column {name!r} has dates such as {known[0].as_py()!r}, which may be {first} or "
            f"{second}. Give one of those as its type, as in --type '{name}={first}'."
        )
    places = compute.index_in(cells, known).fill_null(-1).to_numpy()
    return next(
        (Series(read.array.take(places, allow_fill=True)) for read in readings.values()), None
    )


def typed(columns: Mapping[str, Cells], kinds: Mapping[Any, str]) -> dict[str | int, Series[Any]]:
    """`kinds` holds the user's types, where a date's may be a layout such as %d/%m/%Y."""
    table: dict[str | int, Series[Any]] = {}
    numeric, anyhow = {}, f"{_NUMBER['.']}|{_NUMBER[',']}"
    for name, cells in columns.items():
        kind = kinds.get(name)
        table[name] = _without(cells, [""]).to_pandas()
        if kind in ("identifier", "text"):
            continue
        present = _without(cells, MISSING)
        glance = _bare(compute.unique(present.drop_null()[: 50 * _GLANCE]))
        if len(glance) and _share(present, "(?i)^(true|false)$") == 1:
            truth = compute.equal(compute.utf8_lower(present), "true").to_pandas()
            table[name] = truth.astype("boolean" if present.null_count else bool)
        elif kind in ("continuous", "integer") or (
            _share(glance, anyhow) > 0.5 and _first(present, _CODE) is None
        ):
            bare = present if _share(present, _PLAIN) == 1 else _bare(present)
            share = 1.0 if bare is present else _share(bare, anyhow)
            suspect = share > _NEARLY_ALL and len(glance) > _MANY and kind != "categorical"
            if share == 1 or suspect or kind in ("continuous", "integer"):
                numeric[name] = bare
        elif kind != "categorical":
            layout = kind if kind and "%" in kind else None
            if (dates := _dates(name, present, layout)) is not None:
                table[name] = dates
            elif layout or kind == "date":
                raise ValueError(f"Column {name!r} is not all dates of one layout. Correct it.")
    mark = _decimal_mark(numeric)
    return table | {name: _numbers(name, cells, mark) for name, cells in numeric.items()}
