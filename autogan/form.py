"""The form in which data came, so that samples go back in it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.windows import Shape

Label = str | int | float | bool
Array = Any  # NumPy's or torch's.

LEAST_SIDE = 8
_CHANNELS = (1, 2, 3, 4)


def is_channels_first(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[0] in _CHANNELS and shape[2] not in _CHANNELS


def image_of(shape: tuple[int, ...]) -> Shape | None:
    """What a row of that shape is as an image, if it is one."""
    if is_channels_first(shape):
        return Shape(shape[1], shape[2], shape[0])
    if len(shape) == 2 or (len(shape) == 3 and shape[2] in _CHANNELS):
        return Shape(*(*shape, 1)[:3])
    return None


def is_picture(image: Shape | None) -> bool:
    """Whether the defaults treat it as an image. A smaller grid is treated as a table's row."""
    return image is not None and min(image.height, image.width) >= LEAST_SIDE


def flattened(array: Array) -> Array:
    """A row for each item along the first axis. Images go channels last."""
    if is_channels_first(tuple(array.shape[1:])):
        array = array.swapaxes(1, 2).swapaxes(2, 3)
    return array.reshape(len(array), math.prod(array.shape[1:]))


def shaped(rows: Array, shape: tuple[int, ...]) -> Array:
    """The inverse of `flattened`."""
    if is_channels_first(shape):
        return rows.reshape(len(rows), *shape[1:], shape[0]).swapaxes(2, 3).swapaxes(1, 2)
    return rows.reshape(len(rows), *shape)


@dataclass(frozen=True, slots=True)
class Form:
    """An array has a row `shape` and one dtype. A table has `columns`, each with a dtype.

    `classes` are the labels' values and `class_counts` their training counts. `target` names the
    label's column, which stands at `target_position` in a table.
    """

    shape: tuple[int, ...]
    dtypes: tuple[str, ...]
    columns: tuple[str | int, ...] | None = None
    classes: tuple[Label, ...] = ()
    class_counts: tuple[int, ...] = ()
    target: str | int = "y"
    target_position: int | None = None

    @property
    def image(self) -> Shape | None:
        return image_of(self.shape)

    def class_number(self, label: Label) -> int:
        """The class with that value, or with that spelling, as a command line gives it."""
        if not self.classes:
            raise ValueError("This model was trained without labels. Sample it without a label.")
        for number, value in enumerate(self.classes):
            if label in (value, str(value), str(value).removesuffix(".0")):
                return number
        known = ", ".join(map(str, self.classes))
        raise ValueError(f"Unknown label {label!r}. Choose from {known}.")

    def label_values(self, labels: Labels) -> NDArray[Any]:
        values: NDArray[Any] = np.array(self.classes)[labels]
        return values

    def array(self, rows: Rows) -> NDArray[Any]:
        return np.ascontiguousarray(shaped(rows, self.shape), np.result_type(*set(self.dtypes)))

    def table(self, rows: Rows, labels: Labels | None) -> dict[str | int, NDArray[Any]]:
        """Named columns, the label's among them. An array's are called x0, x1 and so on."""
        names = self.columns or [f"x{column}" for column in range(rows.shape[1])]
        dtypes = self.dtypes if self.columns else self.dtypes * len(names)
        columns = [(n, c.astype(t)) for n, c, t in zip(names, rows.T, dtypes, strict=True)]
        if labels is not None:
            position = len(columns) if self.target_position is None else self.target_position
            columns.insert(position, (self.target, self.label_values(labels)))
        return dict(columns)
