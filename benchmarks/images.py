"""Searches against a standard DCGAN, by Inception FID on 2,000 test images that chose nothing.

The DCGAN trains in plain eager torch on all cores, with weight averaging, and is given its best
snapshot by that very FID. Run it on a quiet machine. Running it again resumes.
"""

import argparse
import itertools
import shutil
import time
from pathlib import Path

import numpy as np
import torch

import neuroevo
from autogan import FID, Reference
from autogan.architecture import Layout, Span
from autogan.form import flattened
from benchmarks.common import ROOT, show_interval, stored, table
from benchmarks.plain import averaged, dcgan, plain_training

TESTED = 2000
SNAPSHOTS = 10
STRATEGIES = {"evolve": {}, "coevolve": {}, "random": {"unguided": True}}


def load(path: Path) -> tuple[np.ndarray, FID]:
    images = np.random.default_rng(0).permutation(np.load(path)["X"])
    return images[TESTED:], FID(Reference.of(images[:TESTED]), count=TESTED)


def baseline(images: np.ndarray, fid: FID, seed: int, seconds: float) -> list[float]:
    """The FID of evenly spaced snapshots. Scoring them is not counted."""
    torch.manual_seed(seed)
    reference, genome = Reference.of(images), dcgan()
    layout = Layout((Span("symmetric", reference.image.size),), 0, reference.image)
    rows = torch.tensor(reference.rows / 127.5 - 1, dtype=torch.float32)
    generators, scores = averaged(plain_training(genome, rows, layout), genome.averaging), []
    for _ in range(SNAPSHOTS):
        end = time.time() + seconds / SNAPSHOTS
        generator = next(g for g in generators if time.time() > end)
        with torch.no_grad():
            samples = generator(torch.randn(TESTED, genome.latent_size)).numpy()
        scores.append(fid((127.5 * (flattened(samples) + 1)).round()))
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

    curve = stored(home / "dcgan.json", lambda: baseline(images, fid, seed, args.seconds))
    scores = {"DCGAN": min(curve), "DCGAN, a fifth of the time": min(curve[: SNAPSHOTS // 5])}
    for name in args.strategies:
        options = {"strategy": name, "time": args.seconds, **STRATEGIES[name]}
        scores[name] = scored(name, neuroevo.search, **options)
    winner = {"genome": home / args.strategies[0], "iterations": 10**9, "time": args.seconds / 5}
    scores["winner retrained, a fifth of the time"] = scored("retrained", neuroevo.train, **winner)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help=".npz files of uint8 images, as X")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=list(STRATEGIES))
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "images")
    args = parser.parse_args()
    results = {path: [] for path in args.files}
    for seed, path in itertools.product(range(args.seeds), args.files):
        results[path].append(measure(path, seed, args))
    names = list(results[args.files[0]][0])

    def cells(value) -> list[str]:
        return [show_interval(list(map(value, seeds))) for seeds in results.values()]

    ratios = [*((name, names[0]) for name in args.strategies), (names[-1], names[1])]
    rows = [[name, *cells(lambda r, n=name: r[n])] for name in names]
    rows += [[f"{a} / {b}", *cells(lambda r, a=a, b=b: r[a] / r[b])] for a, b in ratios]
    table(["FID", *(path.stem for path in args.files)], rows)


if __name__ == "__main__":
    main()
