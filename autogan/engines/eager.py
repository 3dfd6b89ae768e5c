"""The torch engine: autograd and torch's Adam.

An iteration reads its counters from tensors and never waits for the host, so a GPU can replay it.
"""

import math
import time
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from autogan.architecture import Layout, network_stages
from autogan.batches import TrainingSet
from autogan.engines.modules import Random, TorchNetwork
from autogan.genome import Genome
from autogan.losses import LOSSES
from autogan.noise import LATENTS
from autogan.simd.vector import LANES, Floats
from autogan.state import AVERAGE, MOMENTUM, VARIANCE, WEIGHTS, GANState, NetworkState
from autogan.updates import (
    ADAM_EPSILON,
    annealed_rate,
    average_decay,
    noise_deviation,
    weight_bound,
)


@lru_cache(1)
def _resident(data: TrainingSet, device: torch.device) -> Tensor:
    """The rows on the device, once for all candidates."""
    return torch.from_numpy(data.columns[:, :-LANES].T.copy()).to(device)


class Draws(Random):
    """All that a training draws."""

    generator: torch.Generator

    def __init__(self, genome: Genome, data: TrainingSet, device: torch.device) -> None:
        super().__init__(device, torch.Generator(device))
        self._genome, self._rows = genome, _resident(data, device)

    def seek(self, seed: int, iteration: int) -> None:
        # Torch's CPU generator keeps only the low 32 bits of a seed, so they are mixed first.
        self.generator.manual_seed(int(np.random.default_rng([seed, iteration]).integers(2**63)))

    def batch(self) -> tuple[Tensor, Tensor]:
        """Real rows, each followed by any one-hot label, and as many latent rows."""
        genome, size = self._genome, self._genome.batch_size
        picks = torch.randint(len(self._rows), [size], generator=self.generator, device=self.device)
        return self._rows[picks], LATENTS[genome.latent].tensor(self, (size, genome.latent_size))


class _Player:
    """One network with its optimiser and its weight average."""

    def __init__(
        self, genome: Genome, layout: Layout, role: str, state: NetworkState, device: torch.device
    ) -> None:
        stages, network = network_stages(genome, layout, role), genome.network(role)
        self.module = TorchNetwork(stages, state.values[WEIGHTS]).to(device)
        self.average = TorchNetwork(stages, state.values[AVERAGE]).to(device).eval()
        self._genome, self._rate = genome, network.learning_rate
        self._bound = weight_bound(genome, role)
        betas, rate = (float(network.beta1), float(network.beta2)), torch.zeros((), device=device)
        self._adam = torch.optim.Adam(
            [self.module.weights], rate, betas, ADAM_EPSILON, capturable=rate.is_cuda, fused=True
        )
        self._moments = torch.from_numpy(state.values[:, self.module.order].copy()).to(device)
        self._steps = torch.tensor(float(state.steps), device=device)
        self._adam.state[self.module.weights] |= {
            "step": self._steps,
            "exp_avg": self._moments[MOMENTUM],
            "exp_avg_sq": self._moments[VARIANCE],
        }

    def minimise(self, loss: Tensor, iteration: Tensor) -> None:
        genome, weights = self._genome, self.module.weights
        (weights.grad,) = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            rate = annealed_rate(self._rate, genome.annealing, iteration)
            self._adam.param_groups[0]["lr"].copy_(rate)
            self._adam.step()
            if self._bound < math.inf:
                weights.clamp_(-self._bound, self._bound)
            self.average.weights.lerp_(weights, 1 - average_decay(genome.averaging, self._steps))

    def _tensors(self) -> tuple[Tensor, ...]:
        return self.module.weights.data, self.average.weights.data, self._moments, self._steps

    def copy(self) -> list[Tensor]:
        return [tensor.clone() for tensor in self._tensors()]

    def restore(self, copies: list[Tensor]) -> None:
        for tensor, copy in zip(self._tensors(), copies, strict=True):
            tensor.copy_(copy)

    def state(self) -> NetworkState:
        moments = self._moments[MOMENTUM], self._moments[VARIANCE]
        rows = torch.stack([self.module.weights, *moments, self.average.weights])
        values = np.empty(rows.shape, np.float32)
        values[:, self.module.order] = rows.numpy(force=True)
        return NetworkState(values, int(self._steps))


class TorchEngine:
    """With `halved`, products are in bfloat16. Weights, losses and Adam stay in float32."""

    clock = time.thread_time

    def __init__(
        self, genome: Genome, data: TrainingSet, state: GANState, draws: Draws, halved: bool = False
    ) -> None:
        self._precision = partial(
            torch.autocast, draws.device.type, torch.bfloat16, halved, cache_enabled=False
        )
        self._genome, self._features, self.draws = genome, data.layout.features, draws
        self._seed, self._iteration = state.seed, state.iteration
        self._clock = torch.tensor(float(state.iteration), device=draws.device)
        self._g = _Player(genome, data.layout, "generator", state.generator, draws.device)
        self._d = _Player(genome, data.layout, "discriminator", state.discriminator, draws.device)

    def _batch(self) -> tuple[Tensor, Tensor, Tensor]:
        """Real rows, noise, and the labels of both."""
        rows, noise = self.draws.batch()
        real, labels = rows.tensor_split([self._features], dim=1)
        return real, noise, labels

    def _fake(self, noise: Tensor, labels: Tensor) -> Tensor:
        with self._precision():
            return self._g.module(noise, labels, self.draws).float()

    def _judge(self, rows: Tensor, labels: Tensor, groups: int) -> Tensor:
        genome = self._genome
        deviation = noise_deviation(genome.instance_noise, genome.lasting_noise, self._clock)
        with self._precision():
            return self._d.module(rows, labels, self.draws, deviation, groups).float()

    def _judge_both(self, real: Tensor, fake: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
        return self._judge(torch.cat([real, fake]), labels.repeat(2, 1), groups=2).chunk(2)

    def _judge_generated(self, noise: Tensor, labels: Tensor) -> Tensor:
        return self._judge(self._fake(noise, labels), labels, groups=1)

    def _update_discriminator(self) -> None:
        loss, (real, noise, labels) = LOSSES[self._genome.loss], self._batch()
        with torch.no_grad():
            fake = self._fake(noise, labels)
        on_real, on_fake = self._judge_both(real, fake, labels)
        self._d.minimise((loss.real(on_real) + loss.fake(on_fake)).mean(), self._clock)

    def _update_generator(self) -> None:
        loss, (_, noise, labels) = LOSSES[self._genome.loss], self._batch()
        self._g.minimise(loss.generator(self._judge_generated(noise, labels)).mean(), self._clock)

    @torch.enable_grad()
    def iterate(self) -> None:
        for _ in range(self._genome.discriminator.updates):
            self._update_discriminator()
        for _ in range(self._genome.generator.updates):
            self._update_generator()
        self._clock += 1

    def begin(self, iterations: int) -> None:
        """Seed the draws, and count the iterations that the caller is about to run."""
        self.draws.seek(self._seed, self._iteration)
        self._iteration += iterations

    def advance(self, iterations: int) -> None:
        for _ in range(iterations):
            self.begin(1)
            self.iterate()

    @torch.no_grad()
    def generate(self, inputs: Floats) -> Floats:
        rows, latent = torch.tensor(inputs, device=self.draws.device), self._genome.latent_size
        parts = rows.split(4 * self._genome.batch_size)
        outputs = [self._g.average(part[:, :latent], part[:, latent:]) for part in parts]
        return torch.cat(outputs).numpy(force=True)

    def state(self) -> GANState:
        return GANState(self._g.state(), self._d.state(), self._seed, self._iteration)
