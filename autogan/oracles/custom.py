"""A plain function as an oracle."""

import inspect
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.form import shaped
from autogan.oracles.base import SAMPLES, Oracle, Reference

Score = Callable[..., Any]


class Custom(Oracle):
    """The function takes samples in the data's own shape. If it has parameters called `labels`,
    `real` or `real_labels`, it is given those too."""

    def __init__(
        self,
        reference: Reference,
        function: Score,
        higher_is_better: bool = False,
        count: int = SAMPLES,
    ) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function, self.higher_is_better = function, higher_is_better
        self._shape = reference.shape or reference.rows.shape[1:]
        signature = inspect.signature(function)
        real = {"real": shaped(reference.rows, self._shape), "real_labels": reference.labels}
        self._real = {name: value for name, value in real.items() if name in signature.parameters}
        self._takes_labels = "labels" in signature.parameters
        try:
            signature.bind(reference.rows, **self._arguments(None))
        except TypeError as error:
            raise ValueError(
                f"Cannot call the oracle {self.name} ({error}). It must take the samples and, if "
                "it likes, labels, real and real_labels by those names."
            ) from None
        super().__init__(reference, count)

    def _arguments(self, labels: Labels | None) -> dict[str, Any]:
        return self._real | ({"labels": labels} if self._takes_labels else {})

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        return float(self._function(shaped(samples, self._shape), **self._arguments(labels)))


def scored_by(
    function: Score, *, higher_is_better: bool = False, count: int = SAMPLES
) -> Callable[[Reference], Oracle]:
    """An oracle from a function, with its direction and the number of samples that it wants."""
    make = partial(Custom, function=function, higher_is_better=higher_is_better, count=count)
    return update_wrapper(make, function, assigned=["__name__"], updated=[])
