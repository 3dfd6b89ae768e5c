"""Experiment 4 of Garciarena et al. (2021): learn from coevolution on one set of images, and climb
on another, guided and unguided. Both have the same neighbours, inheritance and budget.

Images are shrunk to 14 × 14. Running it again resumes.
"""

import argparse
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky
import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import neuroevo
from benchmarks.common import ROOT, geometric_interval, show_interval, table
from benchmarks.problems import resized

ARMS = ("guided", "unguided")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="an .npz file of images to learn from")
    parser.add_argument("target", type=Path, help="one to climb on")
    parser.add_argument("--runs", type=int, default=4, help="of coevolution")
    parser.add_argument("--pairings", type=int, default=300, help="in each of those")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "climbing")
    args = parser.parse_args()
    source, target = (resized(np.load(path)["X"]) for path in (args.source, args.target))
    space = {"extends": "paper-cnn", "settings": {"work": 1e6, "bout": 200, "pairing": "best"}}
    common = {"space": space, "finalists": False, "workers": 1, "report": False, "verbose": False}

    def coevolve(seed):
        options = {"strategy": "coevolve", "evaluations": args.pairings, "unguided": True}
        return neuroevo.search(
            source, out=args.folder / f"source-{seed}", seed=seed, **options, **common
        )

    def climb(arm, seed):
        options = {"strategy": "climb", "evaluations": args.steps, "window": 1, "seed": seed}
        options |= {"prior": prior} if arm == "guided" else {"unguided": True}
        start = neuroevo.Space.load(space | {"networks": {"depth": 1}}).draw(
            np.random.default_rng(seed)
        )
        run = neuroevo.search(
            target, out=args.folder / f"{arm}-{seed}", start=start, **options, **common
        )
        return np.minimum.accumulate([line.loss for line in run.log])

    with ThreadPoolExecutor(loky.cpu_count()) as pool:
        prior = neuroevo.learn(list(pool.map(coevolve, range(args.runs))))
        cases = zip(*itertools.product(ARMS, range(args.seeds)), strict=True)
        guided, unguided = curves = np.reshape(list(pool.map(climb, *cases)), (2, args.seeds, -1))
    steps = [args.steps // 4, args.steps // 2, args.steps]
    rows = (
        [arm, *(show_interval(own[:, n - 1]) for n in steps)]
        for arm, own in zip(ARMS, curves, strict=True)
    )
    table(["Best score after", *steps], rows)
    for name, n in (("half", steps[1]), ("all", steps[2])):
        ratios = guided[:, n - 1] / unguided[:, -1]
        p = stats.wilcoxon(np.log(ratios)).pvalue
        print(f"Guided with {name} the steps / unguided: {show_interval(ratios)}, p {p:.2g}")
    axes = Figure(figsize=(5, 3), layout="constrained").subplots()
    for arm, own in zip(ARMS, curves, strict=True):
        middle, low, high = np.transpose(list(map(geometric_interval, own.T)))
        axes.plot(range(1, args.steps + 1), middle, label=arm)
        axes.fill_between(range(1, args.steps + 1), low, high, alpha=0.15)
    axes.set(xlabel="evaluations", ylabel="best score", yscale="log")
    axes.legend()
    axes.figure.savefig(args.folder / "climbing.png", dpi=90)


if __name__ == "__main__":
    main()
