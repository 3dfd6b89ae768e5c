"""Each activation once: its torch form, and its value and derivative for the compiled engine."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from autogan.simd.functions import exp, log1p, sigmoid
from autogan.simd.jit import switch
from autogan.simd.vector import Vector, at_least, at_most, splat, where

if TYPE_CHECKING:
    from torch import nn

_LEAK = 0.2


class Activation(NamedTuple):
    """`slope` takes the activation's output, so the backward pass needs nothing else stored."""

    module: Callable[..., nn.Module]  # Takes `torch.nn`, which compiled workers never import.
    value: Callable[[Vector], Vector]
    slope: Callable[[Vector], Vector]


ACTIVATIONS = {
    "identity": Activation(lambda nn: nn.Identity(), lambda x: x, lambda y: splat(1)),
    "relu": Activation(lambda nn: nn.ReLU(), lambda x: at_least(x, 0), lambda y: y > 0),
    "leaky_relu": Activation(
        lambda nn: nn.LeakyReLU(_LEAK),
        lambda x: at_least(x, _LEAK * x),
        lambda y: where(y > 0, 1, _LEAK),
    ),
    "elu": Activation(
        lambda nn: nn.ELU(),
        lambda x: where(x > 0, x, exp(x) - 1),
        lambda y: where(y > 0, 1, y + 1),
    ),
    "softplus": Activation(
        lambda nn: nn.Softplus(),
        lambda x: at_least(x, 0) + log1p(exp(-abs(x))),
        lambda y: where(y < 1e-3, y - y * y * 0.5, 1 - exp(-y)),
    ),
    "softsign": Activation(
        lambda nn: nn.Softsign(),
        lambda x: x / (1 + abs(x)),
        lambda y: (1 - abs(y)) * (1 - abs(y)),
    ),
    "sigmoid": Activation(lambda nn: nn.Sigmoid(), lambda x: sigmoid(x), lambda y: y * (1 - y)),
    "tanh": Activation(
        lambda nn: nn.Tanh(), lambda x: 1 - 2 / (1 + exp(2 * x)), lambda y: 1 - y * y
    ),
    "hardtanh": Activation(
        lambda nn: nn.Hardtanh(), lambda x: at_most(at_least(x, -1), 1), lambda y: abs(y) < 1
    ),
}

activate = switch([activation.value for activation in ACTIVATIONS.values()])
activation_slope = switch([activation.slope for activation in ACTIVATIONS.values()])
