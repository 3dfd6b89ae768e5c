"""Tables from files and DataFrames."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas
import pyarrow
from pandas.api.types import infer_dtype
from pyarrow import compute

from autogan.form import Form
from autogan.tables.identifiers import is_named_so
from autogan.tables.inference import as_numbers, check_kind, column_name, infer_kind, plain
from neuroevo.data.cells import typed
from neuroevo.data.dataset import MAX_FEATURES, MAX_VALUES, MIN_ROWS, Dataset, too_many_values
from neuroevo.data.text import read_cells

_TEXT = (".csv", ".tsv", ".txt")


def _read_parquet(path: Path) -> pandas.DataFrame:
    from pyarrow import parquet

    try:
        size = parquet.read_metadata(path)
        if size.num_rows * size.num_columns > MAX_VALUES:
            raise too_many_values(path.name, size.num_rows * size.num_columns)
        return pandas.read_parquet(path)
    except pyarrow.ArrowException as error:
        raise ValueError(f"{path} is not a readable Parquet file ({error}).") from error


def _spelled_out(table: Mapping[Any, Any], kinds: Mapping[Any, str]) -> dict[Any, Any]:
    """Numbers and dates that a DataFrame holds as text, and that would pass for identifiers."""
    cells = {}
    for name, values in table.items():
        if values.dtype.kind in "OU" and infer_dtype(values) == "string":
            kind = kinds.get(name) or infer_kind(name, values)
            if kind in ("identifier", "text"):
                doubtful = not (name in kinds or is_named_so(name, len(values), len(values), True))
            else:
                doubtful = kind not in ("categorical", "constant")
            if doubtful:
                text = pyarrow.array(values, "string", from_pandas=True).fill_null("")
                cells[name] = compute.utf8_trim_whitespace(text)
    return {name: own for name, own in typed(cells, kinds).items() if own.dtype.kind != "O"}


def open_table(
    source: Any, y: Any, target: Any, types: Mapping[Any, str], exclude: Iterable[Any]
) -> Dataset:
    path = source if isinstance(source, Path) else None
    name, suffix = ("data", "") if path is None else (path.name, path.suffix.lower())
    exclude = [exclude] if isinstance(exclude, str | int) else list(exclude)
    columns: list[Any]
    if is_text := path is not None and suffix != ".parquet":
        named = [*types, *exclude, target]
        columns, delimiter = read_cells(source, named, workbook=suffix not in _TEXT)
    else:
        columns = list((source if path is None else _read_parquet(path)).items())
    names = [key if isinstance(key, str | int) else str(key) for key, _ in columns]
    if twice := [key for key, count in Counter(map(str, names)).items() if count > 1]:
        raise ValueError(f"{name} has two columns called {twice[0]!r}. Rename one.")
    if not 1 <= len(names) <= MAX_FEATURES:
        raise ValueError(f"{name} has {len(names):,} columns. Give 1 to {MAX_FEATURES:,}.")
    if (count := len(columns[0][1])) < MIN_ROWS:
        raise ValueError(f"{name} has {count} rows. Give at least {MIN_ROWS}.")

    kinds = {column_name(key, names): kind for key, kind in types.items()}
    for key, kind in kinds.items():
        check_kind(key, kind)
    dropped = {column_name(key, names) for key in exclude}
    target = None if target is None else column_name(target, names)
    if target in dropped:
        raise ValueError(f"The target {target!r} is excluded. Keep it, or name another.")
    table: Any = {
        key: values for key, (_, values) in zip(names, columns, strict=True) if key not in dropped
    }
    del columns
    if is_text:
        table = typed(table, kinds, dots_may_group=delimiter == ";")
    else:
        table |= _spelled_out(table, kinds)
    form = Form((), "float64", target="y" if "y" not in table else "label")
    if target is not None:
        position, values = list(table).index(target), plain(table.pop(target))
        if values.isna().any() or values.dtype.kind in "mM":
            empty = values.isna()
            fault = f"is empty in row {empty.argmax() + 1}" if empty.any() else "holds dates"
            raise ValueError(f"The target {target!r} {fault}. Give every row a class.")
        y, dtype = values.astype(object), str(values.dtype)
        form = replace(form, target=target, target_position=position, target_dtype=dtype)
    described, rows = as_numbers(table, {k: "date" if "%" in v else v for k, v in kinds.items()})
    form = replace(form, shape=rows.shape[1:], columns=described)
    return replace(Dataset.of(name, rows, y, form), path=path)
