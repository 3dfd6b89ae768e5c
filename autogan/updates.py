"""The parts of the update rule that both engines share. `Genome` explains the genes."""

import math
from typing import Any

from autogan.genome import Genome
from autogan.losses import LOSSES

ADAM_EPSILON = 1e-8

Number = Any  # A plain number, or a tensor of one.


def average_decay(averaging: float, step: Number) -> Number:
    """Unlike a fixed decay, this suits a training of any length."""
    return averaging * step / (averaging * step + 1)


def annealed_rate(learning_rate: float, annealing: float, iteration: Number) -> Number:
    return learning_rate / (1 + annealing * iteration / 1000)


def noise_deviation(instance_noise: float, lasting_noise: float, iteration: Number) -> Number:
    return instance_noise / (1 + iteration / 100) + lasting_noise


def weight_bound(genome: Genome, role: str) -> float:
    """The magnitude to which a network's weights are clipped after each step."""
    return LOSSES[genome.loss].clip if role == "discriminator" else math.inf
