"""Networks as torch modules."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from autogan.activations import ACTIVATIONS
from autogan.architecture import (
    GUMBEL_FLOOR,
    NORM_EPSILON,
    NORM_MOMENTUM,
    TEMPERATURE,
    Stage,
    matrices,
)
from autogan.simd.vector import Floats
from autogan.windows import Shape, Window


class Random:
    """Draws on a device, from a generator of its own or else from torch's global one."""

    def __init__(self, device: torch.device, generator: torch.Generator | None = None) -> None:
        self.device, self.generator = device, generator

    def uniform(self, shape: Sequence[int]) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device)

    def normal(self, shape: Sequence[int]) -> Tensor:
        return torch.randn(shape, generator=self.generator, device=self.device)


def _as_maps(x: Tensor, shape: Shape) -> Tensor:
    """A view in torch's order of axes, whose memory stays channels last."""
    return x.unflatten(1, shape).permute(0, 3, 1, 2)


def _as_rows(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1)


def _convolve(x: Tensor, window: Window, target: Shape, weight: Tensor, bias: Tensor) -> Tensor:
    kind, side, stride = window
    kernel = weight.unflatten(1, (side, side, -1)).permute(0, 3, 1, 2)
    large = x.shape[2:] if kind == "down" else target[:2]
    (top, bottom), (left, right) = map(window.padding, large)
    if kind == "transposed":
        x = functional.conv_transpose2d(x, kernel.transpose(0, 1), bias, stride, (top, left))
        return x[:, :, : target.height, : target.width]
    if kind == "nearest":
        x = functional.interpolate(x, scale_factor=stride)[:, :, : target.height, : target.width]
    if (top, left) != (bottom, right):
        x = functional.pad(x, (0, right - left, 0, bottom - top))
    return functional.conv2d(x, kernel, bias, stride if kind == "down" else 1, (top, left))


def _product(stage: Stage, parts: list[Tensor], x: Tensor, labels: Tensor) -> Tensor:
    weight, by_label, bias = parts
    if stage.window is None:
        x = functional.linear(x, weight, bias.flatten())
        return x.addmm(labels, by_label.T) if stage.labels else x
    x = _convolve(_as_maps(x, stage.source), stage.window, stage.target, weight, bias.flatten())
    return _as_rows(x + (labels @ by_label.T)[:, :, None, None] if stage.labels else x)


def _choose(stage: Stage, x: Tensor, random: Random) -> Tensor:
    """Straight-through Gumbel samples. The choices are the last outputs."""
    noisy = x - (GUMBEL_FLOOR - random.uniform(x.shape).clamp(min=1e-20).log()).log()
    parts = [x[:, : stage.spans[0][0]]]
    for start, size in stage.spans:
        logits = noisy[:, start : start + size]
        soft = (logits / TEMPERATURE).softmax(1)
        parts.append((logits == logits.amax(1, keepdim=True)) + (soft - soft.detach()))
    return torch.cat(parts, dim=1)


def _roll(stage: Stage, x: Tensor, random: Random) -> Tensor:
    shifts = ((random.uniform((len(x), 1)) - 0.5) * (2 * stage.reach + 1)).round().long()
    places = (shifts + torch.arange(stage.source.width, device=x.device)) % stage.source.width
    maps = x.unflatten(1, stage.source)
    return maps.gather(2, places[:, None, :, None].expand_as(maps)).flatten(1)


class TorchNetwork(nn.Module):
    """Stages that take and give flat rows. All their weights are one tensor, so that an optimiser's
    step is one operation. `order` lists the place of each in the stored weights."""

    def __init__(self, stages: Sequence[Stage], weights: Floats) -> None:
        super().__init__()
        self.stages = stages
        places = [
            matrix[:, end - width : end]
            for stage, matrix in zip(stages, matrices(stages, np.arange(len(weights))), strict=True)
            for width, end in zip(stage.columns, np.cumsum(stage.columns), strict=True)
        ]
        self._shapes, self._sizes = [p.shape for p in places], [p.size for p in places]
        self.order = np.concatenate([part.ravel() for part in places])
        self.weights = nn.Parameter(torch.from_numpy(weights[self.order]))
        names = {name for stage in stages for name, _ in stage.activations}
        self.activations = nn.ModuleDict({n: ACTIVATIONS[n].module(nn) for n in sorted(names)})

    def _normalise(self, stage: Stage, parts: list[Tensor], x: Tensor, groups: int) -> Tensor:
        scale, shift, mean, variance = (part.flatten() for part in parts)
        settings = (mean.data, variance.data, scale, shift, self.training, NORM_MOMENTUM)
        batches = _as_maps(x, stage.source).chunk(groups)
        done = [_as_rows(functional.batch_norm(b, *settings, NORM_EPSILON)) for b in batches]
        return done[0] if groups == 1 else torch.cat(done)

    def _activate(self, stage: Stage, x: Tensor) -> Tensor:
        if len(stage.activations) < 2:
            return self.activations[stage.activations[0][0]](x) if stage.activations else x
        names, sizes = zip(*stage.activations, strict=True)
        spans = zip(names, x.split(sizes, dim=1), strict=True)
        return torch.cat([self.activations[name](span) for name, span in spans], dim=1)

    def forward(
        self,
        x: Tensor,
        labels: Tensor,
        random: Random | None = None,
        deviation: Tensor | float = 0.0,
        groups: int = 1,
    ) -> Tensor:
        """`labels` are one-hot. The rows form `groups` batches, each normalised by itself."""
        random = random or Random(x.device)
        pieces = map(Tensor.view, self.weights.split(self._sizes), self._shapes)
        for stage in self.stages:
            parts = [next(pieces) for _ in stage.columns]
            if stage.kind == "product":
                x = _product(stage, parts, x, labels)
            elif stage.kind == "normalise":
                x = self._normalise(stage, parts, x, groups)
            elif stage.kind == "embed":
                x = x * (labels @ parts[0].T)
            elif stage.kind == "select":
                x = (x * labels).sum(1, keepdim=True)
            elif stage.kind == "dropout" and self.training:
                x = x * (random.uniform(x.shape) > stage.rate) / (1 - stage.rate)
            elif stage.kind == "choose" and self.training:
                x = _choose(stage, x, random)
            elif stage.kind == "roll" and self.training:
                x = _roll(stage, x, random)
            elif stage.kind == "jitter":
                x = x + deviation * random.normal(x.shape)
            x = self._activate(stage, x)
        return x
