"""Many genomes at once on one GPU, capture included, against a plain eager torch loop on that card.

With `--search`, a timed search on each file instead, following the card's memory.
"""

import argparse
import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

import neuroevo
from autogan.architecture import Layout, Span
from autogan.batches import TrainingSet
from autogan.engines import STREAMS, open_engine
from autogan.state import GANState
from autogan.windows import Shape
from benchmarks.common import ROOT, table
from benchmarks.plain import plain_training

# Without the genes that the plain loop leaves out.
CONVOLUTIONAL = {"extends": "cnn", "latent": "normal", "translation": 0} | {
    **dict.fromkeys(("annealing", "instance_noise", "lasting_noise"), 0.0),
    "networks": {"depth": [1, 2], "layers": {"size": {"min": 16, "max": 64, "log": True}}},
    "generator": {"layers": {"kind": "deconv"}},
    "discriminator": {"layers": {"kind": "conv"}},
}
CASES = {
    "convolutional, 28 × 28": (
        CONVOLUTIONAL,
        Layout((Span("symmetric", 784),), 0, Shape(28, 28, 1)),
    ),
    "dense, 784 variables": ("paper-mlp", Layout((Span("bounded", 784),))),
}


def speeds(space, layout: Layout, args) -> tuple[float, float]:
    """Seconds per iteration and genome. The plain loop has no start-up, so part of it is timed."""
    rng, space = np.random.default_rng(0), neuroevo.Space.load(space)
    genomes = [space.draw(rng) for _ in range(args.genomes)]
    rows = rng.random((10_000, layout.features), np.float32)
    data, resident = TrainingSet.of(rows, None, layout), torch.tensor(rows, device=args.device)

    def ours(genome, iterations=args.iterations):
        start = GANState.initial(genome, layout, 0)
        with open_engine(genome, data, start, "interleaved", args.device) as engine:
            for unit in np.array_split(range(iterations), max(iterations // 100, 1)):
                engine.advance(len(unit))
                engine.state()

    def plain(genome):
        generators, seconds = plain_training(genome, resident, layout), []
        for count in (3, max(args.iterations // 20, 1)):
            began = time.perf_counter()
            *_, generator = itertools.islice(generators, count)
            next(generator.parameters()).sum().item()  # Waits for the device.
            seconds.append((time.perf_counter() - began) / count)
        return seconds[-1]

    theirs = np.mean(list(map(plain, genomes)))
    ours(genomes[0], 2)
    began = time.perf_counter()
    with ThreadPoolExecutor(STREAMS) as pool:
        list(pool.map(ours, genomes))
    return theirs, (time.perf_counter() - began) / args.genomes / args.iterations


def search(path: Path, args) -> list:
    used, out = [], args.folder / path.stem
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(neuroevo.search, path, out=out, time=args.seconds, device="cuda")
        while not future.done():
            free, total = torch.cuda.mem_get_info()
            used.append((total - free) / 2**30)
            time.sleep(1)
    run = future.result()
    neuroevo.sample(run, 100, args.folder / f"{path.stem}.png")
    scores = (f"{run.figures['score'][source]:.3g}" for source in ("model", "real"))
    return [
        path.stem,
        len(run.log),
        *scores,
        *(f"{part.max():.1f}" for part in np.array_split(used, 3)),
    ]


def main() -> None:
    os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = str(STREAMS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--genomes", type=int, default=20)
    parser.add_argument("--iterations", type=int, default=1000)
    parser.add_argument("--search", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "gpu")
    args = parser.parse_args()
    print(args.device if args.device == "cpu" else torch.cuda.get_device_name(args.device))
    if args.search:
        header = ["Data", "Candidates", "Test score", "Real images", "GiB early", "midway", "late"]
        table(header, [search(path, args) for path in args.search])
        return
    times = {name: speeds(*case, args) for name, case in CASES.items()}
    rows = ([n, f"{1e3 * a:.3f}", f"{1e3 * b:.3f}", f"{a / b:.1f}×"] for n, (a, b) in times.items())
    table(["Per iteration and genome", "Eager torch, ms", "Interleaved, ms", "Ratio"], rows)


if __name__ == "__main__":
    main()
