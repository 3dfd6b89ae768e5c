"""The form in which data came, so that samples go back in it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autogan.batches import Labels
from autogan.encoding import Rows

Label = str | int | float | bool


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
        return rows.astype(np.result_type(*set(self.dtypes))).reshape(len(rows), *self.shape)

    def table(self, rows: Rows, labels: Labels | None) -> dict[str | int, NDArray[Any]]:
        """Named columns, the label's among them. An array's are called x0, x1 and so on."""
        names = self.columns or [f"x{column}" for column in range(rows.shape[1])]
        dtypes = self.dtypes if self.columns else self.dtypes * len(names)
        columns = [(n, c.astype(t)) for n, c, t in zip(names, rows.T, dtypes, strict=True)]
        if labels is not None:
            position = len(columns) if self.target_position is None else self.target_position
            columns.insert(position, (self.target, self.label_values(labels)))
        return dict(columns)
