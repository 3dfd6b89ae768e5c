"""Weight initialisers. Each takes a generator and the (outputs, inputs) shape of a layer."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

INITIALISERS: dict[str, Callable[[np.random.Generator, tuple[int, int]], NDArray[np.float64]]] = {
    "xavier": lambda rng, shape: rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)),
    "uniform": lambda rng, shape: rng.random(shape),
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "dcgan": lambda rng, shape: 0.02 * rng.standard_normal(shape),
}
