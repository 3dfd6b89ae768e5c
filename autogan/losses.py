"""Each adversarial loss once: its torch form, and its derivatives for the compiled engine.

A loss has three terms, each a batch mean over D's raw output. D minimises `real` on data plus
`fake` on generated rows; G minimises `generator` on generated rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from autogan.simd.functions import exp, sigmoid
from autogan.simd.jit import inline, switch
from autogan.simd.vector import Vector, at_most, splat

if TYPE_CHECKING:
    from torch import Tensor

REAL, FAKE, GENERATOR = range(3)

_KNEE = 10.0  # Beyond it exp continues as a straight line: no overflow, and still a gradient.
_SMOOTH_LABEL = 0.875


def _softplus(x: Tensor) -> Tensor:
    return x.logaddexp(x.new_zeros(()))


def _exp(x: Tensor) -> Tensor:
    return x.clamp(max=_KNEE).exp() * (1 + (x - _KNEE).relu())


@inline
def _exp_slope(x: Vector) -> Vector:
    return exp(at_most(x, _KNEE))


class Loss(NamedTuple):
    real: Callable[[Tensor], Tensor]
    fake: Callable[[Tensor], Tensor]
    generator: Callable[[Tensor], Tensor]
    slopes: Callable[[Vector], tuple[Vector, Vector, Vector]]
    clip: float = math.inf  # Bound on D's weights, which makes D Lipschitz.


LOSSES = {
    "standard": Loss(
        lambda r: _softplus(-r),
        lambda f: _softplus(f),
        lambda f: _softplus(-f),
        lambda x: (-sigmoid(-x), sigmoid(x), -sigmoid(-x)),
    ),
    "modified": Loss(
        lambda r: _SMOOTH_LABEL * _softplus(-r) + (1 - _SMOOTH_LABEL) * _softplus(r),
        lambda f: _softplus(f),
        lambda f: _softplus(-f),
        lambda x: (sigmoid(x) - _SMOOTH_LABEL, sigmoid(x), -sigmoid(-x)),
    ),
    "forward_kl": Loss(
        lambda r: -r,
        lambda f: _exp(f - 1),
        lambda f: -_exp(f - 1),
        lambda x: (splat(-1), _exp_slope(x - 1), -_exp_slope(x - 1)),
    ),
    "reverse_kl": Loss(
        lambda r: _exp(r),
        lambda f: -1 - f,
        lambda f: 1 + f,
        lambda x: (_exp_slope(x), splat(-1), splat(1)),
    ),
    "pearson": Loss(
        lambda r: -r,
        lambda f: f * f / 4 + f,
        lambda f: -(f * f / 4 + f),
        lambda x: (splat(-1), x * 0.5 + 1, -(x * 0.5 + 1)),
    ),
    "hellinger": Loss(
        lambda r: _exp(-r) - 1,
        lambda f: _exp(f) - 1,
        lambda f: 1 - _exp(f),
        lambda x: (-_exp_slope(-x), _exp_slope(x), -_exp_slope(x)),
    ),
    "least_squares": Loss(
        lambda r: (r - 1) ** 2 / 2,
        lambda f: f * f / 2,
        lambda f: (f - 1) ** 2 / 2,
        lambda x: (x - 1, x, x - 1),
    ),
    "wasserstein": Loss(
        lambda r: -r,
        lambda f: f,
        lambda f: -f,
        lambda x: (splat(-1), splat(1), splat(-1)),
        clip=0.1,
    ),
    "hinge": Loss(
        lambda r: (1 - r).relu(),
        lambda f: (1 + f).relu(),
        lambda f: -f,
        lambda x: (-(x < 1), x > -1, splat(-1)),
    ),
}

loss_slopes = switch([loss.slopes for loss in LOSSES.values()])
