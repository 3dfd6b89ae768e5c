"""The main job on real data: search one table, learn from it, search another, and sample."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import neuroevo
from benchmarks.common import table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of AutoGAN's tables")
    args = parser.parse_args()
    tor, cira = (args.data / f"{name}_1000_0.1.npz" for name in ("tor", "cira"))
    with tempfile.TemporaryDirectory() as folder:
        first = neuroevo.search(tor, out=Path(folder, "tor"))
        second = neuroevo.search(cira, out=Path(folder, "cira"), prior=neuroevo.learn([first]))
        rows = []
        for path, run in ((tor, first), (cira, second)):
            real, fake = np.load(path)["X"], run.model.sample(10_000, seed=0)
            inside = ((real.min(0) <= fake) & (fake <= real.max(0))).mean()
            scores = (f"{score:.3f}" for score in run.figures["score"].values())
            rows.append([path.stem, *scores, f"{inside:.0%}"])
    table(["Data", "Model", "Gaussian", "Real rows", "Cells within the data's range"], rows)


if __name__ == "__main__":
    main()
