"""Writing a model's samples to a file."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from autogan import Model
from autogan.files import StrPath, replacing
from autogan.form import Label
from neuroevo.run import Run, load

MAX_PICTURES = 10_000

Request = tuple[int, Label | None, int | None]


def _as_text(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    runs = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if runs and not value[1:].replace(".", "", 1).isdigit() else value


def _tables(model: Model, request: Request, text: Callable[[Any], Any]) -> Iterator[Any]:
    import pyarrow

    form = replace(model.form, classes=tuple(map(text, model.form.classes)))
    for rows, labels in model.chunks(*request):
        columns = form.table(rows, labels)
        yield pyarrow.table(list(columns.values()), [text(str(name)) for name in columns])


def _stream(tables: Iterator[Any], open_writer: Callable[[Any], Any]) -> None:
    first = next(tables)
    with open_writer(first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _write_csv(model: Model, request: Request, path: Path) -> None:
    from pyarrow import csv

    _stream(_tables(model, request, _as_text), lambda schema: csv.CSVWriter(path, schema))


def _write_parquet(model: Model, request: Request, path: Path) -> None:
    from pyarrow import parquet

    tables = _tables(model, request, lambda value: value)
    _stream(tables, lambda schema: parquet.ParquetWriter(path, schema, use_dictionary=False))


def _write_npy(model: Model, request: Request, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, model.form.array(model.draw(*request)[0]))


def _write_npz(model: Model, request: Request, path: Path) -> None:
    rows, labels = model.draw(*request)
    y: dict[str, Any] = {} if labels is None else {"y": model.form.label_values(labels)}
    with path.open("wb") as file:
        np.savez(file, X=model.form.array(rows), **y)


def _write_png(model: Model, request: Request, path: Path) -> None:
    """A grid of images in class order, or else a plot of the first two columns."""
    image = model.form.image
    if image is not None and request[0] > MAX_PICTURES:
        raise ValueError(f"A grid holds at most {MAX_PICTURES:,} images. Ask for fewer.")
    rows, labels = model.draw(*request)
    if image is not None:
        low, high = model.encoder.knots.min(), model.encoder.knots.max()
        ordered = rows if labels is None else rows[np.argsort(labels, stable=True)]
        _save_grid(((ordered - low) / (high - low or 1)).reshape(len(rows), *image), path)
        return
    from matplotlib.figure import Figure

    names = [str(name) for name in model.form.table(rows[:1], None)]
    axes = Figure(figsize=(6, 6), layout="constrained").subplots()
    if len(names) == 1:
        axes.hist(rows[:, 0], bins=100)
    else:
        axes.scatter(rows[:, 0], rows[:, 1], s=4, c=labels, alpha=0.6)
        axes.set_ylabel(names[1], parse_math=False)
    axes.set_xlabel(names[0], parse_math=False)
    axes.figure.savefig(path, format="png")  # type: ignore[union-attr]


def _save_grid(images: np.ndarray, path: Path) -> None:
    from matplotlib.image import imsave

    images = images[..., : 3 if images.shape[3] >= 3 else 1]
    across = math.ceil(math.sqrt(len(images)))
    padding = ((0, -len(images) % across), (1, 1), (1, 1), (0, 0))
    padded = np.pad(images, padding, constant_values=0.5)
    _, height, width, channels = padded.shape
    rows = padded.reshape(-1, across, height, width, channels).swapaxes(1, 2)
    grid = rows.reshape(-1, across * width, channels).repeat(3 // channels, axis=2)
    zoom = max(1, 600 // grid.shape[1])
    imsave(path, grid.repeat(zoom, 0).repeat(zoom, 1), format="png")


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
