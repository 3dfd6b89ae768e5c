"""The form in which data came, so that samples go back in it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.tables.columns import Column, Label
from autogan.windows import Shape

if TYPE_CHECKING:
    from pandas import DataFrame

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
    """An array has a row `shape` and one dtype. A table has `columns`, and its shape counts those
    that are modelled.

    `classes` are the labels' values and `class_counts` their training counts. `target` names the
    label's column, which stands at `target_position` in a table.
    """

    shape: tuple[int, ...]
    dtype: str
    columns: tuple[Column, ...] | None = None
    classes: tuple[Label, ...] = ()
    class_counts: tuple[int, ...] = ()
    target: str | int = "y"
    target_position: int | None = None
    target_dtype: str | None = None

    def __post_init__(self) -> None:
        if self.categorical is not None and self.shape not in ((len(self.categorical),), ()):
            raise ValueError("A table's shape must count its modelled columns.")

    @property
    def image(self) -> Shape | None:
        return image_of(self.shape)

    @property
    def categorical(self) -> tuple[bool, ...] | None:
        """For a table, which of the modelled columns hold categories."""
        if self.columns is None:
            return None
        return tuple(c.categories is not None for c in self.columns if c.is_modelled)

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
        if self.columns is None:
            return np.ascontiguousarray(shaped(rows, self.shape), self.dtype)
        return np.asarray(self.frame(rows, None).to_numpy())

    def frame(self, rows: Rows, labels: Labels | None, first: int = 0) -> DataFrame:
        """With any label as a column. An array's columns are called x0, x1 and so on. `first` is
        the number of the first row among the samples."""
        import pandas

        table: dict[Any, Any] = {}
        if self.columns is None:
            table = {f"x{n}": own for n, own in enumerate(rows.T.astype(self.dtype))}
        numbers = iter(rows.T)
        for column in self.columns or ():
            if column.is_modelled:
                table[column.name] = column.values(next(numbers))
            else:
                table[column.name] = column.made_up(first, len(rows))
        frame = pandas.DataFrame(table, copy=False)
        if labels is not None:
            values: Any = self.label_values(labels)
            if self.target_dtype:
                target = Column(self.target, "categorical", self.target_dtype, self.classes)
                values = target.values(labels)
            place = len(table) if self.target_position is None else self.target_position
            frame.insert(place, self.target, values)
        return frame
