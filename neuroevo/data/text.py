"""The cells of a delimited file or a spreadsheet. Libraries find the encoding and the delimiter."""

import csv
import io
import itertools
import re
import unicodedata
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import charset_normalizer
import clevercsv
import numpy as np
import pyarrow
from pyarrow import compute
from pyarrow import csv as arrow_csv

from neuroevo.data.cells import MISSING, Cells
from neuroevo.data.dataset import MAX_FEATURES, MIN_ROWS

MAX_BYTES = 2**30
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Among more, a few accents are often misread.
_SNIFFED_CHARACTERS, _TOP_ROWS = 2**14, 200
_NUMBER_OR_DATE = re.compile(
    r"(?i)[-+−(]?[$€£¥]? ?[.,]?\d[\d.,:/ '\xa0\u202fetz+-]*[%$€£¥)]?|true|false"
)

Row = list[str]
Named = list[tuple[str, Cells]]


def _is_word(cell: str) -> bool:
    return not (_NUMBER_OR_DATE.fullmatch(cell) or cell.lower() in MISSING)


def _delimiter(text: str) -> str:
    sample = text[:_SNIFFED_CHARACTERS]
    lines = [line for line in sample.splitlines() if line.strip(",;\t| ")][1:-1]
    # One column has no delimiter, and a space in its header must not pass for one.
    if all(re.fullmatch(r"[\d.eE+-]*", line) for line in lines):
        return ";" if lines or "," not in sample else ","
    marked = any(mark in lines[-1] for mark in ",;\t|")
    spaced = not marked and not any(map(_is_word, lines[-1].split()))
    dialect = clevercsv.Detector().detect(sample, [" "] if spaced else list(",;\t|"))
    return (dialect and dialect.delimiter) or ";"


def _rows(text: str, delimiter: str) -> Any:
    lines = (match[0] for match in re.finditer(r"[^\r\n]*(\r\n|\r|\n|$)", text))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _top(text: str, delimiter: str, path: Path) -> tuple[int, list[Row]]:
    """The number of lines above the table, which hold a title or notes, and its first rows."""
    reader, rows, above = _rows(text, delimiter), [], 0
    for row in itertools.islice(reader, _TOP_ROWS):
        if "".join(row).strip():
            rows.append((above, [cell.strip() for cell in row]))
        above = reader.line_num
    if len(rows) < 2:
        raise ValueError(
            f"{path} has no rows of data, or an unknown encoding. Give a table in UTF-8."
        )
    width = int(np.median([len(row) for _, row in rows]))
    filled = np.median([sum(map(bool, row)) for _, row in rows])

    def is_title(row: Row) -> bool:
        return _is_word(row[0]) and (len(row) < width or 2 * sum(map(bool, row)) <= min(filled, 4))

    if len(rows[0][1]) == width - 1 > 1 and all(map(_is_word, rows[0][1])):
        raise ValueError(
            f"{path} has {width - 1} names in its header but {width} cells in its rows, which may "
            "begin with row names or end in a delimiter. Make them agree."
        )
    first = next((index for index, (_, row) in enumerate(rows) if not is_title(row)), 0)
    body = [row for _, row in rows[first:]]
    if first and all(re.fullmatch(r"-?\d+,\d+", delimiter.join(row)) for row in body):
        raise ValueError(
            f"{path} may be one column with decimal commas, or two columns under a title. "
            "Use decimal points, or give each column a header."
        )
    return rows[first][0], body


def _has_header(rows: list[Row]) -> bool:
    first, *body = (row for row in rows if len(row) == len(rows[0]))
    named = [(cell, below) for cell, *below in zip(first, *body, strict=True) if _is_word(cell)]
    if any(any(below) and not any(map(_is_word, below)) for _, below in named):
        return True
    if 2 * sum(cell in below for cell, below in named) > len(named):
        return False
    repetitive = any(5 * len(set(below)) < len(below) for _, below in named)
    if repetitive or len(named) >= sum(map(bool, first)):
        return True
    # pandas heads unnamed columns 0, 1, 2 and so on.
    names = [cell for cell in first if cell]
    if names == list(map(str, range(len(names)))) and (len(first) > 1 or "." in body[0][0]):
        return True
    # Years or wavelengths lie far outside the values below them.
    with suppress(ValueError):
        numbers = [c for c in zip(first, *body, strict=True) if not _is_word(c[0])]
        head, *rest = np.array([[float(cell.replace(",", ".")) for cell in c] for c in numbers]).T
        outside = np.abs(head - np.mean(rest, axis=0)) > 3 * np.ptp(rest, axis=0)
        return len(numbers) > 1 and bool(outside.all())
    return False


def _columns(text: str, delimiter: str, above: int, width: int, path: Path) -> list[Cells]:
    if delimiter == " " or f'{delimiter} "' in text:  # Arrow cannot skip spaces before a field.
        csv.writer(tidy := io.StringIO(), delimiter=delimiter).writerows(_rows(text, delimiter))
        text = tidy.getvalue()
    faults = []

    def ragged(row: Any) -> str:
        faults.extend([row] * bool(row.text.strip(f"{delimiter} \t")))
        return "error" if faults else "skip"

    names = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pyarrow.BufferReader(text.encode()),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=2**24, skip_rows=above, column_names=names
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=ragged
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
        )
    except pyarrow.ArrowInvalid as error:
        if not faults:
            raise csv.Error(error) from error
        line = text.count("\n", 0, text.find(f"\n{faults[0].text}") + 1) + 1
        raise ValueError(
            f"{path} has {faults[0].actual_columns} cells on line {line}, but {width} at the top. "
            "Give every line the same number."
        ) from None
    for column in table.columns if '"' in text else ():
        for cell in column.filter(compute.match_substring(column, "\n")).to_pylist():
            whole_rows = sum(line.count(delimiter) == width - 1 for line in cell.splitlines())
            if width > 1 and whole_rows > 2:
                raise ValueError(
                    f"{path} has a quote that is not closed, before {cell[:30]!r}. Close it."
                )
    columns = [compute.utf8_trim_whitespace(column) for column in table.columns]
    blank = pyarrow.array(["", "-"] if width > 1 else [""])  # Dashes may underline a header.
    filled = ~np.logical_and.reduce([compute.is_in(column, blank).to_numpy() for column in columns])
    return columns if filled.all() else [column.filter(filled) for column in columns]


def _parse(text: str, path: Path, named: list[str], delimiter: str) -> Named:
    above, top = _top(text, delimiter, path)
    if len(first := top[0]) > MAX_FEATURES:
        raise ValueError(f"{path} has {len(first):,} columns. Give at most {MAX_FEATURES:,}.")
    columns = _columns(text, delimiter, above, len(first), path)
    if not (set(named) & set(first) or _has_header(top)):
        columns = [cells for cells in columns if compute.any(compute.not_equal(cells, "")).as_py()]
        return [(f"x{index}", cells) for index, cells in enumerate(columns)]
    # Neither the unnamed index that pandas writes nor a trailing delimiter is data.
    return [
        (name or f"x{index}", cells[1:])
        for index, (name, cells) in enumerate(zip(first, columns, strict=True))
        if name or (index and compute.any(compute.not_equal(cells, "")).as_py())
    ]


def _sheet_as_text(path: Path) -> str:
    import pandas
    from python_calamine import CalamineError

    try:
        sheets = pandas.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is not a readable workbook. Save it again, or as CSV.") from error
    tables = {name: sheet for name, sheet in sheets.items() if len(sheet) >= MIN_ROWS} or sheets
    if len(tables) > 1:
        raise ValueError(
            f"{path} has the sheets {', '.join(tables)}. Save the one that you want by itself."
        )
    return str(next(iter(tables.values())).to_csv(index=False, header=False))


def read_cells(path: Path, named: list[str], workbook: bool) -> tuple[Named, str]:
    """Columns of trimmed text, and their delimiter. Without a header they are called x0, x1 and so
    on. `named` are the columns that the user has spoken of."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES / 2**30:g} GB. Give a sample of its rows.")
    if workbook:
        text = _sheet_as_text(path)
    else:
        text = str(charset_normalizer.from_path(path, cp_isolation=_ENCODINGS).best() or "")
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff").removeprefix("# "))
    try:
        if hint := re.match(r'"?sep=(.)"?\r?\n', text):  # Excel's.
            text, delimiter = text[hint.end() :], hint[1]
        else:
            delimiter = "," if workbook else _delimiter(text)
        return _parse(text, path, named, delimiter), delimiter
    except (csv.Error, clevercsv.Error) as error:
        raise ValueError(f"{path} is not a readable table. Save it as CSV in UTF-8.") from error
