"""Writing a model's samples to a file."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from autogan import Model
from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.files import StrPath, replacing
from autogan.tables.columns import Column, Label
from neuroevo.run import Run, load

MAX_PICTURES = 10_000
_RUNS, _NUMBER = r"^\s*[=+@-]", r"^[+-]\d*\.?\d*$"

Request = tuple[int, Label | None, int | None]


def _tables(model: Model, request: Request) -> Iterator[Any]:
    import pyarrow

    first = 0
    for rows, labels in model.chunks(*request):
        frame = model.form.frame(rows, labels, first).rename(columns=str)
        yield pyarrow.Table.from_pandas(frame, preserve_index=False)
        first += len(rows)


def _as_text(values: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text that is not a plain number."""
    from pyarrow import compute

    runs, is_number = (compute.match_substring_regex(values, p) for p in (_RUNS, _NUMBER))
    marked = compute.utf8_replace_slice(values, 0, 0, "'")
    return compute.if_else(compute.and_not(runs, is_number), marked, values)


def _for_spreadsheets(values: Any, column: Column | None) -> Any:
    """Whole days lose their time, whole floats keep their point, and no text is a formula."""
    import pyarrow
    from pyarrow import compute, types

    if types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    kind = values.type
    if types.is_string(kind) or types.is_large_string(kind):
        return _as_text(values)
    if types.is_duration(kind):
        spelled = values.to_pandas().map(str, "ignore").astype("str")
        return pyarrow.array(spelled.str.removeprefix("0 days "))
    if column and types.is_timestamp(kind) and not kind.tz:
        seconds = column.step / (np.timedelta64(1, "s") / np.timedelta64(1, kind.unit))
        coarse = pyarrow.date32() if seconds == 86400 else pyarrow.timestamp("s")
        return values.cast(coarse) if seconds >= 1 else values
    if column and column.kind == "integer" and types.is_floating(kind):
        largest = compute.max(compute.abs(values)).as_py() or 0
        return values.cast(pyarrow.decimal128(38, 1)) if largest < 1e30 else values
    return values


def _stream(tables: Iterator[Any], open_writer: Callable[[Any], Any]) -> None:
    first = next(tables)
    with open_writer(first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _write_csv(model: Model, request: Request, path: Path) -> None:
    import pyarrow
    from pyarrow import csv

    described = {str(column.name): column for column in model.form.columns or ()}

    def converted(table: Any) -> Any:
        names = table.column_names
        columns = [_for_spreadsheets(table[name], described.get(name)) for name in names]
        return pyarrow.table(columns, _as_text(pyarrow.array(names)).to_pylist())

    tables = map(converted, _tables(model, request))
    _stream(tables, lambda schema: csv.CSVWriter(path, schema))


def _write_parquet(model: Model, request: Request, path: Path) -> None:
    from pyarrow import parquet

    tables = _tables(model, request)
    _stream(tables, lambda schema: parquet.ParquetWriter(path, schema))


def _arrays(model: Model, request: Request) -> tuple[np.ndarray, Labels | None]:
    array, labels = model.draw(*request, model.form.array)
    if array.dtype == object:
        raise ValueError("This table's columns do not make one array. Write .csv or .parquet.")
    return array, labels


def _write_npy(model: Model, request: Request, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, _arrays(model, request)[0])


def _write_npz(model: Model, request: Request, path: Path) -> None:
    array, labels = _arrays(model, request)
    y: dict[str, Any] = {} if labels is None else {"y": model.form.label_values(labels)}
    with path.open("wb") as file:
        np.savez(file, X=array, **y)


def _write_png(model: Model, request: Request, path: Path) -> None:
    """A grid of images in class order, or else a plot of the first two columns."""
    image = model.form.image
    if image is not None and request[0] > MAX_PICTURES:
        raise ValueError(f"A grid holds at most {MAX_PICTURES:,} images. Ask for fewer.")
    rows, labels = model.draw(*request)
    if image is not None:
        from matplotlib.image import imsave

        grid = image_grid(model, rows, labels, math.ceil(math.sqrt(len(rows))))
        zoom = max(1, 600 // grid.shape[1])
        imsave(path, grid.repeat(zoom, 0).repeat(zoom, 1), format="png")
        return
    from matplotlib.figure import Figure

    names = [str(c.name) for c in model.form.columns or () if c.is_modelled] or ["x0", "x1"]
    axes = Figure(figsize=(6, 6), layout="constrained").subplots()
    if rows.shape[1] == 1:
        axes.hist(rows[:, 0], bins=100)
    else:
        axes.scatter(rows[:, 0], rows[:, 1], s=4, c=labels, alpha=0.6)
        axes.set_ylabel(names[1], parse_math=False)
    axes.set_xlabel(names[0], parse_math=False)
    axes.figure.savefig(path, format="png")  # type: ignore[union-attr]


def image_grid(model: Model, rows: Rows, labels: Labels | None, across: int) -> Rows:
    """One RGB picture with values from 0 to 1, in class order."""
    low, high = model.encoder.knots.min(), model.encoder.knots.max()
    ordered = rows if labels is None else rows[np.argsort(labels, stable=True)]
    shades = ((ordered - low) / (high - low or 1)).clip(0, 1)
    images = shades.reshape(len(rows), *model.form.image or ())
    images = images[..., :3] if images.shape[3] >= 3 else images[..., [0, 0, 0]]
    padding = ((0, -len(images) % across), (1, 1), (1, 1), (0, 0))
    padded = np.pad(images, padding, constant_values=0.5)
    lines = padded.reshape(-1, across, *padded.shape[1:]).swapaxes(1, 2)
    return lines.reshape(-1, across * padded.shape[2], 3)


_WRITERS = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".npy": _write_npy,
    ".npz": _write_npz,
    ".png": _write_png,
}


def sample(
    run: Run | StrPath, n: int, out: StrPath, label: Label | None = None, seed: int | None = 0
) -> None:
    """Write `n` samples of a run's model in the format that the suffix of `out` names."""
    path = Path(out)
    if path.suffix.lower() not in _WRITERS:
        raise ValueError(f"Cannot write {path}. End its name in {', '.join(_WRITERS)}.")
    opened = load(run)
    if opened.source in path.resolve().parents and path.suffix.lower() == ".png":
        raise ValueError(f"{path} would become one of the real images. Choose another folder.")
    if path.is_dir() or path.resolve() == opened.source:
        raise ValueError(
            f"{path} is {'a folder' if path.is_dir() else 'the real data'}. Choose another name."
        )
    model = opened.model
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        _WRITERS[path.suffix.lower()](model, (n, label, seed), partial)
