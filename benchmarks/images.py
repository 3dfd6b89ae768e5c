"""Searches against a standard DCGAN, by Inception FID on 2,000 test images that chose nothing.

The DCGAN gets the iterations that plain eager torch makes on all cores in the same time, with
weight averaging, and its best snapshot by that very FID. They run on the compiled engine in
float32, which takes the same steps. Run it on a quiet machine. Running it again resumes.
"""

import argparse
import itertools
import math
import shutil
import time
from pathlib import Path

import numpy as np
import torch

import neuroevo
from autogan import FID, Reference
from autogan.architecture import Layout, Span
from autogan.batches import TrainingSet
from autogan.engines.compiled import CompiledEngine
from autogan.noise import draw_noise
from autogan.state import GANState
from benchmarks.common import ROOT, show_interval, stored, table
from benchmarks.plain import dcgan, plain_training

TESTED = 2000
SNAPSHOTS = 10
STRATEGIES = {"evolve": {}, "coevolve": {}, "random": {"unguided": True}}
SHORT_DCGAN, RETRAINED = "DCGAN, a fifth of the time", "winner retrained, a fifth of the time"


def load(path: Path) -> tuple[np.ndarray, FID]:
    images = np.random.default_rng(0).permutation(np.load(path)["X"])
    return images[TESTED:], FID(Reference.of(images[:TESTED]), count=TESTED)


def scaled(images: np.ndarray) -> tuple[np.ndarray, Layout]:
    reference = Reference.of(images)
    layout = Layout((Span("symmetric", reference.image.size),), 0, reference.image)
    return (reference.rows / 127.5 - 1).astype(np.float32), layout


def eager_pace(images: np.ndarray, seconds: float = 15) -> float:
    """The DCGAN's iterations a second in plain eager torch, on all cores."""
    rows, layout = scaled(images)
    generators = plain_training(dcgan(), torch.from_numpy(rows), layout)
    next(generators)
    end = time.time() + seconds
    return sum(1 for _ in itertools.takewhile(lambda _: time.time() < end, generators)) / seconds


def baseline(
    images: np.ndarray, fid: FID, seed: int, iterations: float, bfloat16: bool = False
) -> list[float]:
    """The FID of evenly spaced snapshots. In bfloat16, only of the first fifth."""
    (rows, layout), genome, scores = scaled(images), dcgan(), []
    start = GANState.initial(genome, layout, seed)
    engine = CompiledEngine(genome, TrainingSet.of(rows, None, layout), start, bfloat16)
    noise = draw_noise(genome.latent, genome.latent_size, TESTED, seed)
    for _ in range(SNAPSHOTS // 5 if bfloat16 else SNAPSHOTS):
        engine.advance(math.ceil(iterations / SNAPSHOTS))
        scores.append(fid((127.5 * (engine.generate(noise) + 1)).round()))
    return scores


def measure(path: Path, seed: int, args) -> dict[str, float]:
    (images, fid), home = load(path), args.folder / f"{path.stem}-{seed}"

    def scored(name: str, function, **options) -> float:
        def compute() -> float:
            shutil.rmtree(home / name, ignore_errors=True)  # A resumed run would have had longer.
            run = function(images, out=home / name, seed=seed, verbose=False, **options)
            neuroevo.sample(run, 100, home / f"{name}.png")
            return fid(run.model.generate(TESTED, None, 0))

        return stored(home / f"{name}.json", compute)

    iterations = args.seconds * stored(args.folder / "pace.json", lambda: eager_pace(images))
    curve = stored(home / "dcgan.json", lambda: baseline(images, fid, seed, iterations))
    halved = stored(home / "bfloat16.json", lambda: baseline(images, fid, seed, iterations, True))
    winner = {"genome": home / "search", "iterations": 10**9, "time": args.seconds / 5}
    scores = {
        "DCGAN": min(curve),
        "search": scored("search", neuroevo.search, time=args.seconds),
        SHORT_DCGAN: min(curve[: SNAPSHOTS // 5]),
        "its iterations in bfloat16": min(halved),
        RETRAINED: scored("retrained", neuroevo.train, **winner),
    }
    for name in args.strategies:
        options = {"strategy": name, "time": args.compared_seconds, **STRATEGIES[name]}
        scores[f"{name}, {args.compared_seconds:g} s"] = scored(name, neuroevo.search, **options)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help=".npz files of uint8 images, as X")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--strategies", nargs="*", choices=STRATEGIES, default=list(STRATEGIES))
    parser.add_argument("--compared-seconds", type=float, default=120, help="for each strategy")
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "images")
    args = parser.parse_args()
    results = {path: [] for path in args.files}
    for seed, path in itertools.product(range(args.seeds), args.files):
        results[path].append(measure(path, seed, args))
    names = list(results[args.files[0]][0])

    def cells(value) -> list[str]:
        return [show_interval(list(map(value, seeds))) for seeds in results.values()]

    ratios = [("search", "DCGAN"), (RETRAINED, SHORT_DCGAN)]
    rows = [[name, *cells(lambda r, n=name: r[n])] for name in names]
    rows += [[f"{a} / {b}", *cells(lambda r, a=a, b=b: r[a] / r[b])] for a, b in ratios]
    table(["FID", *(path.stem for path in args.files)], rows)


if __name__ == "__main__":
    main()
