"""The compiled engine against a plain eager torch loop, on one core, on the same random genomes."""

import argparse
import time

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from autogan import Genome
from autogan.architecture import Layout, Span, iteration_cost
from autogan.batches import TrainingSet
from autogan.engines import open_engine
from autogan.genome import ROLES
from autogan.losses import LOSSES
from autogan.state import GANState
from benchmarks.common import table
from benchmarks.plain import plain_network
from neuroevo import Space
from neuroevo.data import open_data


def plain_torch(genome: Genome, rows: torch.Tensor, layout: Layout, iterations: int) -> None:
    """The loop that one would write by hand. It does no averaging and no needless gradients."""
    loss, batch = LOSSES[genome.loss], genome.batch_size
    g, d = (plain_network(genome, layout, role) for role in ROLES)
    g_parameters = list(g.parameters())
    g_adam = torch.optim.Adam(g_parameters, genome.generator.learning_rate)
    d_adam = torch.optim.Adam(d.parameters(), genome.discriminator.learning_rate)

    def noise():
        shape = (batch, genome.latent_size)
        return (
            torch.randn(shape) if genome.latent == "normal" else torch.empty(shape).uniform_(-1, 1)
        )

    for _ in range(iterations):
        for _ in range(genome.discriminator.updates):
            with torch.no_grad():
                fake = g(noise())
            real = rows[torch.randint(len(rows), (batch,))]
            d_adam.zero_grad()
            (loss.real(d(real)).mean() + loss.fake(d(fake)).mean()).backward()
            d_adam.step()
            if genome.loss == "wasserstein":
                for parameter in d.parameters():
                    parameter.data.clamp_(-loss.clip, loss.clip)
        for _ in range(genome.generator.updates):
            g_adam.zero_grad()
            loss.generator(d(g(noise()))).mean().backward(inputs=g_parameters)
            g_adam.step()


def compiled(genome: Genome, data: TrainingSet, layout: Layout, iterations: int) -> None:
    open_engine(genome, data, GANState.initial(genome, layout, 0)).advance(iterations)


def seconds(function, *arguments) -> float:
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def large_product_rates() -> dict[str, float]:
    matrix = np.random.default_rng(0).random((2048, 2048), np.float32)
    tensor = torch.from_numpy(matrix)
    products = {"torch": (torch.matmul, tensor, tensor), "NumPy": (np.matmul, matrix, matrix)}
    return {
        name: 2 * 2048**3 / min(seconds(*product) for _ in range(3)) / 1e9
        for name, product in products.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=200)
    parser.add_argument("--genomes", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # As the compiled engine does.
    threadpool_limits(1)
    rng, space = np.random.default_rng(args.seed), Space.load("paper-mlp")
    genomes = [space.draw(rng) for _ in range(args.genomes)]

    rows = []
    for variables in (10, 784):
        values = ((open_data(f"F5:{variables}").rows[:1000] + 1) / 2).astype(np.float32)
        layout = Layout((Span("bounded", variables),))
        ways = {
            plain_torch: torch.from_numpy(values),
            compiled: TrainingSet.of(values, None, layout),
        }
        for way, data in ways.items():
            way(genomes[0], data, layout, 2)
        times = [
            [seconds(w, g, d, layout, args.iterations) for w, d in ways.items()] for g in genomes
        ]
        theirs, ours = np.sum(times, axis=0) / args.iterations
        rate = sum(iteration_cost(genome, layout) for genome in genomes) / ours / 1e9
        each = [f"{1000 * total / len(genomes):.2f}" for total in (theirs, ours)]
        rows.append([variables, *each, f"{theirs / ours:.1f}×", f"{rate:.0f}"])
    table(["Variables", "Eager torch, ms", "Compiled, ms", "Ratio", "GFLOP/s"], rows)
    for name, rate in large_product_rates().items():
        print(f"2048² product in {name}: {rate:.0f} GFLOP/s")


if __name__ == "__main__":
    main()
