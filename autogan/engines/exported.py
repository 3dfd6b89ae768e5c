"""A trained model as a torch module."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from autogan.encoding import Encoder
from autogan.engines.modules import TorchNetwork
from autogan.form import shaped
from autogan.noise import draw_noise

if TYPE_CHECKING:
    from autogan.model import Model


class TorchModel(nn.Module):
    """A generator with its decoder, in inference mode. `network` alone gives the encoded values.

    A table comes out as numbers, with categories by position, and its decoder passes no gradient.
    """

    knots: Tensor
    whole: Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        genome, encoder = model.genome, model.encoder
        self.network = TorchNetwork(model.stages, model.weights)
        self.latent, self.latent_size = genome.latent, genome.latent_size
        self.classes, self.shape, self.encoder = model.layout.classes, model.form.shape, encoder
        if isinstance(encoder, Encoder):
            self.register_buffer("knots", torch.tensor(encoder.knots.T, dtype=torch.float32))
            self.register_buffer("whole", torch.tensor(encoder.whole))
        self.eval()

    def noise(self, n: int, seed: int = 0) -> Tensor:
        """Draws from the latent distribution on which the generator was trained."""
        drawn = draw_noise(self.latent, self.latent_size, n, seed)
        return torch.tensor(drawn, device=self.network.weights.device)

    def forward(self, noise: Tensor, labels: Tensor | None = None) -> Tensor:
        if (labels is None) != (self.classes == 0):
            raise ValueError(
                f"Pass class numbers only if there are classes; there are {self.classes}."
            )
        one_hot = noise[:, :0] if labels is None else nn.functional.one_hot(labels, self.classes)
        encoded = self.network(noise, one_hot.to(noise.dtype))
        if not isinstance(self.encoder, Encoder):
            numbers = None if labels is None else labels.numpy(force=True)
            seed = int(torch.randint(2**62, ()))
            decoded = self.encoder.decode(encoded.numpy(force=True), numbers, seed)
            return torch.tensor(decoded).to(encoded)
        (low, high), last = self.encoder.interval, len(self.knots) - 1
        position = ((encoded - low) * (last / (high - low))).clamp(0, last)
        cell = position.long().clamp(max=last - 1)
        rows = self.knots.gather(0, cell).lerp(self.knots.gather(0, cell + 1), position - cell)
        return shaped(torch.where(self.whole, rows.round(), rows), self.shape)
