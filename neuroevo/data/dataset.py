"""Checked rows, and their split into training, validation and test."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autogan import Encoder, Reference
from autogan.batches import Labels, held_out_count, stratified_order
from autogan.encoding import Rows
from autogan.form import Form, flattened, is_picture
from autogan.oracles.base import SAMPLES
from autogan.oracles.distances import within
from autogan.oracles.scaling import Scaling
from autogan.tables.encoding import TableEncoder
from autogan.tables.fitting import fit_table

MIN_ROWS = 20
MAX_FEATURES = 20_000
MAX_SIDE = 128
MAX_VALUES = 2**29  # Each worker holds them all, in 2 GB.
MAX_CLASSES = 256
MAX_MAGNITUDE = 1e150  # Squares must stay finite.
_THIN = 0.06  # A row's distance to its nearest neighbour, as a share of that to any row.


def too_many_values(name: str, count: int) -> ValueError:
    return ValueError(
        f"{name} has {count:,} values, and the limit is {MAX_VALUES:,}. Give fewer rows or "
        "images, or smaller ones."
    )


class Part(NamedTuple):
    rows: Rows
    labels: Labels | None


class Split(NamedTuple):
    """GANs learn from `train`, oracles choose by `validation`, and `test` only reports."""

    train: Part
    validation: Part
    test: Part


@dataclass(frozen=True, eq=False)
class Dataset:
    """Flat rows with the form that they came in. Benchmark problems add what is known of them.

    Rows are float64, but images keep a smaller dtype.

    `held_out` fixes the size of the validation and test parts. `measure` gives a problem's own
    figures for some samples.
    """

    name: str
    rows: Rows
    labels: Labels | None
    form: Form
    path: Path | None = None
    held_out: int | None = None
    bounds: Rows | None = None
    objectives: Callable[[Rows], Rows] | None = None
    measure: Callable[[Rows], dict[str, float]] | None = None

    @classmethod
    def of(cls, name: str, values: Any, y: Any = None, form: Form | None = None) -> Dataset:
        """Check an array of rows, and any labels."""
        array = _numeric(values, name)
        if array.ndim == 0 or len(array) < MIN_ROWS:
            count = len(array) if array.ndim else 0
            raise ValueError(f"{name} has {count} rows. Give at least {MIN_ROWS}.")
        form = form or Form(array.shape[1:], array.dtype.name)
        if form.image is not None and is_picture(form.image):
            if max(form.image[:2]) > MAX_SIDE:
                sides = f"{form.image.height} × {form.image.width}"
                raise ValueError(
                    f"{name} has images of {sides}. Shrink them to {MAX_SIDE} or less."
                )
        elif not 1 <= array[0].size <= MAX_FEATURES:
            raise ValueError(f"{name} has {array[0].size} columns. Give 1 to {MAX_FEATURES:,}.")
        if array.size > MAX_VALUES:
            raise too_many_values(name, array.size)
        compact = form.image is not None and array.dtype in (np.uint8, np.float32)
        rows = np.ascontiguousarray(flattened(array), None if compact else np.float64)
        modelled = [column.name for column in form.columns or () if column.is_modelled]
        low, high = (np.fmin.reduce, np.fmax.reduce) if modelled else (np.min, np.max)
        if not -MAX_MAGNITUDE < float(low(rows, None)) <= float(high(rows, None)) < MAX_MAGNITUDE:
            bad = ~(np.abs(rows, dtype=float) < MAX_MAGNITUDE)
            bad &= ~np.isnan(rows) if modelled else True
            row, column = divmod(int(bad.argmax()), rows.shape[1])
            kind = "a missing (NaN)" if np.isnan(rows[row, column]) else "an infinite or huge"
            raise ValueError(
                f"{name} has {kind} value in row {row + 1}, column "
                f"{modelled[column] if modelled else column + 1}. Fill such cells or drop their "
                "rows. Only a table, such as a DataFrame, may have missing values."
            )
        if y is None:
            return cls(name, rows, None, form)
        classes, labels, counts = _classes(y, len(rows))
        return cls(name, rows, labels, replace(form, classes=classes, class_counts=counts))

    @property
    def is_images(self) -> bool:
        return is_picture(self.form.image)

    @cached_property
    def is_thin(self) -> bool:
        """Whether the rows are points in tight clusters, or on a thin curve or sheet."""
        rows = self.rows[:: -(-len(self.rows) // SAMPLES)].astype(float)
        if np.isnan(rows).any() or any(c.kind != "continuous" for c in self.form.columns or ()):
            return False
        spread, nearest = within(Scaling(Reference(rows), standardise=True)(rows, None))
        return bool(nearest.mean() < _THIN * spread)

    @property
    def is_table(self) -> bool:
        return self.form.columns is not None and not self.is_thin

    @property
    def default_space(self) -> str:
        return "cnn" if self.is_images else "tables" if self.is_table else "mlp"

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps(asdict(self.form)).encode())
        digest.update(self.rows.data)
        if self.labels is not None:
            digest.update(self.labels.astype(np.int64).data)
        return digest.hexdigest()

    def split(self, rng: np.random.Generator) -> Split:
        """Hold out 15% twice, up to 1,000 rows each, by class. Every class stays in training.

        A table's oracle learns from the training rows too, so past 300 rows it needs only 10%.
        """
        size = self.held_out or held_out_count(len(self.rows))
        size = min(size, max(len(self.rows) // 10, 300)) if self.is_table else size
        order = stratified_order(self.labels, len(self.rows), rng)
        held = order[: 2 * size]
        if self.labels is not None:
            held = held[np.argsort(self.labels[held], stable=True)]
        parts = (order[2 * size :], held[0::2], held[1::2])
        train, *held_out = (self._part(rng.permutation(indices)) for indices in parts)
        return Split(train, *(Part(rows.astype(float), labels) for rows, labels in held_out))

    def _part(self, indices: NDArray[np.intp]) -> Part:
        return Part(self.rows[indices], None if self.labels is None else self.labels[indices])

    def encoder(self, train: Part, scaling: str) -> Encoder | TableEncoder:
        """Pixels keep their linear scale whatever the space, and share one range if symmetric."""
        if self.form.categorical is not None:
            # Moving each column by itself would take points off their clusters and curves.
            return fit_table(*train, self.form.categorical, calibrate=not self.is_thin)
        if self.form.image is None:
            return Encoder.fit(train.rows, scaling, self.bounds)
        if scaling == "symmetric":
            return Encoder.for_pixels(train.rows)
        return Encoder.fit(train.rows, "minmax")

    def references(self, split: Split) -> tuple[Reference, Reference]:
        """For validation and for the test. What an oracle fits for one serves the other too."""
        validation = Reference(
            *split.validation, self.objectives, *split.train, self.form.shape, self.form.categorical
        )
        return validation, replace(validation, rows=split.test.rows, labels=split.test.labels)


def _numeric(values: Any, name: str) -> NDArray[Any]:
    try:
        array = np.ma.filled(values.astype(float), np.nan) if np.ma.is_masked(values) else values
        array = np.asarray(array)
    except ValueError:
        raise ValueError(
            f"The rows of {name} differ in length. Give a rectangular array."
        ) from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} holds {array.dtype.name} values. Give real numbers only.")
    return array


def _classes(y: Any, rows: int) -> tuple[tuple[Any, ...], Labels, tuple[int, ...]]:
    values = np.asarray(y)
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"The labels have shape {values.shape}. Give one for each of {rows} rows.")
    values = values.ravel()
    listed = values.tolist()
    for row, value in enumerate(listed):
        if not isinstance(value, str | int | float) or value != value or value in ("", np.inf):
            raise ValueError(f"Row {row + 1} has the label {value!r}. Give a name or a number.")
    classes, labels, counts = np.unique(listed, return_inverse=True, return_counts=True)
    if len(classes) > min(MAX_CLASSES, rows // 2):
        raise ValueError(
            f"The labels have {len(classes)} different values in {rows} rows. Give at most "
            f"{MAX_CLASSES} classes of two rows on average, or make the label an ordinary column."
        )
    return tuple(classes.tolist()), labels, tuple(counts.tolist())
