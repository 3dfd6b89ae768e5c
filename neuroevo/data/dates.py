"""Dates and durations from text."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import pandas
from pandas import Series

_DAYS = [
    *(f"%{a}{mark}%{b}{mark}%{year}" for mark in "/.-" for a, b in ("dm", "md") for year in "Yy"),
    *(f"%Y{mark}%m{mark}%d" for mark in "/."),
    *(
        f"%d{mark}%{month}{mark}%{year}"
        for mark in ("-", " ", "")
        for month in "bB"
        for year in "Yy"
    ),
    *(f"%{month} %d{comma} %Y" for month in "bB" for comma in ("", ",")),
]
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_LAYOUTS = [day + time for day in _DAYS for time in _TIMES]
_DURATION = r"(-?\d+ days?,? )?\+?\d+:\d\d(:\d\d(\.\d+)?)?"
_MOSTLY = 0.8


def _layouts(cell: str) -> list[str]:
    if re.match(r"\d{4}-\d\d-\d\d", cell):
        return ["ISO8601"]
    fitting = []
    for layout in _LAYOUTS if re.search(r"\d", cell) else ():
        with suppress(ValueError):
            datetime.strptime(cell, layout)
            fitting.append(layout)
    return fitting


def read_dates(name: str, cells: Series[Any], layout: str | None) -> Series[Any] | None:
    """`cells` are distinct. None if they are not dates, and an error if that is in doubt."""
    if layout is None and all(c.str.fullmatch(_DURATION).all() for c in (cells[:100], cells)):
        return pandas.to_timedelta(cells.where(cells.str.count(":") == 2, cells + ":00"))
    layouts = [layout] if layout else list(dict.fromkeys(o for c in cells[:2] for o in _layouts(c)))
    zoned = bool(layouts) and bool(cells.str.contains(r":\d\d.*(?:Z|[+-]\d\d:?\d\d)$").any())
    readings = {o: pandas.to_datetime(cells, format=o, errors="coerce", utc=zoned) for o in layouts}
    whole = {option: read for option, read in readings.items() if read.notna().all()}
    for first, read in whole.items():
        for second in (option for option, other in whole.items() if not other.equals(read)):
            raise ValueError(
                f"Column {name!r} has dates such as {cells[0]!r}, which may be {first} or "
                f"{second}. Give one of those as its type, as in --type '{name}={first}'."
            )
        return read
    for read in sorted(readings.values(), key=lambda own: own.isna().sum())[:1]:
        if layout or read.notna().mean() > _MOSTLY:
            raise ValueError(
                f"Column {name!r} has {cells[read.isna()].iloc[0]!r} among its dates. Correct it, "
                "or give the column the type categorical."
            )
    return None
