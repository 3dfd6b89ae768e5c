"""The compiled engine against a plain eager torch loop, on one core, on the same random genomes."""

import argparse
import itertools
import time
from collections import deque
from timeit import timeit

import numpy as np
import torch
from loky import cpu_count
from threadpoolctl import threadpool_limits

from autogan import Genome
from autogan.architecture import Layout, Span, iteration_cost
from autogan.batches import TrainingSet
from autogan.engines.compiled import CompiledEngine
from autogan.state import GANState
from autogan.windows import Shape
from benchmarks.common import table
from benchmarks.plain import dcgan, plain_training
from neuroevo import Space
from neuroevo.data import open_data


def plain_torch(genome: Genome, rows: torch.Tensor, layout: Layout, iterations: int) -> None:
    deque(itertools.islice(plain_training(genome, rows, layout), iterations), 0)


def compiled(genome: Genome, data: TrainingSet, layout: Layout, iterations: int) -> None:
    CompiledEngine(genome, data, GANState.initial(genome, layout, 0)).advance(iterations)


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


def team_gains(genome: Genome, data: TrainingSet, iterations: int) -> list[float]:
    """How much faster all cores are than one, in each of several trials."""
    engine = CompiledEngine(genome, data, GANState.initial(genome, data.layout, 0))

    def wall(threads: int) -> float:
        return timeit(lambda: engine.advance_with(iterations, threads), number=1)

    return [wall(1) / wall(cpu_count()) for _ in range(5)]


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
    dense, image = [space.draw(rng) for _ in range(args.genomes)], Shape(28, 28, 1)
    pictures = Layout((Span("symmetric", image.size),), 0, image)
    cases = {
        **{
            f"{n} variables": (dense, Layout((Span("bounded", n),)), args.iterations)
            for n in (10, 784)
        },
        **{
            f"DCGAN, {n} channels": ([dcgan(n)], pictures, 16 * args.iterations // n)
            for n in (16, 64)
        },
    }
    rows = []
    for name, (genomes, layout, iterations) in cases.items():
        values = ((open_data(f"F5:{layout.features}").rows[:1000] + 1) / 2).astype(np.float32)
        ways = {
            plain_torch: torch.from_numpy(values),
            compiled: TrainingSet.of(values, None, layout),
        }
        for way, data in ways.items():
            way(genomes[0], data, layout, 2)
        times = [[seconds(w, g, d, layout, iterations) for w, d in ways.items()] for g in genomes]
        theirs, ours = np.sum(times, axis=0) / iterations
        rate = sum(iteration_cost(genome, layout) for genome in genomes) / ours / 1e9
        each = [f"{1000 * total / len(genomes):.2f}" for total in (theirs, ours)]
        gains = team_gains(genomes[0], ways[compiled], iterations // 2)
        team = f"{min(gains):.1f}× to {max(gains):.1f}×"
        rows.append([name, *each, f"{theirs / ours:.1f}×", f"{rate:.0f}", team])
    table(["GANs", "Eager torch, ms", "Compiled, ms", "Ratio", "GFLOP/s", "All cores"], rows)
    for name, rate in large_product_rates().items():
        print(f"2048² product in {name}: {rate:.0f} GFLOP/s")


if __name__ == "__main__":
    main()
