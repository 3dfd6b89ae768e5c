"""Columns of text as numbers, truth values or dates, where that is what they spell."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import pandas
import pyarrow
from pandas import Series
from pyarrow import compute

from neuroevo.data.dates import read_dates

Cells = Any  # Arrow's strings.

# Among numbers and dates. In text only an empty cell is missing, since NA may well be Namibia.
MISSING = {"", "?", "-", "--", ".", "–", "—"}
MISSING |= {"na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "0000-00-00"}

_GROUPS = " '\xa0\u202f’"
_WHOLE = r"[1-9]\d{{0,2}}([{}]\d{{3}})+"
_POWER = r"([eE][+-]?\d+)?"
_NUMBER = {
    mark: rf"^[+-]?((\d+|{_WHOLE.format(other + _GROUPS)})([{mark}]\d*)?|[{mark}]\d+){_POWER}$"
    for mark, other in (".,", ",.")
}
_PLAIN = r"^-?(0|[1-9]\d*)(\.\d+)?" + _POWER + "$"
_CODE = r"^(0\d+|\d{19,})$"
_ANYHOW, _TRUTH = "|".join(_NUMBER.values()), "(?i)^(true|false)$"
_GLANCE, _FEW, _MANY, _NEARLY_ALL = 200, 5, 20, 0.9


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
        (r"[ \x{a0}\x{202f}]?[\p{Sc}%][ \x{a0}]?", ""),
        (r"^\((.*)\)$", r"-\1"),
        ("^−", "-"),
        (r"^([\d.,]+)-$", r"-\1"),
    ):
        cells = compute.replace_substring_regex(cells, pattern, replacement)
    return cells


def _decimal_mark(columns: Mapping[str, Cells], doubtful_marks: str) -> str:
    """That of the first number in the file that can be read in only one way."""
    doubts = []
    for name, cells in columns.items():
        fitting = [mark for mark in ".," if _first(cells, _NUMBER[mark], matching=False) is None]
        varied = len(compute.unique(cells[:_GLANCE])) > _FEW  # A few such as 1,2 may be lists.
        if len(fitting) == 1 and (varied or _first(cells, r"\d\.|\d\D\d+,")):
            return fitting[0]
        if len(fitting) == 2 and (cell := _first(cells, f"[{doubtful_marks}]")):
            doubts.append((name, cell))
    for name, cell in doubts[:1]:
        mark = "comma" if "," in cell else "point"
        raise ValueError(
            f"Column {name!r} has {cell!r}, whose {mark} may mark decimals or thousands. Save it "
            "with commas between cells, decimal points and no thousands separator."
        )
    return "."


def _numbers(name: str, cells: Cells, mark: str) -> Series[Any]:
    if mark == "," or _first(cells, _PLAIN, matching=False) is not None:
        marks = [m for m in (mark, *".,") if _first(cells, _NUMBER[m], matching=False) is None]
        if not marks:
            raise ValueError(
                f"Column {name!r} has {_first(cells, _NUMBER[mark], matching=False)!r} among its "
                "numbers. Correct it, or give the column the type categorical or identifier."
            )
        cells = compute.replace_substring_regex(cells, rf"^\+|[^\deE+{marks[0]}-]", "")
        cells = compute.replace_substring(cells, ",", ".")
    if _first(cells, r"[.eE]|\d{19}") is None:
        whole = cells.cast(pyarrow.int64())
        nullable = {whole.type: pandas.Int64Dtype()} if whole.null_count else {}
        return whole.to_pandas(types_mapper=nullable.get)
    return cells.cast(pyarrow.float64()).to_pandas()


def _as_dates(name: str, cells: Cells, layout: str | None) -> Series[Any] | None:
    known = compute.unique(cells).drop_null()
    if not len(known) or (dates := read_dates(name, known.to_pandas(), layout)) is None:
        return None
    places = compute.index_in(cells, known).fill_null(-1).to_numpy()
    return Series(dates.array.take(places, allow_fill=True))


def _as_numbers(cells: Cells, kind: str | None) -> Cells | None:
    """The bare cells, if they are numbers or so nearly that the rest must be mistakes."""
    if kind == "categorical":
        return cells if _share(cells, r"^(0|-?[1-9]\d{0,17})$") == 1 else None
    glance = _bare(compute.unique(cells.drop_null()[: 50 * _GLANCE]))
    unit = len(glance) > _MANY and re.fullmatch(r"[\d.,+-]+ ?([^\d.,]{1,6})", glance[0].as_py())
    if unit and compute.all(compute.ends_with(cells, unit[1])).as_py():
        shorn = compute.utf8_slice_codeunits(cells, 0, -len(unit[1]))
        return _as_numbers(compute.utf8_rtrim_whitespace(shorn), kind)
    if not kind and (_share(glance, _ANYHOW) <= 0.5 or _first(cells, _CODE) is not None):
        return None
    if _share(cells, _PLAIN) == 1:
        return cells
    bare = _bare(cells)
    words = compute.unique(
        bare.filter(compute.invert(compute.match_substring_regex(bare, _ANYHOW)))
    )
    few = len(words) <= _FEW or _share(bare, _ANYHOW) > _NEARLY_ALL
    return bare if kind or not len(words) or (few and len(glance) > _MANY) else None


def typed(
    columns: Mapping[Any, Cells], kinds: Mapping[Any, str], dots_may_group: bool = False
) -> dict[Any, Series[Any]]:
    """`kinds` holds the user's types, where a date's may be a layout such as %d/%m/%Y. Where
    semicolons part the cells, dots may well group thousands."""
    table, numeric = {name: _without(c, [""]).to_pandas() for name, c in columns.items()}, {}
    for name, cells in columns.items():
        if (kind := kinds.get(name)) in ("identifier", "text"):
            continue
        present, layout = _without(cells, MISSING), kind if kind and "%" in kind else None
        is_date = layout is not None or kind == "date"
        bare = None if is_date else _as_numbers(present, None if kind == "boolean" else kind)
        if _first(present, _TRUTH, matching=False) is None and present.null_count < len(present):
            truth = compute.equal(compute.utf8_lower(present), "true").to_pandas()
            table[name] = truth.astype("boolean" if present.null_count else bool)
        elif bare is not None:
            numeric[name] = bare
        elif kind != "categorical" and (dates := _as_dates(name, present, layout)) is not None:
            table[name] = dates
        elif is_date:
            raise ValueError(f"Column {name!r} is not all dates. Give its layout, as in %d/%m/%Y.")
    mark = _decimal_mark(numeric, ",." if dots_may_group else ",")
    return table | {name: _numbers(name, cells, mark) for name, cells in numeric.items()}
