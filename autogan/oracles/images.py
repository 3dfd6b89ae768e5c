"""The default oracle for images, cheap enough for a CPU."""

import math

import numpy as np
from numpy.typing import NDArray

from autogan.architecture import Stage, initial_weights, matrices
from autogan.batches import Labels, with_labels
from autogan.encoding import Rows
from autogan.engines.compiled import CompiledNetwork
from autogan.oracles.base import Oracle, Reference, spaced
from autogan.oracles.frechet import MOST_REAL, Gaussian
from autogan.simd.vector import Floats
from autogan.windows import Window

_LAYERS = ((32, 1), (48, 2), (64, 2))  # Channels and stride.
_LARGE = 48**2  # Positions, beyond which a map is always halved.
_LAYOUT_SHARE, _LEAST_VARIANCE = 0.25, 1e-4
_COMPONENTS = 64
_DISCOUNT = 0.8  # Of the distance that chance gives, which would drown small faults.

Features = list[Gaussian]  # Texture and layout.


class _Extractor:
    """Random convolutions, which see texture, and principal components, which see layout."""

    def __init__(self, reference: Reference) -> None:
        rows, shape = reference.known[0], reference.image
        assert shape is not None
        rows, rng = rows[spaced(len(rows), MOST_REAL)], np.random.default_rng(0)
        self._origin, self._unit = float(rows.mean()), float(rows.std()) or 1.0
        self._stages = []
        for channels, stride in _LAYERS:
            stride = 2 if shape.positions > _LARGE else stride if min(shape[:2]) > 4 else 1
            window = Window("down", 3, stride)
            source, shape = shape, shape.shrunk(window.stride, channels)
            self._stages.append(Stage("product", source, shape, (("relu", channels),), 0, window))
        self._weights = initial_weights(self._stages, rng)
        # First filters that sum to zero see edges and speckle, and leave brightness to the rest.
        first = next(matrices(self._stages, self._weights))
        kernels = first[:, :-1].reshape(len(first), 9, -1)
        kernels -= kernels.mean(1, keepdims=True)

        # Flaws show most in directions along which real images hardly vary, so all count equally.
        centred = self._scaled(rows)
        variances, axes = np.linalg.eigh(np.cov(self._texture(centred).T))
        trusted = variances[-min(len(rows) // 4 + 1, len(variances))]
        floor = _LEAST_VARIANCE * variances.mean() or 1.0
        self._whitening = axes / np.sqrt(variances.clip(max(trusted, 0)) + floor)

        # One round of subspace iteration finds the leading components closely enough.
        centred -= centred.mean(0)
        sketch = rng.standard_normal((_COMPONENTS, len(rows)), np.float32) @ centred
        self._axes = np.linalg.qr(((sketch @ centred.T) @ centred).T).Q
        self._spread = float(np.linalg.norm(centred @ self._axes)) / math.sqrt(len(rows)) or 1.0
        self._classes = reference.classes

    def _scaled(self, rows: Rows) -> Floats:
        scaled = np.subtract(rows, self._origin, out=np.empty(rows.shape, np.float32))
        return np.divide(scaled, self._unit, out=scaled)

    def _texture(self, pixels: Floats) -> Floats:
        return np.sqrt(CompiledNetwork(self._stages).channel_means(self._weights, pixels))

    def __call__(self, rows: Rows, labels: Labels | None) -> list[NDArray[np.floating]]:
        pixels = self._scaled(rows)
        layout = with_labels(pixels @ self._axes / self._spread, labels, self._classes)
        return [self._texture(pixels) @ self._whitening, layout]


class Images(Oracle):
    """A weighted geometric mean of two Fréchet distances, in per cent of the features' variance.

    Labels join the principal components, so that a sample of the wrong class counts too.
    """

    name, needs = "images", ("image",)
    extractor = "random convolutions and principal components"

    def __init__(self, reference: Reference) -> None:
        real = reference.at_most(MOST_REAL)
        super().__init__(real)
        self._extract = reference.once(_Extractor)
        features = self._extract(real.rows, real.labels)
        self._real = list(map(Gaussian, features))
        order = np.random.default_rng(0).permutation(self.real_count)
        halves = ([Gaussian(own[half]) for own in features] for half in np.array_split(order, 2))
        # By chance alone, sets of n and m lie apart in proportion to 1 / n + 1 / m.
        self._chance = self._distances(*halves) * (1 + self.real_count / self.count) / 4

    def _distances(self, first: Features, second: Features) -> Rows:
        apart = [a.distance(b) for a, b in zip(first, second, strict=True)]
        return 100 * np.divide(apart, [own.trace or 1.0 for own in self._real])

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        distances = self._distances(self._real, [*map(Gaussian, self._extract(samples, labels))])
        texture, layout = np.maximum(
            distances - _DISCOUNT * self._chance, (1 - _DISCOUNT) * distances
        )
        return float(texture ** (1 - _LAYOUT_SHARE) * layout**_LAYOUT_SHARE)
