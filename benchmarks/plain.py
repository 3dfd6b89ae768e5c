"""An unconditional genome as the standard torch modules that one would write by hand."""

import numpy as np
import torch
from torch import nn

from autogan import Genome
from autogan.activations import ACTIVATIONS
from autogan.architecture import Layout, Stage, network_stages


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
