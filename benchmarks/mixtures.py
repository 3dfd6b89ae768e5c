"""Timed default searches on Gaussian mixtures, judged on 10,000 rows from `neuroevo sample`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import table
from benchmarks.efficiency import wall_seconds
from benchmarks.problems import rotated
from neuroevo.data.mixtures import MIXTURES

CASES = {
    "gaussians8": (MIXTURES["gaussians8"], "45s"),
    "gaussians25": (MIXTURES["gaussians25"], "60s"),
    "rotated25": (rotated(MIXTURES["gaussians25"], 0.65), "60s"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in args.cases:
            (mixture, limit), data, cells = CASES[name], name, []
            if name not in MIXTURES:
                data = Path(folder, f"{name}.csv")
                np.savetxt(data, mixture.sample(10_000, np.random.default_rng(1)), delimiter=",")
            for seed in args.seeds:
                run, samples = Path(folder, f"{name}-{seed}"), Path(folder, "samples.npy")
                wall = wall_seconds("search", data, "--time", limit, "--seed", seed, "--out", run)
                wall_seconds("sample", run, "-n", 10_000, "--out", samples)
                modes, good = mixture.measure(np.load(samples)).values()
                cells.append(f"{modes:.0f} modes, {good:.1%}, {wall:.0f} s")
                print(name, seed, cells[-1], flush=True)
            rows.append([f"{name}, {limit}", *cells])
    table(["Search", *(f"Seed {seed}" for seed in args.seeds)], rows)


if __name__ == "__main__":
    main()
