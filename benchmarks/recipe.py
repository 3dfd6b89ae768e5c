"""The AutoGAN paper's recipe in plain eager torch: its CGAN, its FCD and a patience of 15."""

import copy

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from autogan import Schedule, Stopper
from autogan.oracles.frechet import Gaussian

LATENT, BATCH = 100, 128


def dense(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Conditional(nn.Module):
    def __init__(self, inputs: int, *layers: nn.Module):
        super().__init__()
        self.embedding, self.body = nn.Embedding(2, inputs), nn.Sequential(*layers)
        nn.init.uniform_(self.embedding.weight, -0.05, 0.05)

    def forward(self, x, labels):
        return self.body(x * self.embedding(labels))


def networks(d: int) -> tuple[nn.Module, nn.Module]:
    g_layers, d_layers = [], []
    for inputs, size in ((LATENT, 256), (256, 512), (512, 1024)):
        g_layers += [dense(inputs, size), nn.LeakyReLU(0.2), nn.BatchNorm1d(size, 1e-3, 0.2)]
    for inputs, dropout in ((d, 0.0), (512, 0.4), (512, 0.4)):
        d_layers += [dense(inputs, 512), nn.LeakyReLU(0.2), nn.Dropout(dropout)]
    generator = Conditional(LATENT, *g_layers, dense(1024, d), nn.Tanh())
    return generator, Conditional(d, *d_layers, dense(512, 1))


def fitted_encoder(X: torch.Tensor) -> nn.Module:
    def half(*sizes):
        hidden = [
            (dense(a, b), nn.BatchNorm1d(b), nn.LeakyReLU(0.3)) for a, b in (sizes[:2], sizes[1:3])
        ]
        return nn.Sequential(*hidden[0], *hidden[1], dense(*sizes[2:]))

    d = X.shape[1]
    whole = nn.Sequential(half(d, 2 * d, d, round(d / 2)), half(round(d / 2), d, 2 * d, d))
    adam = torch.optim.Adam(whole.parameters())
    for _ in range(200):
        for batch in X[torch.randperm(len(X))].tensor_split(len(X) // 16):
            adam.zero_grad()
            mse_loss(whole(batch), batch).backward()
            adam.step()
    return whole[0].eval()


class PaperRecipe:
    def __init__(self, seed: int):
        self.seed = seed

    def fit_resample(self, rows, labels):
        torch.manual_seed(self.seed)
        torch.set_flush_denormal(True)  # As the compiled engine does.
        X, y = torch.tensor(rows, dtype=torch.float32), torch.tensor(labels)
        (g, d), encoder = networks(X.shape[1]), fitted_encoder(X)
        g_adam, d_adam = (torch.optim.Adam(m.parameters(), 2e-4, (0.5, 0.999)) for m in (g, d))
        real = Gaussian(encoder(X).detach().numpy())

        def step(adam, logits, target):
            adam.zero_grad()
            loss = binary_cross_entropy_with_logits(logits, torch.full_like(logits, target))
            loss.backward(inputs=adam.param_groups[0]["params"])
            adam.step()

        @torch.no_grad()
        def generate(generator, classes, noise=None):
            noise = torch.randn(len(classes), LATENT) if noise is None else noise
            return generator.eval()(noise, classes)

        stopper, schedule, best = Stopper(higher_is_better=False), Schedule(patience=15), g
        while stopper.reason_to_stop(schedule) is None:
            for _ in range(schedule.unit):
                picks, noise = torch.randint(len(X), (BATCH,)), torch.randn(BATCH, LATENT)
                step(d_adam, d(X[picks], y[picks]), 1)
                step(d_adam, d(generate(g, y[picks], noise), y[picks]), 0)
                classes = torch.randint(2, (BATCH,))
                step(g_adam, d(g.train()(noise, classes), classes), 1)
            fake = Gaussian(encoder(generate(g, torch.arange(1000) % 2)).detach().numpy())
            iteration = schedule.unit * (len(stopper.curve) + 1)
            stopper = stopper.observe(iteration, real.distance(fake))
            best = best if stopper.failures else copy.deepcopy(g)
        new = torch.ones(len(y) - 2 * int(y.sum()), dtype=torch.long)
        return np.vstack([rows, generate(best, new)]), np.concatenate([labels, new])
