"""Numeric tables from delimited text. CleverCSV finds the encoding and the dialect."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from clevercsv import exceptions, wrappers
from clevercsv.encoding import get_encoding

_SNIFFED_CHARACTERS = 2**15
_MISSING = {"", "?", "-", "na", "n/a", "nan", "null", "none", "#n/a"}
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")

Line = tuple[int, list[str]]


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _lines(path: Path) -> list[Line]:
    """The rows that hold anything, each with its line number."""
    try:
        encoding = get_encoding(path)
        dialect: Any = wrappers.detect_dialect(path, _SNIFFED_CHARACTERS, encoding)
        with path.open(encoding=encoding, newline="") as file:
            reader = csv.reader(file, delimiter=dialect.delimiter or ";", skipinitialspace=True)
            return [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except (UnicodeError, csv.Error, exceptions.NoDetectionResult) as error:
        raise ValueError(f"{path} is not a readable table. Save it as CSV in UTF-8.") from error


def _table_lines(lines: list[Line], path: Path) -> list[Line]:
    """Skip any title above the table: lines with a single cell of text."""
    wide = (i for i, (_, row) in enumerate(lines) if any(row[1:]) or _is_number(row[0]))
    first = next(wide, 0)
    is_column = all(len(row) == 1 for _, row in lines[first:])
    lines = lines[max(first - is_column, 0) :]
    for number, row in lines:
        if len(row) != len(lines[0][1]):
            raise ValueError(
                f"{path} has {len(row)} cells on line {number}, but {len(lines[0][1])} on line "
                f"{lines[0][0]}. Give every line the same number."
            )
    return lines


def _numbers(cells: Sequence[str], lines: Sequence[Line], place: str) -> np.ndarray:
    with_commas = [cell for cell in cells if "," in cell]
    if with_commas and all(_THOUSANDS.fullmatch(cell.strip()) for cell in with_commas):
        if not any("." in cell for cell in cells):
            raise ValueError(
                f"{place} has {with_commas[0]!r}, whose comma may mark decimals or thousands. "
                "Save it with decimal points and no thousands separator."
            )
        cells = [cell.replace(",", "") for cell in cells]
    elif with_commas:
        cells = [(c.replace(".", "") if "," in c else c.replace(".", " ")) for c in cells]
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.array(list(map(int, cells)), np.int64)
    except (ValueError, OverflowError):
        pass
    try:
        values = np.array(list(map(float, cells)))
        if np.isfinite(values).all():
            return values
    except ValueError:
        pass
    row = next(i for i, c in enumerate(cells) if not (_is_number(c) and np.isfinite(float(c))))
    if cells[row].strip().lower() in _MISSING:
        raise ValueError(
            f"{place} has a missing (NaN) value on line {lines[row][0]}. "
            "Fill such cells or drop their rows."
        )
    raise ValueError(
        f"{place} has {cells[row]!r} on line {lines[row][0]}, which is not a finite number. "
        "Correct it, drop the column, or name the column as the target if it holds classes."
    )


def _labels(cells: Sequence[str]) -> np.ndarray:
    """Text, unless every label is a whole number written in the usual way."""
    labels = [cell.strip() for cell in cells]
    whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in set(labels))
    return np.array(labels, np.int64 if whole else object)


def read_table(path: Path, target: str | int | None) -> list[tuple[str, np.ndarray]]:
    """Named columns. Without a header they are called x0, x1 and so on."""
    lines = _table_lines(_lines(path), path)
    if len(lines) < 2:
        raise ValueError(f"{path} has no rows of data. Give a table of numbers.")
    first, second = ([cell.strip() for cell in row] for _, row in lines[:2])
    # pandas heads unnamed columns 0, 1, 2 and so on.
    counted = (len(first) > 1 or "." in second[0]) and [c for c in first if c] == list(
        map(str, range(sum(map(bool, first))))
    )
    named = any(
        not _is_number(a) and a.lower() not in _MISSING and _is_number(b)
        for a, b in zip(first, second, strict=True)
    )
    has_header = named or counted or target in first or not any(map(_is_number, first))
    names = first if has_header else [f"x{column}" for column in range(len(first))]
    if target is not None and target not in names:
        raise ValueError(f"{path} has no column {target!r}. Choose from {', '.join(names)}.")
    lines = lines[has_header:]
    columns = []
    for index, cells in enumerate(zip(*(row for _, row in lines), strict=True)):
        name = names[index]
        # Neither a trailing delimiter nor the unnamed index that pandas writes is data.
        if not "".join(cells).strip() and not (has_header and name):
            continue
        if name or index > 0:
            place = f"Column {name!r} of {path}"
            values = _labels(cells) if name == target else _numbers(cells, lines, place)
            columns.append((name, values))
    return columns
