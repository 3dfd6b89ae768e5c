"""What every oracle is: a score for samples, against real rows that the GAN never trains on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.form import flattened, image_of
from autogan.windows import Shape

SAMPLES = 1000

_NEEDS = {"labels": "class labels", "image": "images", "objectives": "known objectives (F1 to F9)"}

T = TypeVar("T")


@dataclass(frozen=True, slots=True, eq=False)
class Reference:
    """Held-out rows, flat and in the data's own units. `shape` is that of one before flattening.

    Oracles fit their scales and networks on the `training` rows if there are any. `objectives` maps
    a Pareto set to its front. A table says which columns are `categorical`, and has NaN for missing
    values. Copies made by `dataclasses.replace` share what has been `fitted`.
    """

    rows: Rows
    labels: Labels | None = None
    objectives: Callable[[Rows], Rows] | None = None
    training: Rows | None = None
    training_labels: Labels | None = None
    shape: tuple[int, ...] | None = None
    categorical: tuple[bool, ...] | None = None
    fitted: dict[Any, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, real: Any, labels: Any = None) -> Reference:
        """Check an array of real samples of any shape, and any class numbers from 0."""
        try:
            array = np.asarray(real, np.float64)
        except (TypeError, ValueError) as error:
            kind = type(real).__name__
            raise ValueError(
                f"Give the real data as one array of numbers, not this {kind}."
            ) from error
        if array.ndim < 2 or len(array) < 2 or not array.size:
            raise ValueError(f"The real data has shape {array.shape}. Give (samples, features).")
        if not np.isfinite(array).all():
            raise ValueError("The real data has values that are not finite. Fill or drop them.")
        if labels is not None:
            labels = np.asarray(labels).ravel()
            if len(labels) != len(array):
                raise ValueError(f"There are {len(labels)} labels for {len(array)} real samples.")
            if labels.dtype.kind not in "biuf" or not np.isin(labels, np.arange(2**16)).all():
                raise ValueError("The labels must be class numbers from 0. Encode them first.")
            labels = labels.astype(np.intp)
        return cls(flattened(array), labels, shape=array.shape[1:])

    @property
    def image(self) -> Shape | None:
        return None if self.shape is None else image_of(self.shape)

    @property
    def known(self) -> tuple[Rows, Labels | None]:
        """The rows to fit on, with their labels."""
        if self.training is None:
            return self.rows, self.labels
        return self.training, self.training_labels

    @property
    def classes(self) -> int:
        known = (y for y in (self.labels, self.training_labels) if y is not None)
        return max((int(labels.max()) + 1 for labels in known), default=0)

    def at_most(self, count: int) -> Reference:
        """With no more held-out rows than that."""
        some = spaced(len(self.rows), count)
        labels = None if self.labels is None else self.labels[some]
        return replace(self, rows=self.rows[some], labels=labels)

    def once(self, fit: Callable[..., T], *settings: Any) -> T:
        """`fit(self, *settings)`, which must read only `known`, computed the first time."""
        if (fit, *settings) not in self.fitted:
            self.fitted[fit, *settings] = fit(self, *settings)
        return self.fitted[fit, *settings]


class Oracle(ABC):
    """Call it with `count` flat samples in the data's own units, generated for `labels`."""

    higher_is_better: bool = False
    needs: tuple[str, ...] = ()  # Any of `labels`, `image` and `objectives`.
    needs_conditional: bool = False  # Whether samples must follow the labels asked for.
    name: str | None = None  # The class's own, unless it is given.
    extractor: str | None = None  # The network whose features or predictions are scored.

    def __init__(self, reference: Reference, count: int = SAMPLES) -> None:
        self.check(reference)
        self.count, self.real_count = count, len(reference.rows)
        self.labels = None
        if reference.labels is not None:
            # Following the reference's labels keeps chance in the class counts out of the score.
            self.labels = np.resize(reference.labels[spaced(self.real_count, count)], count)

    def check(self, reference: Reference) -> None:
        """Raise ValueError if the data lacks something that the oracle needs."""
        self.name = self.name or type(self).__name__
        for need in self.needs:
            if getattr(reference, need) is None:
                raise ValueError(
                    f"The {self.name} oracle needs {_NEEDS[need]}, which this data lacks. "
                    "Choose another oracle."
                )

    @property
    def description(self) -> dict[str, Any]:
        """Scores are comparable only where all of this is equal."""
        counts = {"samples": self.count, "real": self.real_count}
        return {"name": self.name, "extractor": self.extractor, **counts}

    @abstractmethod
    def __call__(self, samples: Rows, labels: Labels | None = None) -> float: ...


def spaced(length: int, most: int) -> Any:
    """An index of up to `most` evenly spaced rows, which is fair even if they are sorted."""
    return slice(None) if length <= most else np.arange(most) * length // most
