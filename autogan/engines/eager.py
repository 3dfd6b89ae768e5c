"""The torch engine: plain modules, autograd and torch's Adam."""

import numpy as np
import torch
from torch import Tensor

from autogan.architecture import Layout, dense_layers
from autogan.batches import TrainingSet, draw_batch
from autogan.engines.modules import build, flatten, unflatten
from autogan.genome import Genome
from autogan.losses import LOSSES
from autogan.simd.vector import Floats
from autogan.state import AVERAGE, MOMENTUM, VARIANCE, WEIGHTS, GANState, NetworkState
from autogan.updates import (
    ADAM_EPSILON,
    annealed_rate,
    average_decay,
    noise_deviation,
    weight_bound,
)

_MOMENTS = {"exp_avg": MOMENTUM, "exp_avg_sq": VARIANCE}


class _Player:
    """One network with its optimiser and its weight average."""

    def __init__(
        self, genome: Genome, layout: Layout, role: str, state: NetworkState, device: str
    ) -> None:
        layers, network = dense_layers(genome, layout, role), genome.network(role)
        self.module = build(layers, state.values[WEIGHTS]).to(device)
        self.average = build(layers, state.values[AVERAGE]).to(device)
        self._parameters = list(self.module.parameters())
        self._steps, self._genome, self._rate = state.steps, genome, network.learning_rate
        self._bound = weight_bound(genome, role)
        betas = (float(network.beta1), float(network.beta2))
        self._adam = torch.optim.Adam(self._parameters, network.learning_rate, betas, ADAM_EPSILON)
        for name, row in _MOMENTS.items():
            moments = unflatten(layers, state.values[row])
            for parameter, moment in zip(self._parameters, moments, strict=True):
                step = torch.tensor(float(state.steps))
                self._adam.state[parameter] |= {name: moment.to(device), "step": step}

    def minimise(self, loss: Tensor, iteration: int) -> None:
        self._adam.param_groups[0]["lr"] = annealed_rate(
            self._rate, self._genome.annealing, iteration
        )
        self._adam.zero_grad()
        loss.backward(inputs=self._parameters)
        self._adam.step()
        self._steps += 1
        decay = average_decay(self._genome.averaging, self._steps)
        with torch.no_grad():
            for weights, average in zip(self._parameters, self.average.parameters(), strict=True):
                average.lerp_(weights.clamp_(-self._bound, self._bound), 1 - decay)

    def state(self) -> NetworkState:
        moments = ([self._adam.state[p][name] for p in self._parameters] for name in _MOMENTS)
        rows = (self._parameters, *moments, self.average.parameters())
        return NetworkState(np.stack([flatten(row) for row in rows]), self._steps)


class TorchEngine:
    def __init__(self, genome: Genome, data: TrainingSet, state: GANState, device: str) -> None:
        self._genome, self._data, self._device = genome, data, device
        self._seed, self._iteration = state.seed, state.iteration
        self._g = _Player(genome, data.layout, "generator", state.generator, device)
        self._d = _Player(genome, data.layout, "discriminator", state.discriminator, device)

    def _batch(self, update: int) -> tuple[Tensor, Tensor]:
        """Real rows and generated ones, as D sees them."""
        drawn = draw_batch(self._genome, self._data, self._seed, self._iteration, update)
        rows, noise, *jitters = (torch.from_numpy(part).to(self._device) for part in drawn)
        features, labels = rows.tensor_split([self._data.layout.features], dim=1)
        generated = self._g.module(torch.hstack([noise, labels]))
        deviation = noise_deviation(self._genome.instance_noise, self._iteration)
        real, fake = (
            torch.hstack([clean + deviation * jitter, labels])
            for clean, jitter in zip((features, generated), jitters, strict=True)
        )
        return real, fake

    @torch.enable_grad()
    def advance(self, iterations: int) -> None:
        loss, d = LOSSES[self._genome.loss], self._d.module
        d_updates = self._genome.discriminator.updates
        for _ in range(iterations):
            for update in range(d_updates):
                with torch.no_grad():
                    real, fake = self._batch(update)
                self._d.minimise(
                    loss.real(d(real)).mean() + loss.fake(d(fake)).mean(), self._iteration
                )
            for update in range(self._genome.generator.updates):
                _, fake = self._batch(d_updates + update)
                self._g.minimise(loss.generator(d(fake)).mean(), self._iteration)
            self._iteration += 1

    @torch.no_grad()
    def generate(self, inputs: Floats) -> Floats:
        outputs: Tensor = self._g.average(torch.tensor(inputs, device=self._device))
        return outputs.numpy(force=True)

    def state(self) -> GANState:
        return GANState(self._g.state(), self._d.state(), self._seed, self._iteration)
