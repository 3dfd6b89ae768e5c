"""`search` and `train`: check the arguments, fill in what follows from the data, and run."""

import math
import time as clock
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from autogan.files import StrPath
from autogan.model import check_whole
from autogan.oracles import OracleSource, default_oracle
from autogan.presets import read_genome
from neuroevo.assessment import closing_seconds
from neuroevo.budget import Budget, parse_time
from neuroevo.data import Dataset, open_data
from neuroevo.execution import execute, space_for, store_for
from neuroevo.operators import Mutation
from neuroevo.plan import GenomeSource, Plan, StrategySource
from neuroevo.prior import PriorSource, choose_prior, kind_of
from neuroevo.run import Run
from neuroevo.space import SpaceSource
from neuroevo.workers import Placement


def _label(source: Any) -> str:
    is_named = isinstance(source, str | PathLike)
    return str(source) if is_named else getattr(source, "__name__", "yours")


def _defaults(
    dataset: Dataset, space: SpaceSource | None, oracle: OracleSource
) -> tuple[SpaceSource, OracleSource]:
    return (
        dataset.default_space if space is None else space,
        default_oracle(dataset.form.image, dataset.is_table) if oracle == "auto" else oracle,
    )


def _reported(run: Run) -> Run:
    from neuroevo.reporting import report

    report(run, run.path / "report.html")
    return run


def search(
    data: Any,
    y: Any = None,
    *,
    out: StrPath | None = None,
    strategy: StrategySource = "evolve",
    space: SpaceSource | None = None,
    prior: PriorSource = "auto",
    unguided: bool = False,
    oracle: OracleSource = "auto",
    target: str | int | None = None,
    types: Mapping[Any, str] | None = None,
    exclude: Iterable[Any] = (),
    size: int | None = None,
    evaluations: int | None = None,
    time: str | float | None = None,
    finalists: bool = True,
    iterations: int | None = None,
    population: int | None = None,
    selection: str | None = None,
    pairing: str | None = None,
    start: GenomeSource | None = None,
    mutations: Mapping[Mutation, float] | None = None,
    seed: int = 0,
    window: int | None = None,
    workers: int | None = None,
    device: str = "auto",
    scheduler: Any = None,
    report: bool = True,
    verbose: bool = True,
    began: float | None = None,
) -> Run:
    """Search for the GAN that best fits `data`: an array, a DataFrame, a path or a built-in name.

    Calling it again with the same `out` resumes the run, and a larger budget extends it.
    `evaluations` counts the run's candidates, finalists aside. `time` bounds this call, finalists
    included, counting from the `time.time()` in `began` if that is given. `docs/reference.md`
    describes every argument.
    """
    began = clock.time() if began is None else began
    seconds = math.inf if time is None else parse_time(time)
    placement = Placement(workers, device, scheduler)
    if evaluations is not None:
        check_whole("evaluations", evaluations, 1)
    dataset = open_data(data, y, target, size, types, exclude)
    space, oracle = _defaults(dataset, space, oracle)
    store = store_for(out, dataset)
    chosen = space_for(space, store)
    overrides: dict[str, Any] = {
        "population": population,
        "selection": selection,
        "pairing": pairing,
        "window": window,
    }
    settings = replace(chosen.settings, **{k: v for k, v in overrides.items() if v is not None})
    chosen = replace(chosen, settings=settings)
    if not any(domain.varies for domain in chosen.domains.values()):
        raise ValueError("The space holds a single genome. Widen it, or use train.")
    first = None if start is None else read_genome(start, chosen.complete)
    if first is not None:
        chosen.check(first)
    if unguided and prior not in ("auto", "none", None):
        raise ValueError("An unguided search uses no prior. Leave out one of the two.")

    guiding = None if unguided else choose_prior(prior, chosen, dataset)
    if evaluations is None and time is None:
        evaluations = 100 if settings.work or dataset.rows.shape[1] > 200 else 300
    budget = Budget(
        evaluations or math.inf,
        seconds,
        began,
        finalists,
        settings.finals_share,
        closing_seconds(dataset),
    )
    plan = Plan(
        dataset,
        chosen,
        oracle,
        seed,
        settings.schedule,
        settings.rung_scores,
        first,
        strategy=strategy,
        mutations=mutations,
        guided=not unguided,
        prior=guiding,
    ).with_fixed_length(iterations)
    guidance = "unguided" if unguided else f"prior {guiding or 'none'}"
    description = (
        f"strategy {_label(strategy)}, space {_label(space)}, oracle {_label(oracle)}, "
        f"{guidance}, budget {budget}, seed {seed}"
    )
    run = execute(plan, budget, store, placement, description if verbose else None)
    return _reported(run) if report else run


def train(
    data: Any,
    y: Any = None,
    *,
    out: StrPath | None = None,
    genome: GenomeSource | None = None,
    space: SpaceSource | None = None,
    oracle: OracleSource = "auto",
    target: str | int | None = None,
    types: Mapping[Any, str] | None = None,
    exclude: Iterable[Any] = (),
    size: int | None = None,
    time: str | float | None = None,
    iterations: int | None = None,
    e_gan: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    device: str = "auto",
    report: bool = True,
    verbose: bool = True,
    began: float | None = None,
) -> Run:
    """Train one GAN as a search trains a finalist, until its oracle stops improving.

    The space gives the scaling, the schedule and any gene that a genome in JSON leaves out. The
    genome need not lie within it. It may use as many cores as `workers`, by default all.
    """
    began = clock.time() if began is None else began
    seconds = math.inf if time is None else parse_time(time)
    dataset = open_data(data, y, target, size, types, exclude)
    space, oracle = _defaults(dataset, space, oracle)
    store = store_for(out, dataset, "-train")
    chosen = space_for(space, store)
    if e_gan is not None and not (isinstance(e_gan, int | float) and 0 <= e_gan < math.inf):
        raise ValueError(f"e_gan is the weight of diversity, a number from 0 up, not {e_gan!r}.")
    first = read_genome(kind_of(dataset, chosen) if genome is None else genome, chosen.complete)
    schedule = replace(chosen.settings.schedule.times(chosen.settings.longer), work=0.0)
    budget = Budget(1, seconds, began, False, 0, closing_seconds(dataset))
    plan = Plan(dataset, chosen, oracle, seed, schedule, [], first, e_gan=e_gan)
    description = f"oracle {_label(oracle)}, seed {seed}" if verbose else None
    run = execute(
        plan.with_fixed_length(iterations), budget, store, Placement(workers, device), description
    )
    return _reported(run) if report else run
