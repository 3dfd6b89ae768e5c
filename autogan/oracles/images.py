"""The default oracle for images, cheap enough for a CPU."""

import math

import numpy as np

from autogan.architecture import Stage, initial_weights, matrices
from autogan.batches import Labels, with_labels
from autogan.encoding import Rows
from autogan.engines.compiled import CompiledNetwork
from autogan.oracles.base import Oracle, Reference, spaced
from autogan.oracles.frechet import MOST_REAL, Gaussian
from autogan.simd.vector import Floats
from autogan.windows import Window

_CHANNELS = (16, 32, 64)
_COMPONENTS = 64


class _Extractor:
    """Random convolutions, which see texture, and principal components, which see layout."""

    def __init__(self, reference: Reference) -> None:
        rows, shape = reference.known[0], reference.image
        assert shape is not None
        rows, rng = rows[spaced(len(rows), MOST_REAL)], np.random.default_rng(0)
        self._origin, self._unit = float(rows.mean()), float(rows.std()) or 1.0
        self._stages = []
        for channels in _CHANNELS:
            source, shape = shape, shape.shrunk(2 if min(shape[:2]) > 4 else 1, channels)
            window = Window("down", 3, 2 if min(source[:2]) > 4 else 1)
            self._stages.append(Stage("product", source, shape, (("relu", channels),), 0, window))
        self._weights = initial_weights(self._stages, rng)
        # First filters that sum to zero see edges and speckle, and leave brightness to the rest.
        first = next(matrices(self._stages, self._weights))
        kernels = first[:, :-1].reshape(len(first), 9, -1)
        kernels -= kernels.mean(1, keepdims=True)

        # One round of subspace iteration finds the leading components closely enough.
        centred = self._scaled(rows)
        centred -= centred.mean(0)
        sketch = rng.standard_normal((_COMPONENTS, len(rows)), np.float32) @ centred
        self._axes = np.linalg.qr(((sketch @ centred.T) @ centred).T).Q
        self._spread = float(np.linalg.norm(centred @ self._axes)) / math.sqrt(len(rows)) or 1.0
        self._classes = reference.classes

    def _scaled(self, rows: Rows) -> Floats:
        return ((rows - self._origin) / self._unit).astype(np.float32)

    def __call__(self, rows: Rows, labels: Labels | None) -> tuple[Gaussian, Gaussian]:
        pixels, shape = self._scaled(rows), self._stages[-1].target
        maps = CompiledNetwork(self._stages)(self._weights, pixels).reshape(len(rows), *shape)
        quarters = [
            quarter.mean((1, 2))
            for half in np.array_split(maps, min(2, shape.height), 1)
            for quarter in np.array_split(half, min(2, shape.width), 2)
        ]
        layout = with_labels(pixels @ self._axes / self._spread, labels, self._classes)
        return Gaussian(np.sqrt(np.hstack(quarters))), Gaussian(layout)


class Images(Oracle):
    """The geometric mean of two Fréchet distances, each in per cent of the real features' variance.

    Labels join the principal components, so that a sample of the wrong class counts too.
    """

    name, needs = "images", ("image",)
    extractor = "random convolutions and principal components"

    def __init__(self, reference: Reference) -> None:
        real = reference.at_most(MOST_REAL)
        super().__init__(real)
        self._extract = reference.once(_Extractor)
        self._real = self._extract(real.rows, real.labels)

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        pairs = zip(self._real, self._extract(samples, labels), strict=True)
        texture, layout = (real.distance(fake) / (real.trace or 1.0) for real, fake in pairs)
        return 100 * math.sqrt(texture * layout)
