"""Timed searches on real tables, beside CTGAN, TVAE, a Gaussian copula and shuffled columns.

Every generator is given 70% of the rows. Column and pair errors are against those rows, and the
other figures against the rest. CTGAN and TVAE run if `ctgan` is installed, which is no dependency.
Run it on a quiet machine. Running it again resumes.
"""

import argparse
import itertools
import shutil
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas
from scipy import stats

import neuroevo
from autogan import Reference
from benchmarks.common import ROOT, stored, table
from neuroevo.data import Dataset, open_data
from neuroevo.fidelity import Fidelity


def searched(frame, target, seed, home, args):
    shutil.rmtree(home / "run", ignore_errors=True)
    options = {"target": target, "time": args.seconds, "seed": seed, "verbose": False}
    return neuroevo.search(frame, out=home / "run", **options).model.sample(len(frame), seed=seed)


def real(frame, target, seed, home, args):
    return frame


def resampled(frame, target, seed, home, args):
    return frame.sample(frac=1, replace=True, random_state=seed)


def shuffled(frame, target, seed, home, args):
    rng = np.random.default_rng(seed)
    return frame.apply(lambda column: column.take(rng.permutation(len(frame))).array)


def copula(frame, target, seed, home, args):
    """On the real margins, with ties and categories spread over their intervals at random."""
    rng, count = np.random.default_rng(seed), len(frame)
    frame = frame.sample(frac=1, random_state=seed)
    orders = {
        name: frame[name].sample(frac=1, random_state=rng).sort_values(kind="stable")
        for name in frame
    }
    places = [order.index.get_indexer(frame.index) for order in orders.values()]
    normal = stats.norm.ppf((np.array(places) + 0.5) / count)
    drawn = rng.multivariate_normal(np.zeros(len(normal)), np.corrcoef(normal), count)
    picks = (stats.norm.cdf(drawn) * count).astype(int).clip(max=count - 1).T
    return pandas.DataFrame(
        {n: order.array.take(p) for (n, order), p in zip(orders.items(), picks, strict=True)}
    )


def rival(name):
    def generate(frame, target, seed, home, args):
        """It takes no missing number, so each is given a flag and the column's median."""
        import ctgan

        numeric = list(frame.select_dtypes("number"))
        given = frame.astype(dict.fromkeys(numeric, float))
        flags = {f"{n} is missing": given[n].isna() for n in numeric if given[n].isna().any()}
        given = given.fillna(given[numeric].median().fillna(0)).assign(**flags)
        discrete = [column for column in given if column not in numeric]
        model = getattr(ctgan, name)()
        model.set_random_state(seed)
        model.fit(given.fillna("").astype(dict.fromkeys(discrete, object)), discrete)
        made = model.sample(len(frame))
        for column in numeric:
            whole = frame[column].dtype.kind in "iu"
            made[column] = made[column].round() if whole else made[column]
            made[column] = made[column].mask(
                made.get(f"{column} is missing", pandas.Series(False, made.index)).astype(bool)
            )
        return made[list(frame)]

    return generate


GENERATORS = {
    "neuroevo": searched,
    "copula": copula,
    "shuffled": shuffled,
    "resampled": resampled,
    "training rows": real,
}
if find_spec("ctgan"):
    GENERATORS |= {name: rival(name) for name in ("CTGAN", "TVAE")}


def numbers(data: Dataset, frame: pandas.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    columns = [
        column.numbers(frame[column.name]) for column in data.form.columns if column.is_modelled
    ]
    return np.column_stack(columns), pandas.Index(data.form.classes).get_indexer(
        frame[data.form.target]
    )


def measure(path: Path, target: str, seed: int, name: str, args) -> dict[str, float]:
    data, home = open_data(path, target=target), args.folder / f"{path.stem}-{seed}"
    frame = data.form.frame(data.rows, data.labels).sample(
        frac=1, random_state=seed, ignore_index=True
    )
    training, held_out = frame[: (cut := round(0.7 * len(frame)))], frame[cut:]

    def compute():
        began = time.time()
        made = numbers(data, GENERATORS[name](training, target, seed, home, args))
        seconds, known = time.time() - began, numbers(data, training)
        test = Reference(*numbers(data, held_out), None, *known, None, data.form.categorical)
        errors = Fidelity(replace(test, rows=known[0], labels=known[1])).errors(*made)
        return Fidelity(test)(*made) | errors | {"seconds": seconds}

    return stored(home / f"{name}.json", compute)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", metavar="FILE:TARGET")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--generators", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "tables")
    args = parser.parse_args()
    rows = []
    for spec, name in itertools.product(args.tables, args.generators):
        path, _, target = spec.rpartition(":")
        seeds = pandas.DataFrame(
            measure(Path(path), target, s, name, args) for s in range(args.seeds)
        )
        rows.append([Path(path).stem, name, *(f"{value:.3f}" for value in seeds.mean())])
    table(["Table", "Generator", *seeds], rows)


if __name__ == "__main__":
    main()
