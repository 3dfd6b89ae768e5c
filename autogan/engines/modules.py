"""Networks as torch modules."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn

from autogan.activations import ACTIVATIONS
from autogan.architecture import Dense, Layout, dense_layers, matrices
from autogan.encoding import Encoder
from autogan.genome import Genome
from autogan.noise import draw_noise
from autogan.simd.vector import Floats


class SpanActivations(nn.Module):
    """A different activation for each run of adjacent outputs."""

    def __init__(self, activations: tuple[tuple[str, int], ...]) -> None:
        super().__init__()
        self.sizes = [size for _, size in activations]
        self.parts = nn.ModuleList(ACTIVATIONS[name].module(nn) for name, _ in activations)

    def forward(self, x: Tensor) -> Tensor:
        pairs = zip(self.parts, x.split(self.sizes, dim=1), strict=True)
        return torch.cat([activation(span) for activation, span in pairs], dim=1)


def unflatten(layers: list[Dense], flat: Floats) -> Iterator[Tensor]:
    """Copies of each layer's weight and bias, in the order of `Module.parameters`."""
    for matrix in matrices(layers, flat):
        yield torch.tensor(matrix[:, :-1])
        yield torch.tensor(matrix[:, -1])


def flatten(tensors: Iterable[Tensor]) -> Floats:
    """The inverse of `unflatten`."""
    parts = list(tensors)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return torch.cat([torch.column_stack(pair).ravel() for pair in pairs]).numpy(force=True)


def build(layers: list[Dense], weights: Floats) -> nn.Sequential:
    """A module with these flat weights. It draws nothing from torch's global generator."""
    tensors = unflatten(layers, weights)
    module = nn.Sequential()
    for layer in layers:
        linear = nn.Linear(layer.inputs, layer.outputs, device="meta")
        linear.weight, linear.bias = nn.Parameter(next(tensors)), nn.Parameter(next(tensors))
        spans = SpanActivations(layer.activations)
        module.extend([linear, spans if len(spans.parts) > 1 else spans.parts[0]])
    return module


class TorchModel(nn.Module):
    """A trained generator with its decoder. `network` alone gives the encoded values."""

    knots: Tensor
    whole: Tensor

    def __init__(
        self,
        genome: Genome,
        layout: Layout,
        weights: Floats,
        encoder: Encoder,
        shape: tuple[int, ...],
    ) -> None:
        super().__init__()
        self.network = build(dense_layers(genome, layout, "generator"), weights)
        self.latent, self.latent_size = genome.latent, genome.latent_size
        self.classes, self.interval, self.shape = layout.classes, encoder.interval, shape
        self.register_buffer("knots", torch.tensor(encoder.knots.T, dtype=torch.float32))
        self.register_buffer("whole", torch.tensor(encoder.whole))

    def noise(self, n: int, seed: int = 0) -> Tensor:
        """Draws from the latent distribution on which the generator was trained."""
        drawn = draw_noise(self.latent, self.latent_size, n, seed)
        return torch.tensor(drawn, device=self.knots.device)

    def forward(self, noise: Tensor, labels: Tensor | None = None) -> Tensor:
        if (labels is None) != (self.classes == 0):
            raise ValueError(
                f"Pass class numbers only if there are classes; there are {self.classes}."
            )
        if labels is not None:
            noise = torch.hstack([noise, nn.functional.one_hot(labels, self.classes)])
        (low, high), last = self.interval, len(self.knots) - 1
        position = ((self.network(noise) - low) * (last / (high - low))).clamp(0, last)
        cell = position.long().clamp(max=last - 1)
        rows = self.knots.gather(0, cell).lerp(self.knots.gather(0, cell + 1), position - cell)
        return torch.where(self.whole, rows.round(), rows).reshape(-1, *self.shape)
