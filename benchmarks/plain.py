"""An unconditional genome as the standard torch modules and loop that one would write by hand."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from autogan import Genome, Layer, Network
from autogan.activations import ACTIVATIONS
from autogan.architecture import Layout, Stage, network_stages
from autogan.genome import ROLES
from autogan.losses import LOSSES


def _product(stage: Stage) -> list[nn.Module]:
    source, target = stage.source, stage.target
    if stage.window is None:
        maps = [nn.Unflatten(1, (target.channels, *target[:2]))] * (target.positions > 1)
        return [
            *[nn.Flatten()] * (source.positions > 1),
            nn.Linear(source.size, target.size),
            *maps,
        ]
    kind, kernel, stride = stage.window
    sizes, padding = (source.channels, target.channels, kernel), (kernel - stride + 1) // 2
    if kind == "transposed":
        return [nn.ConvTranspose2d(*sizes, stride, padding, (kernel - stride) % 2)]
    if kind == "nearest":
        return [nn.Upsample(target[:2]), nn.Conv2d(*sizes, padding="same")]
    return [nn.Conv2d(*sizes, stride, padding)]


def plain_network(genome: Genome, layout: Layout, role: str) -> nn.Sequential:
    """The sides of any image must be multiples of the strides."""
    module, rng = nn.Sequential(), np.random.default_rng(torch.initial_seed())
    for stage in network_stages(genome, layout, role):
        if stage.kind == "product":
            module.extend(_product(stage))
            weight, bias = list(module.parameters())[-2:]
            matrix = stage.initial(rng)
            weight.data.copy_(torch.tensor(matrix[:, :-1]).reshape(weight.shape))
            bias.data.zero_()
        elif stage.kind == "normalise":
            module.append(
                (nn.BatchNorm2d if stage.target.positions > 1 else nn.BatchNorm1d)(stage.rows)
            )
        elif stage.kind == "dropout":
            module.append(nn.Dropout(stage.rate))
        module.extend(ACTIVATIONS[name].module(nn) for name, _ in stage.activations)
    return module


def plain_training(genome: Genome, rows: torch.Tensor, layout: Layout) -> Iterator[nn.Module]:
    """Yields the generator after each iteration, on the device of the encoded `rows`.

    It computes no needless gradient. Of the genes, it leaves out annealing, noise and
    translation.
    """
    loss, batch, device = LOSSES[genome.loss], genome.batch_size, rows.device
    g, d = modules = [plain_network(genome, layout, role).to(device) for role in ROLES]
    g_adam, d_adam = (
        torch.optim.Adam(module.parameters(), n.learning_rate, (float(n.beta1), float(n.beta2)))
        for module, n in zip(modules, (genome.generator, genome.discriminator), strict=True)
    )
    if layout.image is not None:
        rows = rows.unflatten(1, layout.image).permute(0, 3, 1, 2).contiguous()
    rows = rows if genome.discriminator.is_convolutional else rows.flatten(1)

    def fake():
        noise = torch.empty(batch, genome.latent_size, device=device)
        made = g(noise.uniform_(-1, 1) if genome.latent == "uniform" else noise.normal_())
        return made.reshape(batch, *rows.shape[1:])

    g_weights = list(g.parameters())
    while True:
        for _ in range(genome.discriminator.updates):
            with torch.no_grad():
                generated = fake()
            real = rows[torch.randint(len(rows), (batch,), device=device)]
            d_adam.zero_grad()
            (loss.real(d(real)).mean() + loss.fake(d(generated)).mean()).backward()
            d_adam.step()
            for weights in d.parameters() if genome.loss == "wasserstein" else ():
                weights.data.clamp_(-loss.clip, loss.clip)
        for _ in range(genome.generator.updates):
            g_adam.zero_grad()
            loss.generator(d(fake())).mean().backward(inputs=g_weights)
            g_adam.step()
        yield g


def dcgan(channels: int = 64, learning_rate: float = 2e-4) -> Genome:
    """The standard DCGAN of Radford et al. (2016)."""
    g = [
        Layer(kind="deconv", size=n, activation="relu", init="dcgan", normalisation="batch")
        for n in (2 * channels, channels)
    ]
    d = [
        Layer(kind="conv", size=n, init="dcgan", normalisation=normalisation)
        for n, normalisation in ((channels, "none"), (2 * channels, "batch"))
    ]
    networks = {
        role: Network(learning_rate=learning_rate, output_init="dcgan", layers=layers)
        for role, layers in zip(ROLES, (g, d), strict=True)
    }
    return Genome(latent_size=100, batch_size=64, averaging=0.1, **networks)
