"""Does the default image oracle rank generators as Inception FID does?

The generators are random genomes of `cnn`, trained for random lengths. Running it again resumes.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import stats

from autogan import FID, Images, Model, Schedule, train
from benchmarks.common import ROOT, Problem, on_all_cores, stored, table
from neuroevo import Space

SNAPSHOTS = 30
# Without its slowest genomes, which would give little but noise in so short a training.
SPACE = Space.load(
    {
        "extends": "cnn",
        "networks": {"depth": [1, 2, 3], "layers": {"size": {"min": 8, "max": 64, "log": True}}},
    }
)


def snapshot(problem: Problem, number: int, path: Path) -> Model:
    if not path.exists():
        rng = np.random.default_rng(number)
        genome, length = SPACE.draw(rng), round(100 * 20 ** rng.random())
        schedule = Schedule(length, None, length, work=SPACE.settings.work)
        training = train(genome, problem.task, schedule, problem.task.start(genome, number))
        path.parent.mkdir(parents=True, exist_ok=True)
        Model(
            genome, training.checkpoint.snapshot, problem.task.encoder, problem.dataset.form
        ).save(path)
    return Model.load(path)


def measure(path: Path, folder: Path) -> list:
    with np.load(path) as file:
        order = np.random.default_rng(0).permutation(len(file["y"]))
        images, labels = file["X"][order], file["y"][order]
    problem, home = Problem(images[1500:], SPACE, 0, "images"), folder / path.stem
    cheap, fid, pairs = Images(problem.test), FID(problem.test), []
    for number in range(SNAPSHOTS):
        samples = snapshot(problem, number, home / f"{number}.safetensors").generate(1000, None, 0)
        pairs.append((cheap(samples), stored(home / f"{number}.json", lambda s=samples: fid(s))))
    ours, theirs = np.transpose(pairs)
    better = theirs < np.median(theirs)
    real = images[:1500].reshape(1500, -1).astype(float)
    sets = (real[:1000], real[labels[:1500] < 7][:1000], np.tile(real[:20], (50, 1)))
    return [
        path.stem,
        *(f"{stats.spearmanr(ours[part], theirs[part]).statistic:.2f}" for part in (..., better)),
        f"{theirs.min():.0f} to {theirs.max():.0f}",
        *(f"{score:.2f}" for score in (ours.min(), *map(cheap, sets))),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help=".npz files with X and ten classes y")
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "image-oracle")
    args = parser.parse_args()
    header = ["Data", "Spearman", "in the better half", "FID", "Best snapshot", "Real images"]
    rows = on_all_cores(measure, ((path, args.folder) for path in args.files))
    table([*header, "7 classes of 10", "20 images repeated"], rows)


if __name__ == "__main__":
    main()
