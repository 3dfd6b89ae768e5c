"""A genome fitted to the shape of some data: the matrices that both engines build."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autogan.genome import ROLES, Genome
from autogan.simd.vector import Floats

_SPAN_ACTIVATIONS = {"linear": "identity", "bounded": "sigmoid"}


class Span(NamedTuple):
    """Adjacent outputs of G that share a type: `linear`, or `bounded` to (0, 1)."""

    kind: str
    size: int


@dataclass(frozen=True, slots=True)
class Layout:
    """What G must produce. With classes, both networks also read a one-hot label."""

    spans: tuple[Span, ...]
    classes: int = 0

    @property
    def features(self) -> int:
        return sum(span.size for span in self.spans)


class Dense(NamedTuple):
    """A layer, hidden or output. `activations` lists (name, number of units) in order."""

    inputs: int
    init: str
    activations: tuple[tuple[str, int], ...]

    @property
    def outputs(self) -> int:
        return sum(units for _, units in self.activations)

    @property
    def parameters(self) -> int:
        return self.outputs * (self.inputs + 1)


def dense_layers(genome: Genome, layout: Layout, role: str) -> list[Dense]:
    """The layers of the generator or the discriminator, input first."""
    network = genome.network(role)
    if role == "generator":
        inputs = genome.latent_size
        output = tuple((_SPAN_ACTIVATIONS[span.kind], span.size) for span in layout.spans)
    else:
        inputs, output = layout.features, (("identity", 1),)
    inputs += layout.classes
    layers = []
    for layer in network.layers:
        layers.append(Dense(inputs, layer.init, ((layer.activation, layer.size),)))
        inputs = layer.size
    return [*layers, Dense(inputs, network.output_init, output)]


def parameters(genome: Genome, layout: Layout, role: str) -> int:
    return sum(layer.parameters for layer in dense_layers(genome, layout, role))


def matrices(layers: list[Dense], flat: Floats) -> Iterator[Floats]:
    """Views of a network's flat weights, one (outputs, inputs + 1) per layer, bias last."""
    start = 0
    for layer in layers:
        yield flat[start : start + layer.parameters].reshape(layer.outputs, -1)
        start += layer.parameters


def iteration_cost(genome: Genome, layout: Layout) -> int:
    """Floating-point operations in the matrix products of one iteration."""
    g, d = (dense_layers(genome, layout, role) for role in ROLES)
    g_pass, d_pass = (sum(layer.parameters for layer in layers) for layers in (g, d))
    # A full pass is forward, weight gradients and input gradients; first layers skip the last.
    d_update = g_pass + 2 * (3 * d_pass - d[0].parameters)
    g_update = 3 * g_pass - g[0].parameters + 2 * d_pass
    products = genome.discriminator.updates * d_update + genome.generator.updates * g_update
    return 2 * genome.batch_size * products
