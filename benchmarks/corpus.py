"""Rebuild the corpus and the shipped prior. Running it again resumes.

Each round searches every problem once, guided by what the earlier rounds have taught.
"""

import argparse
import json
import lzma
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky
import numpy as np
from sklearn import datasets

import neuroevo
from autogan import Genome, Layer, Network
from neuroevo.data import Dataset, open_data
from neuroevo.data.mixtures import Mixture, grid, ring
from neuroevo.data.sources import mixture_data
from neuroevo.learning import History, fit_prior, history

ROOT = Path(__file__).parents[1]
CORPUS = ROOT / "runs" / "corpus.jsonl.xz"
PRIOR = ROOT / "neuroevo" / "priors" / "mlp.json"

# A plain GAN that leaves the plateau of many-mode mixtures, which a short blind search rarely does.
# The second round starts from it.
START = Genome(
    latent="mixed",
    annealing=0.5,
    instance_noise=0.3,
    generator=Network(learning_rate=1e-3, layers=(Layer(size=48),) * 3),
    discriminator=Network(updates=2, learning_rate=4e-3, layers=(Layer(size=48),) * 3),
)


def rotated(mixture: Mixture, angle: float) -> Mixture:
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return Mixture(mixture.centres @ turn, mixture.deviation)


def problems() -> list[Dataset]:
    """The Pareto groups {F2, F9}, {F5} and {F6} are left out, to test the prior on."""
    rng = np.random.default_rng(0)
    mixtures = {
        "ring6": ring(6, 1.0, 0.03),
        "ring12": ring(12, 3.0, 0.04),
        "grid16": rotated(grid(4, 1.0, 0.03), 0.3),
        "grid36": rotated(grid(6, 1.0, 0.03), 0.9),
        "blobs2": Mixture(rng.uniform(-5, 5, (20, 2)), 0.06),
        "blobs6": Mixture(rng.uniform(-2, 2, (10, 6)), 0.15),
    }
    arrays = {
        "moons": (datasets.make_moons(4000, noise=0.03, random_state=0)[0], None),
        "swiss_roll": (datasets.make_swiss_roll(5000, noise=0.1, random_state=0)[0], None),
        "iris": datasets.load_iris(return_X_y=True),
        "wine": (datasets.load_wine().data, None),
        "cancer": datasets.load_breast_cancer(return_X_y=True),
        "diabetes": (np.column_stack(datasets.load_diabetes(return_X_y=True, scaled=False)), None),
        "digit_table": (datasets.load_digits().data, None),
        "skewed": (
            np.exp(
                datasets.make_classification(3000, 20, n_informative=6, random_state=0)[0]
            ).round(1),
            None,
        ),
    }
    return [
        *(open_data(name) for name in ("F1:10", "F3:10", "F4:6", "F7:30", "digits")),
        *(mixture_data(name, mixture) for name, mixture in mixtures.items()),
        *(Dataset.of(name, *pair) for name, pair in arrays.items()),
    ]


def read_corpus() -> dict[str, History]:
    """Each run's genomes with their places, by `problem/round`."""
    runs: dict[str, History] = {}
    for line in map(json.loads, lzma.decompress(CORPUS.read_bytes()).splitlines()):
        place = np.inf if line["place"] is None else line["place"]
        runs.setdefault(line["run"], []).append((Genome.from_dict(line["genome"]), place))
    return runs


def write_corpus(runs: dict[str, History]) -> None:
    lines = (
        json.dumps(
            {"run": name, "place": None if place == np.inf else int(place), "genome": g.to_dict()}
        )
        for name, entries in runs.items()
        for g, place in entries
    )
    CORPUS.write_bytes(lzma.compress("\n".join(lines).encode()))


def search_all(folder: Path, rounds: int, evaluations: int) -> dict[str, History]:
    space, histories, seconds = neuroevo.Space.load("mlp"), {}, 0.0
    for number in range(rounds):
        stored = folder / f"prior-{number}.json"
        if histories and not stored.exists():
            fit_prior(space, list(histories.values())).save(stored)
        prior = stored if histories else None

        def search(item, number=number, prior=prior):
            index, data = item
            name = f"{data.name.replace(':', '-')}/{number}"
            options = {
                "evaluations": evaluations,
                "finalists": False,
                "workers": 1,
                "verbose": False,
                "start": START if number == 1 else None,
            }
            seed = 100 * number + index
            return name, neuroevo.search(data, out=folder / name, prior=prior, seed=seed, **options)

        with ThreadPoolExecutor(loky.cpu_count()) as pool:
            for name, run in pool.map(search, enumerate(problems())):
                histories[name] = history(run)
                seconds += sum(line.seconds for line in run.log)
                print(f"{name:16} {run.best.score:.3f}  {seconds:.0f} CPU s so far", flush=True)
    return histories


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "corpus")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--evaluations", type=int, default=120)
    parser.add_argument("--refit", action="store_true", help="only refit from the stored corpus")
    args = parser.parse_args()
    if not args.refit:
        write_corpus(search_all(args.folder, args.rounds, args.evaluations))
    fit_prior(neuroevo.Space.load("mlp"), list(read_corpus().values())).save(PRIOR)


if __name__ == "__main__":
    main()
