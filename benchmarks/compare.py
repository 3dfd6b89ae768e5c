"""Searches against each other: the winner's retrained test score against CPU seconds.

Every arm has the same space, engine, stopping rule and data. Optuna's 200 trials set the budget T
for each problem and seed. Running the command again resumes it.
"""

import argparse
import itertools
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from autogan import Genome
from benchmarks import rivals
from benchmarks.common import (
    ROOT,
    Problem,
    geometric_interval,
    on_all_cores,
    show_interval,
    stored,
    table,
)
from benchmarks.corpus import read_corpus, teaching
from neuroevo import Space
from neuroevo.learning import Entry, fit_prior
from neuroevo.prior import Prior, choose_prior, kind_of
from neuroevo.strategies import Random

TRIALS = 200
SHARES = (0.05, 0.1, 0.25, 1.0)
ARMS = ("TPE", "unguided", "default", "no ranker", "replay", "prior none", "worst prior", "random")
LAST_SHARE = dict.fromkeys(ARMS, 1.0) | {"random": 0.25, "no ranker": 0.25}


def _past_winners(runs: dict, seed: int) -> list[Genome]:
    """The winners of the prior's runs, latest round first, then the runners-up likewise."""
    rng = np.random.default_rng(seed)
    entries = [
        (place, -int(name.rpartition("/")[2]), rng.random(), genome)
        for name, history in runs.items()
        for genome, place, _ in history
        if place < 5
    ]
    return [entry[-1] for entry in sorted(entries)]


def _trials(problem: Problem, arm: str, pruner: str):
    space, runs = problem.space, teaching(read_corpus(), kind_of(problem.dataset, problem.space))
    if arm == "TPE":
        return rivals.tpe(problem, pruner)
    if arm == "worst prior":
        upside_down = [[Entry(g, -place) for g, place, _ in run] for run in runs.values()]
        search = problem.search(prior=Prior(fit_prior(space, upside_down), space))
    elif arm == "replay":
        search = problem.search(rivals.replaying(_past_winners(runs, problem.seed)), guided=False)
    elif arm == "random":
        search = problem.search(Random, guided=False)
    else:
        prior = (
            choose_prior("builtin", space, problem.dataset)
            if arm in ("default", "no ranker")
            else None
        )
        search = problem.search(prior=prior, guided=arm != "unguided", ranker=arm != "no ranker")
    return ((seconds, result.genome, result.loss) for seconds, result in search)


def _run(trials, count: int, seconds: float) -> dict:
    """Run `count` trials and `seconds`. Keep each new leader, and the time that the count took."""
    leaders, at_count = [], 0.0
    for number, (spent, genome, loss) in enumerate(trials, 1):
        if not leaders or loss < leaders[-1][2]:
            leaders.append((spent, genome.to_dict(), loss))
        at_count = spent if number == count else at_count
        if number >= count and spent >= seconds:
            break
    return {"leaders": leaders, "trials": number, "seconds": at_count}


def compare(data: str, seed: int, arms: list[str], pruner: str, folder: Path) -> dict:
    """Each arm's retrained score at shares of T and of U, the time of 200 unguided trials."""
    problem, home = Problem(data, Space.load("mlp"), seed), folder / f"{Path(data).stem}-{seed}"
    warm = problem.space.draw(np.random.default_rng(0))
    problem.retrained(warm)  # No arm pays for loading the kernels.
    times, scores = {}, {}
    for arm in arms:

        def measure(arm=arm):
            count, most = TRIALS if arm in ("TPE", "unguided") else 1, LAST_SHARE[arm]
            run = _run(_trials(problem, arm, pruner), count, most * times.get("TPE", 0))
            budget = times.get("TPE", run["seconds"])
            moments = {str(share): share * budget for share in SHARES if share <= most}
            if arm == "unguided":
                moments["U"] = run["seconds"]
            if arm == "default" and "unguided" in times:
                moments["U/10"] = times["unguided"] / 10
            for name, moment in moments.items():
                leaders = [entry for entry in run["leaders"] if entry[0] <= moment]
                run[name] = problem.retrained(
                    Genome.from_dict((leaders or run["leaders"][:1])[-1][1])
                )
            return run

        name = f"TPE-{pruner}" if arm == "TPE" else arm
        scores[arm] = stored(home / f"{name}.json", measure)
        times[arm] = scores[arm]["seconds"]
    return scores


# (arm, moment, rival, moment).
CLAIMS = [
    *(("default", str(share), "TPE", "1.0") for share in SHARES[:-1]),
    ("default", "U/10", "unguided", "U"),
    *(
        ("default", share, arm, share)
        for arm in ARMS
        if arm != "default"
        for share in ("0.25", "1.0")
    ),
    ("no ranker", "0.25", "unguided", "0.25"),
    ("no ranker", "0.25", "unguided", "1.0"),
    ("prior none", "1.0", "TPE", "1.0"),
    ("worst prior", "1.0", "prior none", "1.0"),
]


def report(results: dict[str, list[dict]], arms: list[str], picture: Path) -> None:
    def cells(function) -> list[str]:
        groups = [*results.values(), sum(results.values(), [])]  # noqa: RUF017
        return [show_interval([function(seed) for seed in seeds]) for seeds in groups]

    header, first = [*results, "all"], next(iter(results.values()))[0]
    measured = {(arm, moment) for arm in arms for moment in first[arm]}
    times = (a for a in ("TPE", "unguided") if a in arms)
    table(
        ["CPU s for 200 trials", *header],
        ([a, *cells(lambda r, a=a: r[a]["seconds"])] for a in times),
    )
    scores = (key for key in itertools.product(arms, ("0.25", "1.0")) if key in measured)
    table(
        ["Score", *header],
        ([f"{a} at {t}", *cells(lambda r, a=a, t=t: r[a][t])] for a, t in scores),
    )
    ratios = (
        [f"{a} at {t} / {b} at {u}", *cells(lambda r, a=a, t=t, b=b, u=u: r[a][t] / r[b][u])]
        for a, t, b, u in CLAIMS
        if {(a, t), (b, u)} <= measured
    )
    table(["Ratio of scores", *header], ratios)
    figure = Figure(figsize=(3.2 * len(results), 3.6), layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    for axes, (name, seeds) in zip(panels, results.items(), strict=True):
        budget = math.exp(np.mean([math.log(seed["TPE"]["seconds"]) for seed in seeds]))
        for arm in arms:
            shares = [share for share in SHARES if (arm, str(share)) in measured]
            points = [geometric_interval([seed[arm][str(s)] for seed in seeds]) for s in shares]
            middle, low, high = np.transpose(points)
            axes.plot(np.multiply(shares, budget), middle, "o-", label=arm)
            axes.fill_between(np.multiply(shares, budget), low, high, alpha=0.1)
        axes.set(title=name, xlabel="CPU seconds")
    panels[0].set_ylabel("retrained test score")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=7)
    figure.savefig(picture, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="+", help="built-in names or files")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--arms", nargs="*", choices=ARMS[1:], default=ARMS[1:])
    parser.add_argument("--pruner", choices=rivals.PRUNERS, default="halving")
    parser.add_argument("--folder", type=Path, default=ROOT / "runs" / "compare")
    args = parser.parse_args()
    arms = [arm for arm in ARMS if arm == "TPE" or arm in args.arms]
    cases = list(itertools.product(range(args.seeds), args.problems))
    outcomes = on_all_cores(
        compare, ((p, seed, arms, args.pruner, args.folder) for seed, p in cases)
    )
    results = {}
    for (_, problem), outcome in zip(cases, outcomes, strict=True):
        results.setdefault(Path(problem).stem, []).append(outcome)
    report(results, arms, args.folder / "compare.png")


if __name__ == "__main__":
    main()
