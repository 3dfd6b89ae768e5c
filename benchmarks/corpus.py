"""Rebuild the corpus and the shipped priors. Running it again resumes.

Each round searches every problem once, guided by the earlier rounds on its kind of data. The first
round is blind and only teaches the second: the shipped priors are learnt from the later ones.
"""

import argparse
import itertools
import json
import lzma
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import loky
import numpy as np

import neuroevo
from autogan import PRESETS, Genome, Layer, Network
from benchmarks.problems import image_problems, numeric_problems, table_problems
from metamodel import Metamodel
from neuroevo.data import Dataset
from neuroevo.learning import Entry, History, fit_prior, history
from neuroevo.prior import kind_of
from neuroevo.store import Store

ROOT = Path(__file__).parents[1]
CORPUS = ROOT / "runs" / "corpus.jsonl.xz"
PRIORS = ROOT / "neuroevo" / "priors"
ROUNDS = {"points": 3, "arrays": 5, "tables": 5, "images": 5}
EVALUATIONS = {"points": 120, "arrays": 120, "tables": 36, "images": 32}
SPACES = {
    kind: neuroevo.Space.load({"images": "cnn", "tables": "tables"}.get(kind, "mlp"))
    for kind in ROUNDS
}
# The critic starts slowly and loses short races, but seldom collapses in a long training.
NARROWED = {("tables", number): {"extends": "tables", "loss": "wasserstein"} for number in (3, 4)}
# Noise wins short races by hiding detail, and so hides which networks can learn it.
NARROWED |= {("images", number): {"extends": "cnn", "lasting_noise": 0.0} for number in (3, 4)}

# Two plain GANs of types that a short blind search rarely finds. The first leaves the plateau of
# mixtures with many modes, and the second suits skewed columns.
_RECTIFIED = Genome(
    latent="mixed",
    annealing=0.5,
    instance_noise=0.3,
    generator=Network(learning_rate=1e-3, layers=(Layer(size=48),) * 3),
    discriminator=Network(updates=2, learning_rate=4e-3, layers=(Layer(size=48),) * 3),
)
_CRITIC = Genome(
    loss="wasserstein",
    latent_size=32,
    batch_size=64,
    generator=Network(
        learning_rate=2e-3, beta1=0.0, layers=(Layer(size=80, activation="tanh"),) * 2
    ),
    discriminator=Network(updates=3, learning_rate=5e-3, beta1=0.0, layers=(Layer(size=48),) * 2),
)


def _shallow(*discriminator: Layer) -> Genome:
    """The preset for images, with a first map of twice the side in G, and another D."""
    preset = PRESETS["images"]
    layers = [replace(preset.generator.layers[0], size=size) for size in (48, 24)]
    return replace(
        preset,
        generator=replace(preset.generator, layers=layers),
        discriminator=replace(preset.discriminator, layers=discriminator),
    )


_CONV = partial(Layer, kind="conv")
STARTS = {
    ("points", 1): _RECTIFIED,
    ("arrays", 1): _RECTIFIED,
    ("arrays", 2): _CRITIC,
    **{("tables", number): "tables" for number in (0, 3)},
    **{("images", number): "images" for number in range(2)},
    ("images", 3): _shallow(_CONV(size=24), _CONV(size=48), _CONV(size=64)),
    ("images", 4): _shallow(_CONV(size=12, kernel=3, stride=1), _CONV(size=24), _CONV(size=48)),
}


def read_corpus() -> dict[str, History]:
    """Each run's genomes with their places, by `kind/problem/round`."""
    runs: dict[str, History] = {}
    for line in map(json.loads, lzma.decompress(CORPUS.read_bytes()).splitlines()):
        place = np.inf if line["place"] is None else line["place"]
        runs.setdefault(line["run"], []).append(Entry(Genome.from_dict(line["genome"]), place))
    return runs


def write_corpus(runs: dict[str, History]) -> None:
    lines = (
        json.dumps(
            {"run": name, "place": None if place == np.inf else int(place), "genome": g.to_dict()}
        )
        for name, entries in runs.items()
        for g, place, _ in entries
    )
    CORPUS.write_bytes(lzma.compress("\n".join(lines).encode()))


def teaching(runs: dict[str, History], kind: str) -> dict[str, History]:
    """The runs that a kind's prior is learnt from."""
    own = {name: run for name, run in runs.items() if name.startswith(kind)}
    return {name: run for name, run in own.items() if not name.endswith("/0")} or own


def prior_for(runs: dict[str, History], kind: str) -> Metamodel | None:
    histories = list(teaching(runs, kind).values())
    return fit_prior(SPACES[kind], histories) if histories else None


def search_all(
    kind: str, sources: list[Dataset], folder: Path, scheduler: str | None
) -> dict[str, History]:
    """A cluster is given all of a round's searches at once."""
    histories, seconds = {}, 0.0
    for number in range(ROUNDS[kind]):
        prior = prior_for(histories, kind)

        def search(index, data, number=number, prior=prior):
            name = f"{data.name.replace(':', '-')}/{number}"
            if not (Store(folder / name).exists and neuroevo.load(folder / name).figures):
                neuroevo.search(
                    data,
                    out=folder / name,
                    space=NARROWED.get((kind, number), SPACES[kind]),
                    oracle=kind if kind in ("images", "tables") else "neighbours",
                    prior=prior,
                    start=STARTS.get((kind, number)),
                    seed=100 * number + index,
                    evaluations=EVALUATIONS[kind],
                    finalists=False,
                    workers=1,
                    scheduler=scheduler,
                    report=False,
                    verbose=False,
                )
            return f"{kind}/{name}", neuroevo.load(folder / name)

        with ThreadPoolExecutor(len(sources) if scheduler else loky.cpu_count()) as pool:
            for name, run in pool.map(search, itertools.count(), sources):
                histories[name] = history(run)
                seconds += sum(line.seconds for line in run.log)
                print(f"{name:24} {run.best.score:.3f}  {seconds:.0f} CPU s so far", flush=True)
    return histories


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--kinds", nargs="*", choices=ROUNDS, default=list(ROUNDS), help="to search"
    )
    parser.add_argument("--data", type=Path, help="the folder of real data, for the images")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "corpus")
    args = parser.parse_args()
    if "images" in args.kinds and args.data is None:
        parser.error("the images need --data")
    for kind in args.kinds:
        if kind == "images":
            sources = image_problems(args.data)
        elif kind == "tables":
            sources = table_problems()
        else:
            sources = [data for data in numeric_problems() if kind_of(data, SPACES[kind]) == kind]
        others = {name: run for name, run in read_corpus().items() if not name.startswith(kind)}
        write_corpus(others | search_all(kind, sources, args.folder, args.scheduler))
    for kind in ROUNDS:
        prior_for(read_corpus(), kind).save(PRIORS / f"{kind}.json")


if __name__ == "__main__":
    main()
