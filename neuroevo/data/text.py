"""Numeric tables from delimited text. Libraries find the encoding and the delimiter."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import charset_normalizer
import clevercsv
import numpy as np

_SNIFFED_CHARACTERS = 2**15
_MISSING = {"", "?", "-", "na", "n/a", "nan", "null", "none", "#n/a"}
_TRUTH = {"true", "false"}
_GROUPED = {
    mark: re.compile(rf"\s*[+-]?[1-9]\d{{0,2}}([{group} \xa0\u202f]\d{{3}})+([{mark}]\d*)?\s*")
    for mark, group in (".,", ",.")
}

Line = tuple[int, list[str]]


def _plain(cell: str, mark: str) -> str:
    """A number with that decimal mark, as Python writes it."""
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^\d+{mark}-]", "", cell)
    return cell if mark == "." else cell.replace(".", "'").replace(",", ".")


def _parses(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _is_number(cell: str) -> bool:
    return any(_parses(_plain(cell, mark)) for mark in ".,")


def _decimal_mark(columns: Sequence[Sequence[str]], path: Path) -> str:
    """The mark of the first number that can be read in only one way."""
    ambiguous = None
    for cell in (cell for cells in columns for cell in cells if "," in cell or "." in cell):
        marks = [mark for mark in ".," if _parses(_plain(cell, mark))]
        if len(marks) == 1:
            return marks[0]
        ambiguous = cell if marks and "," in cell else ambiguous
    if ambiguous is not None:
        raise ValueError(
            f"{path} has {ambiguous!r}, whose comma may mark decimals or thousands. "
            "Save it with decimal points and no thousands separator."
        )
    return "."


def _lines(path: Path) -> list[Line]:
    """The rows that hold anything, each with its line number."""
    try:
        text = str(charset_normalizer.from_path(path).best() or "").removeprefix("\ufeff")
        sample = text[:_SNIFFED_CHARACTERS]
        # One column has no delimiter, and a space in its header must not pass for one.
        single = all(map(_parses, filter(None, sample.splitlines()[1:-1])))
        dialect = None if single else clevercsv.Detector().detect(sample, list(",;\t| "))
        delimiter = dialect.delimiter if dialect else None
        file = io.StringIO(text.removeprefix("# "), newline="")  # NumPy marks a header so.
        reader = csv.reader(file, delimiter=delimiter or ";", skipinitialspace=True)
        return [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except (csv.Error, clevercsv.Error) as error:
        raise ValueError(f"{path} is not a readable table. Save it as CSV in UTF-8.") from error


def _table_lines(lines: list[Line], path: Path) -> list[Line]:
    """Skip any title above the table: lines with a single cell of text."""
    wide = (i for i, (_, row) in enumerate(lines) if any(row[1:]) or _is_number(row[0]))
    first = next(wide, 0)
    body = [row for _, row in lines[first:]]
    if first and all(len(row) == 2 and re.fullmatch(r"-?\d+,\d+", ",".join(row)) for row in body):
        raise ValueError(
            f"{path} may be one column with decimal commas, or two columns under a title. "
            "Use decimal points, or give each column a header."
        )
    lines = lines[max(first - all(len(row) == 1 for row in body), 0) :]
    for number, row in lines:
        if len(row) != len(lines[0][1]):
            raise ValueError(
                f"{path} has {len(row)} cells on line {number}, but {len(lines[0][1])} on line "
                f"{lines[0][0]}. Give every line the same number."
            )
    return lines


def _numbers(cells: Sequence[str], mark: str, lines: Sequence[Line], place: str) -> np.ndarray:
    if cells[0].lower() in _TRUTH and all(cell.lower() in _TRUTH for cell in cells):
        return np.array([cell.lower() == "true" for cell in cells])
    unusual = mark == "," or re.search(r"[,\s]", "".join(cells))
    plain = [_plain(cell, mark) for cell in cells] if unusual else cells
    with suppress(ValueError, OverflowError):
        return np.array(list(map(int, plain)), np.int64)
    with suppress(ValueError):
        if np.isfinite(values := np.array(list(map(float, plain)))).all():
            return values
    row = next(i for i, c in enumerate(plain) if not (_parses(c) and np.isfinite(float(c))))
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
    labels = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
    labels = ["" if label in ("?", "NaN", "nan", "N/A", "#N/A") else label for label in labels]
    whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in set(labels))
    return np.array(labels, np.int64 if whole else object)


def _has_header(rows: list[list[str]]) -> bool:
    first, second = rows[:2]
    words = [not _is_number(cell) and cell.lower() not in _TRUTH for cell in first]
    pairs = zip(words, first, second, strict=True)
    if all(words) or any(
        word and a.lower() not in _MISSING and _is_number(b) for word, a, b in pairs
    ):
        return True
    # pandas heads unnamed columns 0, 1, 2 and so on.
    names = [cell for cell in first if cell]
    if names == list(map(str, range(len(names)))) and (len(first) > 1 or "." in second[0]):
        return True
    # Years or wavelengths lie far outside the values below them.
    with suppress(ValueError):
        head, *body = np.array([[float(cell.replace(",", ".")) for cell in row] for row in rows])
        outside = np.abs(head - np.mean(body, axis=0)) > 3 * np.ptp(body, axis=0)
        return len(first) > 1 and bool(outside.all())
    return False


def read_table(path: Path, target: str | int | None) -> list[tuple[str, np.ndarray]]:
    """Named columns. Without a header they are called x0, x1 and so on."""
    lines = _table_lines(_lines(path), path)
    if len(lines) < 2:
        raise ValueError(f"{path} has no rows of data. Give a table of numbers.")
    top = [[cell.strip() for cell in row] for _, row in lines[:200]]
    first = top[0]
    has_header = target in first or _has_header(top)
    names = first if has_header else [f"x{column}" for column in range(len(first))]
    if target is not None and target not in names:
        raise ValueError(f"{path} has no column {target!r}. Choose from {', '.join(names)}.")
    lines = lines[has_header:]
    cells_by_column = zip(*(row for _, row in lines), strict=True)
    columns = [
        (name, cells)
        for index, (name, cells) in enumerate(zip(names, cells_by_column, strict=True))
        # Neither the unnamed index that pandas writes nor a trailing delimiter is data.
        if (name or index > 0) and (first[index] or any(cells))
    ]
    mark = _decimal_mark([cells for name, cells in columns if name != target], path)

    def values(name: str, cells: Sequence[str]) -> np.ndarray:
        place = f"Column {name!r} of {path}"
        return _labels(cells) if name == target else _numbers(cells, mark, lines, place)

    return [(name, values(name, cells)) for name, cells in columns]
