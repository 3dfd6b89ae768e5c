"""A genome fitted to the shape of some data: the stages that both engines build."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autogan.genome import ROLES, Genome, Layer, Network
from autogan.initialisers import INITIALISERS
from autogan.simd.vector import Floats
from autogan.windows import Shape, Window, count_taps

_SPAN_ACTIVATIONS = {"linear": "identity", "bounded": "sigmoid", "categorical": "identity"}

# Batch normalisation and the embedding's start, as in the AutoGAN paper's Keras program.
NORM_EPSILON, NORM_MOMENTUM = 1e-3, 0.2
_EMBEDDING_RANGE = 0.05

TEMPERATURE = 0.5  # Of the softmax through which a choice passes its gradient.
GUMBEL_FLOOR = 1e-7

_WORK_PER_VALUE, _WORK_PER_WEIGHT = 50, 200  # Fitted to timings of random genomes of `cnn`.

SCALE, SHIFT, MEAN, SPREAD = range(4)  # The columns of a normalisation's matrix.


class Span(NamedTuple):
    """Adjacent outputs of G of one type: `linear`, `bounded` to (0, 1), `symmetric` in (-1, 1), or
    the logits of one `categorical` choice."""

    kind: str
    size: int


@dataclass(frozen=True, slots=True)
class Layout:
    """What G must produce. With classes, both networks also read a label."""

    spans: tuple[Span, ...]
    classes: int = 0
    image: Shape | None = None

    @property
    def features(self) -> int:
        return sum(span.size for span in self.spans)


class Stage(NamedTuple):
    """One step of a network, and then `activations`, as (name, channels) in order.

    | Kind | Does | Its matrix has |
    | `product` | a dense layer or, with a `window`, a convolution | weights, label weights, bias |
    | `normalise` | batch normalisation | scale, shift, running mean and variance |
    | `embed` | multiplies by a vector for the label | a column per class |
    | `select` | keeps the label's channel | nothing |
    | `choose` | while training, draws each of `spans` one-hot, with softmax's gradient | nothing |
    | `dropout` | zeroes a share `rate` while training | nothing |
    | `jitter` | adds instance noise while training | nothing |
    | `roll` | shifts each image along its width, cyclically, by up to `reach` at random | nothing |
    """

    kind: str
    source: Shape
    target: Shape
    activations: tuple[tuple[str, int], ...] = ()
    labels: int = 0
    window: Window | None = None
    init: str = "xavier"
    rate: float = 0.0
    reach: int = 0
    spans: tuple[tuple[int, int], ...] = ()  # (start, size)

    @property
    def rows(self) -> int:
        if self.kind == "normalise" or self.window is not None:
            return self.target.channels
        return self.target.size

    @property
    def columns(self) -> tuple[int, ...]:
        """The width of each part of the matrix."""
        if self.kind == "product":
            taps = self.source.positions if self.window is None else self.window.kernel**2
            return taps * self.source.channels, self.labels, 1
        return {"normalise": (1, 1, 1, 1), "embed": (self.labels,)}.get(self.kind, ())

    @property
    def parameters(self) -> int:
        return self.rows * sum(self.columns)

    @property
    def products(self) -> int:
        """Multiplications by a weight, for one row of a batch."""
        if self.window is None:
            return self.parameters if self.kind == "product" else 0
        taps = count_taps(self.window, self.source, self.target)
        return self.rows * (taps * self.source.channels + self.target.positions * (self.labels + 1))

    def initial(self, rng: np.random.Generator) -> NDArray[np.float64]:
        shape = (self.rows, sum(self.columns))
        if self.kind == "product":
            weights = INITIALISERS[self.init](rng, (shape[0], shape[1] - 1))
            return np.hstack([weights, np.zeros((shape[0], 1))])
        if self.kind == "normalise":
            return np.broadcast_to([1.0, 0.0, 0.0, 1.0], shape)
        return rng.uniform(-_EMBEDDING_RANGE, _EMBEDDING_RANGE, shape)


def layer_stages(
    layer: Layer, source: Shape, target: Shape, window: Window | None = None, labels: int = 0
) -> Iterator[Stage]:
    activations = ((layer.activation, target.channels),)
    before = layer.normalisation == "batch"
    yield Stage(
        "product", source, target, () if before else activations, labels, window, layer.init
    )
    if layer.normalisation != "none":
        yield Stage("normalise", target, target, activations if before else ())
    if layer.dropout > 0:
        yield Stage("dropout", target, target, rate=layer.dropout)


_Step = tuple[Shape, Window | None]  # What a layer produces, and how. The last is the output layer.


def _generator_steps(network: Network, output: Shape) -> list[_Step]:
    """Sides are planned backwards from the image. The first map is a dense projection."""
    dense = [layer for layer in network.layers if layer.kind == "dense"]
    steps: list[_Step] = []
    shape, window = output, Window("transposed", network.output_kernel, network.output_stride)
    for layer in reversed(network.layers[len(dense) :]):
        steps.append((shape, window))
        shape = shape.shrunk(window.stride, layer.size)
        kind = "transposed" if layer.kind == "deconv" else "nearest"
        window = Window(kind, layer.kernel, layer.stride)
    return [*((Shape.vector(layer.size), None) for layer in dense), (shape, None), *steps[::-1]]


def _discriminator_steps(network: Network, shape: Shape, outputs: int) -> list[_Step]:
    steps: list[_Step] = []
    for layer in network.layers:
        if layer.kind == "dense":
            steps.append((Shape.vector(layer.size), None))
        else:
            shape = shape.shrunk(layer.stride, layer.size)
            steps.append((shape, Window("down", layer.kernel, layer.stride)))
    return [*steps, (Shape.vector(outputs), None)]


def _translation(image: Shape | None, reach: int) -> list[Stage]:
    """Across, and then down, for which each line of pixels counts as one position."""
    if not reach:
        return []
    if image is None:
        raise ValueError("The genome has a translation, but the data is not images. Set it to 0.")
    lines = Shape(1, image.height, image.width * image.channels)
    return [Stage("roll", shape, shape, reach=reach) for shape in (image, lines)]


@lru_cache(64)
def network_stages(genome: Genome, layout: Layout, role: str) -> tuple[Stage, ...]:
    """The generator or the discriminator, input first."""
    network, stages = genome.network(role), []
    data = layout.image if network.is_convolutional else Shape.vector(layout.features)
    if data is None:
        raise ValueError("The genome has convolutions, but the data is not images. Use dense ones.")
    labels = layout.classes if genome.conditioning == "one_hot" else 0
    # A label is a weak signal as a convolution's bias, so such a D also has an output per class.
    heads = max(labels, 1) if role == "discriminator" and network.is_convolutional else 1
    if role == "generator":
        source, steps = Shape.vector(genome.latent_size), _generator_steps(network, data)
        activations = _SPAN_ACTIVATIONS | {"symmetric": genome.saturation}
        output = tuple((activations[s.kind], s.size // data.positions) for s in layout.spans)
    else:
        source, steps, output = data, _discriminator_steps(network, data, heads), ()
        if genome.instance_noise or genome.lasting_noise:
            stages.append(Stage("jitter", source, source))
        stages += _translation(layout.image, genome.translation)
    if layout.classes > labels:
        stages.append(Stage("embed", source, source, labels=layout.classes))
    for layer, (target, window) in zip(network.layers, steps, strict=False):
        stages += layer_stages(layer, source, target, window, labels)
        source, labels = target, 0
    target, window = steps[-1]
    stages.append(Stage("product", source, target, output, 0, window, network.output_init))
    starts = accumulate((span.size for span in layout.spans), initial=0)
    choices = tuple(
        (at, s.size) for at, s in zip(starts, layout.spans, strict=False) if s.kind == "categorical"
    )
    if choices and role == "generator":
        stages.append(Stage("choose", target, target, spans=choices))
    if heads > 1:
        stages.append(Stage("select", target, Shape.vector(1)))
    return tuple(stages)


def parameters(stages: Sequence[Stage]) -> int:
    return sum(stage.parameters for stage in stages)


def initial_weights(stages: Sequence[Stage], rng: np.random.Generator) -> Floats:
    return np.concatenate([stage.initial(rng).ravel() for stage in stages], dtype=np.float32)


def matrices(stages: Sequence[Stage], flat: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Views of a network's flat weights, one matrix per stage."""
    start = 0
    for stage in stages:
        yield flat[start : start + stage.parameters].reshape(stage.rows, sum(stage.columns))
        start += stage.parameters


def iteration_cost(genome: Genome, layout: Layout) -> int:
    """Floating-point operations in the matrix products of one iteration."""
    g, d = (
        [stage.products for stage in network_stages(genome, layout, role) if stage.products]
        for role in ROLES
    )
    # A full pass is forward, weight gradients and input gradients; first layers skip the last.
    d_update = sum(g) + 2 * (3 * sum(d) - d[0])
    g_update = 3 * sum(g) - g[0] + 2 * sum(d)
    products = genome.discriminator.updates * d_update + genome.generator.updates * g_update
    return 2 * genome.batch_size * products


def iteration_work(genome: Genome, layout: Layout) -> int:
    """The cost, with the other steps counted as the operations that take as long."""
    g, d = (network_stages(genome, layout, role) for role in ROLES)
    g_values, d_values = (sum(stage.target.size for stage in stages) for stages in (g, d))
    g_updates, d_updates = genome.generator.updates, genome.discriminator.updates
    values = d_updates * (g_values + 4 * d_values) + g_updates * 2 * (g_values + d_values)
    weights = g_updates * parameters(g) + d_updates * parameters(d)
    extra = _WORK_PER_VALUE * genome.batch_size * values + _WORK_PER_WEIGHT * weights
    return iteration_cost(genome, layout) + extra
