"""A table's columns as numbers, and back. A category is its position, and a missing value NaN."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pandas import Series

Label = str | int | float | bool
Kind = Literal[
    "continuous", "integer", "categorical", "boolean", "date", "constant", "identifier", "text"
]


@dataclass(frozen=True, slots=True)
class Column:
    """A date counts `step` ticks of its dtype. Identifiers and text are not modelled, and nothing
    of them is kept: samples get empty text, and identifiers that count up from `step`."""

    name: str | int
    kind: Kind
    dtype: str
    categories: tuple[Label, ...] | None = None
    ordered: bool = False
    step: int = 1

    @property
    def is_modelled(self) -> bool:
        return self.kind not in ("identifier", "text")

    def numbers(self, values: Series[Any]) -> NDArray[np.float64]:
        import pandas

        if self.categories is not None:
            codes = pandas.Index(self.categories).get_indexer(pandas.Index(values))
            return np.where(codes < 0, np.nan, codes)
        if self.kind == "date":
            return np.where(values.isna(), np.nan, ticks(values) // self.step)
        return values.to_numpy(np.float64, na_value=np.nan)

    def values(self, numbers: NDArray[Any]) -> Series[Any]:
        import pandas

        missing, dtype = np.isnan(numbers), pandas.api.types.pandas_dtype(self.dtype)
        if self.categories is not None:
            codes = np.where(missing, -1, numbers).astype(np.intp)
            known: Any = pandas.Index(self.categories)
            plain = pandas.Series(pandas.Categorical.from_codes(codes, known, self.ordered))
            return plain if self.dtype == "category" else plain.astype(dtype)
        if self.kind == "date":
            whole = np.where(missing, 0, numbers).astype(np.int64) * self.step
            return pandas.Series(whole).astype(dtype).mask(missing)
        return pandas.Series(numbers).astype(dtype)

    def made_up(self, first: int, count: int) -> Series[Any]:
        """Values for the samples from number `first` on."""
        import pandas

        dtype: Any = self.dtype
        if self.kind == "text":
            return pandas.Series(None, range(count), "str").astype(dtype)
        numbers = pandas.Series(np.arange(count) + (self.step + first))
        if pandas.api.types.is_numeric_dtype(dtype):
            return numbers.astype(dtype)
        return ("synthetic-" + numbers.astype("str")).astype(dtype)


def ticks(dates: Series[Any]) -> NDArray[np.int64]:
    """Dates or durations as whole numbers of their dtype's unit."""
    return np.asarray(dates.array.asi8)
