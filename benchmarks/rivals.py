"""Optuna's TPE on our space, engine and stopping rule, and a replay of past winners."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import optuna

from autogan import Genome, train
from benchmarks.common import Problem
from neuroevo import Proposal, Strategy
from neuroevo.domains import Choice
from neuroevo.space import build_genome

REPORT_EVERY = 300
PRUNERS = {
    "median": optuna.pruners.MedianPruner,
    "halving": lambda: optuna.pruners.SuccessiveHalvingPruner(REPORT_EVERY, 3),
    "hyperband": lambda: optuna.pruners.HyperbandPruner(REPORT_EVERY, 5400, 3),
}


def _suggest(trial: optuna.Trial, name: str, domain):
    if not domain.varies:
        return domain.values[0]
    if not isinstance(domain, Choice):
        suggest = trial.suggest_int if domain.whole else trial.suggest_float
        return suggest(name, domain.low, domain.high, log=domain.log)
    if isinstance(domain.values[0], str):
        return trial.suggest_categorical(name, domain.values)
    # Listed numbers are ordered, which TPE can use.
    return sorted(domain.values)[trial.suggest_int(name, 0, len(domain.values) - 1)]


def tpe(problem: Problem, pruner: str) -> Iterator[tuple[float, Genome, float]]:
    """(CPU seconds so far, genome, best validation score) for each trial."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    began, space, task = time.process_time(), problem.space, problem.task
    sampler = optuna.samplers.TPESampler(seed=problem.seed)
    name = f"study-{problem.seed}"  # Hyperband deals trials to brackets by it.
    study = optuna.create_study(sampler=sampler, pruner=PRUNERS[pruner](), study_name=name)
    while True:
        trial = study.ask()

        def value(gene, layer, trial=trial):
            return _suggest(trial, gene.variable(layer), space.domains[gene])

        genome, schedule = build_genome(value), space.settings.schedule
        checkpoint, pruned = task.start(genome, 1000 * problem.seed + trial.number), False
        for length in range(REPORT_EVERY, schedule.iterations + 1, REPORT_EVERY):
            result = train(genome, task, replace(schedule, iterations=length), checkpoint)
            checkpoint, best = result.checkpoint, result.checkpoint.stopper.best_score
            score = math.inf if best is None or result.stop_reason == "diverged" else best
            trial.report(score, length)
            if result.stop_reason != "iterations" or length == schedule.iterations:
                break
            if pruned := trial.should_prune():
                break
        if pruned:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:
            study.tell(trial, score)
        yield time.process_time() - began, genome, score


def replaying(genomes: list[Genome]) -> type[Strategy]:
    class Replay(Strategy):
        def ask(self, turn):
            return [Proposal(genomes[turn.id % len(genomes)], "replay")]

        def tell(self, evaluation, rng):
            pass

    return Replay
