"""Experiments 1 to 3 of Garciarena et al. (2021), in the space paper-mlp. Running it again resumes.

The paper's size is --runs 30 --generations 500 --genomes 100 --variables 10 784.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from autogan import Genome
from benchmarks.common import (
    ROOT,
    Problem,
    geometric_interval,
    on_all_cores,
    show_interval,
    stored,
    table,
)
from metamodel import rank_sets
from neuroevo import Proposal, Space
from neuroevo.learning import Entry, fit_prior
from neuroevo.prior import Prior
from neuroevo.records import Codec
from neuroevo.strategies import Evolve

SPACE = Space.load({"extends": "paper-mlp", "settings": {"window": 1}})
POPULATION = SPACE.settings.population
GROUPS = [(1, 7, 8), (2, 9), (3,), (4,), (5,)]  # Functions that share a Pareto set.
SETS = ("First", "Second", "Random")
STARTS = ("Sampled", "First", "Random")


def evolve(data: str, oracle: str, seed: int, generations: int, first: list[Genome], path: Path):
    """The (genome, loss) of each individual of an unguided run that begins with `first`."""

    class Seeded(Evolve):
        def ask(self, turn):
            return [Proposal(first[turn.id])] if turn.id < len(first) else super().ask(turn)

    def compute():
        search = Problem(data, SPACE, seed, oracle).search(Seeded, guided=False)
        results = itertools.islice(search, POPULATION * (generations + 1))
        return [(result.genome.to_dict(), result.loss) for _, result in results]

    return [Entry(Genome.from_dict(genome), loss) for genome, loss in stored(path, compute)]


def corpus(args) -> dict[tuple[int, int, int], list]:
    """Runs by (function, variables, repeat)."""
    keys = list(
        itertools.product(sorted(itertools.chain(*GROUPS)), args.variables, range(args.runs))
    )
    jobs = (
        (f"F{f}:{n}", "igd", 1000 * f + r, args.generations, [], args.folder / f"F{f}-{n}-{r}.json")
        for f, n, r in keys
    )
    return dict(zip(keys, on_all_cores(evolve, jobs), strict=True))


def sets_of(run: list) -> dict[str, list[Genome]]:
    sets = rank_sets([entry.place for entry in run])
    return {name: [run[i][0] for i in members] for name, members in zip(SETS, sets, strict=True)}


def starts_from(runs: list, count: int, rng) -> dict[str, list[Genome]]:
    """Genomes sampled from a metamodel of the runs, and drawn from their First and Random sets."""
    starts = {"Sampled": Prior(fit_prior(SPACE, runs, "aracne"), SPACE).sample(count, rng)}
    for name in STARTS[1:]:
        pool = [genome for run in runs for genome in sets_of(run)[name]]
        starts[name] = [pool[i] for i in np.resize(rng.permutation(len(pool)), count)]
    return starts


def auc(better, worse) -> float:
    return stats.mannwhitneyu(better, worse).statistic / (len(better) * len(worse))


def recognition(runs: dict, args) -> Figure:
    """Does the metamodel tell a run's best from its others, when its whole group was held out?"""
    codec, aucs = Codec(SPACE), {}
    for group in GROUPS:
        model = fit_prior(SPACE, [r for key, r in runs.items() if key[0] not in group], "aracne")
        for key, run in runs.items():
            if key[0] in group:
                scores = {n: model.score(codec.encode(s)) for n, s in sets_of(run).items()}
                for a, b in itertools.combinations(SETS, 2):
                    aucs.setdefault(f"{a} over {b}", []).append(auc(scores[a], scores[b]))
    p_values = [stats.wilcoxon(np.subtract(values, 0.5)).pvalue for values in aucs.values()]
    rows = zip(aucs.items(), stats.false_discovery_control(p_values), strict=True)
    header = ["Held-out runs", "Mean AUC", "Wilcoxon p, adjusted"]
    table(header, ([name, f"{np.mean(values):.2f}", f"{p:.2g}"] for (name, values), p in rows))
    axes = Figure(figsize=(6, 3), layout="constrained").subplots()
    axes.boxplot(list(aucs.values()), tick_labels=list(aucs))
    axes.axhline(0.5, color="0.7")
    axes.set_ylabel("AUC within a held-out run")
    return axes.figure


def _train_all(data: str, genomes: list[Genome], path: Path) -> list[float]:
    problem = Problem(data, SPACE, 0, "igd")
    return stored(path, lambda: [problem.retrained(g, i) for i, g in enumerate(genomes)])


def sampling(runs: dict, args) -> Figure:
    """Are sampled genomes good on other functions? Only F5's Pareto set is new to the metamodel."""
    sources = [run for key, run in runs.items() if key[0] in (1, 2, 3, 4, 7)]
    starts = starts_from(sources, args.genomes, np.random.default_rng(0))
    targets = [f"F{f}:{n}" for f in (5, 8, 9) for n in args.variables]
    cases = list(itertools.product(targets, STARTS))
    jobs = (
        (t, starts[s], args.folder / f"sampling-{t.replace(':', '-')}-{s}.json") for t, s in cases
    )
    igd = dict(zip(cases, on_all_cores(_train_all, jobs), strict=True))
    figure, rows = Figure(figsize=(3 * len(targets), 3), layout="constrained"), []
    for axes, target in zip(figure.subplots(1, len(targets)), targets, strict=True):
        values = [igd[target, start] for start in STARTS]
        axes.boxplot([np.compress(np.isfinite(v), v) for v in values], tick_labels=STARTS)
        axes.set(title=target, yscale="log", ylabel="test IGD")
        tests = [stats.mannwhitneyu(values[0], other).pvalue for other in values[1:]]
        adjusted = (f"{min(2 * len(targets) * p, 1):.2g}" for p in tests)
        rows.append([target, *(f"{np.median(v):.3f}" for v in values), *adjusted])
    table(["Median IGD", *STARTS, "Sampled against First, Bonferroni p", "against Random"], rows)
    return figure


def initialisation(runs: dict, args) -> Figure:
    """Does an informed first population stay ahead on Gaussian mixtures?"""
    mixtures, seeds = ("gaussians8", "gaussians25"), range(max(args.runs, 5))
    generations = min(args.generations, 20)
    starts = [starts_from(list(runs.values()), POPULATION, np.random.default_rng(s)) for s in seeds]
    cases = list(itertools.product(mixtures, STARTS, seeds))
    jobs = (
        (m, "mmd", seed, generations, starts[seed][s], args.folder / f"{m}-{s}-{seed}.json")
        for m, s, seed in cases
    )
    curves = {}
    for (mixture, start, _), run in zip(cases, on_all_cores(evolve, jobs), strict=True):
        best = np.minimum.accumulate([entry.place for entry in run])[POPULATION - 1 :: POPULATION]
        curves.setdefault((mixture, start), []).append(best)
    figure = Figure(figsize=(7, 3), layout="constrained")
    for axes, mixture in zip(figure.subplots(1, 2), mixtures, strict=True):
        for start in STARTS:
            by_generation = np.transpose(curves[mixture, start])
            middle, low, high = np.transpose(list(map(geometric_interval, by_generation)))
            axes.plot(middle, "o-", label=start)
            axes.fill_between(range(len(middle)), low, high, alpha=0.15)
        axes.set(title=mixture, xlabel="generation", ylabel="best MMD", xticks=range(len(middle)))
    axes.legend()
    rows = (
        [*key, *(show_interval(np.array(c)[:, g]) for g in (0, -1))] for key, c in curves.items()
    )
    table(["Mixture", "Start", "Best MMD at first", "At the end"], rows)
    return figure


EXPERIMENTS = {function.__name__: function for function in (recognition, sampling, initialisation)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--runs", type=int, default=3, help="per function and size")
    parser.add_argument("--generations", type=int, default=3)
    parser.add_argument(
        "--genomes", type=int, default=40, help="per set in the sampling experiment"
    )
    parser.add_argument("--variables", type=int, nargs="+", default=[10])
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "paper")
    args = parser.parse_args()
    args.folder /= f"{args.runs}-{args.generations}-{args.genomes}-{max(args.variables)}"
    runs = corpus(args)
    for name in args.experiments:
        EXPERIMENTS[name](runs, args).savefig(args.folder / f"{name}.png", dpi=90)
    print(f"\nPlots are in {args.folder}")


if __name__ == "__main__":
    main()
