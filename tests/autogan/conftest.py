"""Feeds the torch engine the very numbers that the compiled engine draws."""

import numpy as np
import pytest
import torch

from autogan.architecture import network_stages
from autogan.batches import batch_key, fill_rows
from autogan.engines.eager import Draws
from autogan.engines.kernels import pass_key
from autogan.engines.passes import stage_key
from autogan.genome import ROLES
from autogan.losses import FAKE, GENERATOR, REAL
from autogan.noise import LATENTS, Key, fill_noise, normal, split
from autogan.simd.jit import entry
from autogan.simd.vector import LANES, from_blocks, store, uniform, whole_vectors


@entry
def fill_batch(rows, noise, columns, latent, seed, iteration, update):
    for block in range(len(rows)):
        key = split(batch_key(seed, iteration, update), block)
        fill_rows(rows[block], 0, columns, 0, len(columns), key)
        fill_noise(noise[block], 0, latent, noise.shape[1], key)


@entry
def fill_field(field, gaussian, seed, iteration, update, term, stage):
    for block in range(len(field)):
        key = stage_key(pass_key(batch_key(seed, iteration, update), term), stage, block)
        for unit in range(field.shape[1]):
            own = split(key, unit)
            store(field[block], unit * LANES, normal(own) if gaussian else uniform(own))


class CompiledDraws(Draws):
    def __init__(self, genome, data, device="cpu"):
        super().__init__(genome, data, torch.device(device))
        self.genome, self.data = genome, data
        self.g, self.d = (network_stages(genome, data.layout, role) for role in ROLES)

    def seek(self, seed, iteration):
        self.place = [Key(seed), iteration, -1]

    def empty(self, width):
        return np.empty((whole_vectors(self.genome.batch_size), width, LANES), np.float32)

    def tensor(self, blocks):
        return torch.from_numpy(from_blocks(blocks, self.genome.batch_size)).to(self.device)

    def batch(self):
        self.place[2] += 1
        rows, noise = self.empty(len(self.data.columns)), self.empty(self.genome.latent_size)
        latent = list(LATENTS).index(self.genome.latent)
        fill_batch(rows, noise, self.data.columns, latent, *self.place)
        terms = [REAL, FAKE] if self.place[2] < self.genome.discriminator.updates else [GENERATOR]
        self.due = [
            (index, terms[-1:] if index < len(self.g) else terms)
            for index, stage in enumerate(self.g + self.d)
            if stage.kind in ("dropout", "jitter", "choose", "roll")
        ]
        return self.tensor(rows), self.tensor(noise)

    def field(self, shape, gaussian):
        stage, terms = self.due.pop(0)
        fields = [self.empty(shape[1]) for _ in terms]
        for field, term in zip(fields, terms, strict=True):
            fill_field(field, gaussian, *self.place, term, stage)
        return torch.cat(list(map(self.tensor, fields)))

    def uniform(self, shape):
        return self.field(shape, False)

    def normal(self, shape):
        return self.field(shape, True)


@pytest.fixture(scope="session")
def compiled_draws():
    return CompiledDraws
