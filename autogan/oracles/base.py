"""What every oracle is: a score for samples, against real rows that the GAN never trains on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from autogan.batches import Labels
from autogan.encoding import Rows

SAMPLES = 1000


@dataclass(frozen=True, slots=True, eq=False)
class Reference:
    """Held-out rows in the data's own units. `objectives` maps a Pareto set to its front.

    `training` rows tell the columns' scales, and the rare values that `rows` happen to lack.
    """

    rows: Rows
    labels: Labels | None = None
    objectives: Callable[[Rows], Rows] | None = None
    training: Rows | None = None
    training_labels: Labels | None = None


class Oracle(ABC):
    """Call it with `count` samples in the data's own units, generated for `labels`."""

    higher_is_better: ClassVar[bool] = False
    needs: ClassVar[tuple[str, ...]] = ()  # The optional fields of `Reference` that it must have.

    def __init__(self, reference: Reference, count: int = SAMPLES) -> None:
        for need in self.needs:
            if getattr(reference, need) is None:
                raise ValueError(
                    f"The {type(self).__name__} oracle needs {need}, which this data lacks. "
                    "Choose another oracle."
                )
        self.count = count
        # Repeating the reference's labels keeps chance in the class counts out of the score.
        self.labels = None if reference.labels is None else np.resize(reference.labels, count)

    @abstractmethod
    def __call__(self, samples: Rows, labels: Labels | None = None) -> float: ...
