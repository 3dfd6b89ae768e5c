"""The classifier and the autoencoder that oracles fit, on the compiled engine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autogan.architecture import Layout, Span, Stage, initial_weights, layer_stages, parameters
from autogan.batches import Labels, TrainingSet
from autogan.encoding import Rows
from autogan.engines import kernels
from autogan.engines.compiled import CompiledNetwork
from autogan.engines.plan import Plan
from autogan.genome import Layer
from autogan.noise import Key
from autogan.oracles.base import Reference, spaced
from autogan.oracles.scaling import Scaling, scaling_of
from autogan.simd.vector import Floats
from autogan.state import WEIGHTS
from autogan.windows import Shape

_BATCH = 32
_MOST_ROWS = 10_000
_MOST_PRODUCTS = 1e11  # A second or two. A large data set gets fewer epochs.
_WIDEST = 128  # The autoencoder's widths follow the number of features up to this.


@dataclass(frozen=True, eq=False)
class Fitted:
    """A trained network that reads rows in the data's own units."""

    scaling: Scaling
    stages: Sequence[Stage]
    weights: Floats

    def __call__(self, rows: Rows) -> Floats:
        return CompiledNetwork(self.stages)(self.weights, _inputs(self.scaling, rows))

    def __str__(self) -> str:
        sizes = [stage.target.size for stage in self.stages if stage.kind == "product"]
        return "fitted network " + "-".join(map(str, [self.stages[0].source.size, *sizes]))


def _inputs(scaling: Scaling, rows: Rows) -> Floats:
    return 2 * scaling.rows(rows)  # The paper's data spans -1 to 1.


def _chain(inputs: int, layers: Sequence[Layer]) -> list[Stage]:
    shapes = [Shape.vector(size) for size in (inputs, *(layer.size for layer in layers))]
    return [
        s for step in zip(layers, shapes, shapes[1:], strict=False) for s in layer_stages(*step)
    ]


def _learn(stages: Sequence[Stage], rows: Floats, labels: Labels | None, epochs: int) -> Floats:
    """Adam at its usual settings, always from the same start."""
    classes = 0 if labels is None else stages[-1].target.size
    data = TrainingSet.of(rows, labels, Layout((Span("linear", rows.shape[1]),), classes))
    plan = Plan([stages], classes, _BATCH)
    plan.values(0)[WEIGHTS] = initial_weights(stages, np.random.default_rng(0))
    adam = kernels.Optimiser(*plan.extents[0], 1, 0, 1e-3, 0.9, 0.999, 0.0, 0.0, math.inf)
    seen = min(epochs * len(rows), _MOST_PRODUCTS / (3 * parameters(stages)))
    kernels.learn(plan.chain, data.columns, adam, Key(0), math.ceil(seen / _BATCH))
    return plan.values(0)[WEIGHTS].copy()


def fit_classifier(
    scaling: Scaling, rows: Rows, labels: Labels, classes: int, epochs: int
) -> Fitted:
    """Its outputs are logits."""
    hidden = Layer(size=100, activation="relu")
    inputs = _inputs(scaling, rows)
    stages = _chain(inputs.shape[1], [hidden, hidden, Layer(size=classes, activation="identity")])
    return Fitted(scaling, stages, _learn(stages, inputs, labels, epochs))


def real_classifier(reference: Reference) -> Fitted:
    rows, labels = reference.known
    assert labels is not None
    some, scaling = spaced(len(rows), _MOST_ROWS), scaling_of(reference, standardise=False)
    return fit_classifier(scaling, rows[some], labels[some], reference.classes, epochs=100)


def real_encoder(reference: Reference) -> Fitted:
    """The first half of an autoencoder with widths 2d, d, d / 2, d, 2d."""
    rows, scaling = reference.known[0], scaling_of(reference, standardise=False)
    inputs = _inputs(scaling, rows[spaced(len(rows), _MOST_ROWS)])
    features, width = inputs.shape[1], min(inputs.shape[1], _WIDEST)
    hidden = [Layer(size=size, normalisation="batch") for size in (2 * width, width)]
    code = Layer(size=max(round(width / 2), 1), activation="identity")
    encoder, decoder = _chain(features, [*hidden, code]), _chain(code.size, hidden[::-1])
    output = Stage("product", decoder[-1].target, Shape.vector(features))
    weights = _learn([*encoder, *decoder, output], inputs, None, epochs=200)
    return Fitted(scaling, encoder, weights[: parameters(encoder)])
