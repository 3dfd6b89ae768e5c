"""The oversampling experiment of Nazari et al. (2023), beside the cheap rivals that it left out.

Each file holds `X` and `y`, with 1 for the minority. Every method sees the training fold alone, and
adds rows until the classes are equal. Running the command again resumes it.
"""

import argparse
import itertools
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.class_weight import compute_sample_weight

from autogan import FID, IS, PRESETS, GANOverSampler, Schedule, Watcher, train
from autogan.balancing import Balancer
from autogan.oracles import make_oracle
from benchmarks.common import ROOT, on_all_cores, stored, table

# By the start of a file's name: the paper's classifier, and its fixed length of training.
HIDDEN = {
    **{"tor": (10,), "cira": (10,), "iscx_defacement": (100, 100), "cic_syscalls_": (100, 100)},
    **dict.fromkeys(("mnist", "fmnist", "kmnist", "cifar"), (5,)),
    "": (20, 20),
}
FIXED = {"mnist": 7000, "kmnist": 7000, "fmnist": 9000, "cifar": 20_000, "": 1500}
ORACLES = ("neighbours", "cas-real", "cas-syn", "cds", "fcd")
INCEPTION = {"is": partial(IS, count=100), "fid": partial(FID, count=100)}
CLASSIFIERS = ("small MLP", "boosted trees")
RIVALS = ("random oversampling", "SMOTE")


def by_name(values: dict, path: Path):
    return next(value for start, value in values.items() if path.name.startswith(start))


def timed(sampler, X, y) -> tuple[np.ndarray, dict]:
    began = time.process_time()
    rows = sampler.fit_resample(X, y)[0][len(X) :]
    return rows, {"seconds": time.process_time() - began}


def samplers(X, y, shape, seed, path, args) -> dict:
    gan = GANOverSampler(random_state=seed, shape=shape)
    smote = SMOTE(random_state=seed, k_neighbors=min(5, y.sum() - 1))
    named = zip(
        (*RIVALS, "GANOverSampler"), (RandomOverSampler(random_state=seed), smote, gan), strict=True
    )
    return {name: timed(sampler, X, y) for name, sampler in named}


def plain(X, y, shape, seed, path, args) -> dict:
    return dict.fromkeys(("none", "class weights"), (X[:0], {}))


def stoppers(X, y, shape, seed, path, args) -> dict:
    """One training, watched by each oracle with the paper's patience. Rows are not refined."""
    genome, fixed = PRESETS[args.genome], by_name(FIXED, path)
    scaling = "symmetric" if args.genome.startswith("paper") else "quantile"
    balancer = Balancer(X, y, shape, scaling, lambda samples: 0, np.random.default_rng(seed))
    watchers = {
        name: Watcher(make_oracle(INCEPTION.get(name, name), balancer.reference), Schedule())
        for name in args.oracles
    }
    task, schedule = balancer.task, Schedule(fixed, None, fixed)
    training = train(
        genome, task, schedule, task.start(genome, seed), watchers=[*watchers.values()]
    )
    pace = training.training_seconds / training.iterations
    watchers["fixed length"] = Watcher(
        task.oracle, schedule, *(getattr(training.checkpoint, n) for n in ("stopper", "snapshot"))
    )
    return {
        name: (
            balancer.new_rows(balancer.model(genome, w.weights), 1, len(y) - 2 * y.sum(), False),
            {
                "best iteration": w.best_iteration,
                "iterations spent": w.iterations,
                "training seconds": pace * w.iterations,
                "oracle seconds": w.oracle_seconds,
            },
        )
        for name, w in watchers.items()
    }


def recipe(X, y, shape, seed, path, args) -> dict:
    from benchmarks.recipe import PaperRecipe

    return {"the paper's recipe": timed(PaperRecipe(seed), X, y)}


GROUPS = {group.__name__: group for group in (plain, samplers, stoppers, recipe)}


def predictions(X, y, weights, test, hidden, steps, seed) -> dict:
    """The small classifier takes as many steps whatever the number of rows."""
    epochs = round(steps / np.ceil(len(X) / 32))
    small = MLPClassifier(
        hidden, batch_size=32, max_iter=epochs, n_iter_no_change=epochs, random_state=seed
    )
    models = zip(
        CLASSIFIERS, (small, HistGradientBoostingClassifier(random_state=seed)), strict=True
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return {name: model.fit(X, y, weights).predict(test) for name, model in models}


def cross_validate(path: Path, repeat: int, group: str, args) -> dict:
    """Each method's F1 for both classes over the pooled folds, and the means of its costs."""
    with np.load(path) as file:
        shape, X, y = file["X"].shape[1:], file["X"].reshape(len(file["y"]), -1), file["y"]
    twins = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=repeat).split(X, y, twins)
    predicted, costs = {}, {}
    for seed, (fitted, tested) in enumerate(folds, 5 * repeat):
        scaler = MinMaxScaler((-1, 1)).fit(X[fitted])
        scale = scaler.transform if len(shape) == 1 else lambda pixels: pixels / 127.5 - 1
        rows, labels, test = scale(X[fitted]), y[fitted], scale(X[tested])
        steps = 20 * np.ceil(2 * (labels == 0).sum() / 32)
        for method, (new, cost) in GROUPS[group](rows, labels, shape, seed, path, args).items():
            both = np.vstack([rows, new]), np.concatenate([labels, np.ones(len(new), int)])
            weights = (
                compute_sample_weight("balanced", labels) if method == "class weights" else None
            )
            outcome = predictions(*both, weights, test, by_name(HIDDEN, path), steps, seed)
            for classifier, values in outcome.items():
                predicted.setdefault(method, {}).setdefault(classifier, y * 0)[tested] = values
            costs.setdefault(method, []).append(cost)
    return {
        method: {c: f1_score(y, p, average=None).tolist() for c, p in predicted[method].items()}
        | {name: np.mean([fold[name] for fold in folds]) for name in folds[0]}
        for method, folds in costs.items()
    }


def run(path: Path, repeat: int, group: str, args) -> dict:
    name = "-".join([group, args.genome, *args.oracles] if group == "stoppers" else [group])
    place = args.folder / path.stem / f"{name}-{repeat}.json"
    return stored(place, lambda: cross_validate(path, repeat, group, args))


def report(results: dict[Path, list[dict]]) -> None:
    methods = list(next(iter(results.values()))[0])

    def values(method, key) -> np.ndarray:
        """(files, repeats, ...)"""
        return np.array([[r[method].get(key, np.nan) for r in own] for own in results.values()])

    minority = {(m, c): values(m, c)[..., 1].mean(1) for m in methods for c in CLASSIFIERS}
    costs = ("best iteration", "iterations spent", "training seconds", "oracle seconds", "seconds")
    table(
        ["Mean", *(f"{c}, {k} F1" for c in CLASSIFIERS for k in ("minority", "majority")), *costs],
        (
            [m, *(f"{values(m, c)[..., k].mean():.3f}" for c in CLASSIFIERS for k in (1, 0))]
            + [f"{values(m, cost).mean():.4g}".replace("nan", "") for cost in costs]
            for m in methods
        ),
    )
    for c in CLASSIFIERS:
        rows = ([m, *(f"{f1:.3f}" for f1 in minority[m, c])] for m in methods)
        table([f"Minority F1, {c}", *(path.stem for path in results)], rows)
        if len(results) > 2:
            matrix = np.corrcoef([minority[m, c] for m in methods]).round(2)
            table(
                [f"Correlation, {c}", *methods],
                ([m, *r] for m, r in zip(methods, matrix, strict=True)),
            )
    if "GANOverSampler" in methods and len(results) > 2:
        print()
        for c, rival in itertools.product(CLASSIFIERS, RIVALS):
            lead = minority["GANOverSampler", c] - minority[rival, c]
            low, high = stats.ttest_1samp(lead, 0).confidence_interval()
            print(
                f"{c}, lead over {rival}: {lead.mean():+.3f} ({low:+.3f} to {high:+.3f} over files)"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of .npz files")
    parser.add_argument("--sets", nargs="+", default=["*"], help="patterns such as 'tor_*'")
    parser.add_argument("--repeats", type=int, default=1, help="of the five-fold split")
    parser.add_argument("--methods", nargs="+", choices=GROUPS, default=list(GROUPS)[:3])
    parser.add_argument("--genome", choices=PRESETS, default="oversampler", help="for the stoppers")
    parser.add_argument("--oracles", nargs="+", choices=[*ORACLES, *INCEPTION], default=ORACLES)
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "oversampling")
    args = parser.parse_args()
    if not (paths := [p for name in args.sets for p in sorted(args.data.glob(f"{name}.npz"))]):
        parser.error(f"{args.data} has no such .npz file")
    cases = list(itertools.product(range(args.repeats), paths, args.methods))
    outcomes = on_all_cores(run, ((path, repeat, group, args) for repeat, path, group in cases))
    results = {path: [{} for _ in range(args.repeats)] for path in paths}
    for (repeat, path, _), outcome in zip(cases, outcomes, strict=True):
        results[path][repeat] |= outcome
    report(results)


if __name__ == "__main__":
    main()
