"""Our genomes, operators and training as a toolbox for DEAP's own algorithms."""

import copy
from collections.abc import Mapping
from typing import Any

from deap import base, tools

from autogan.genome import ROLES
from autogan.oracles import OracleSource
from neuroevo.breeding import Individual, objectives, variation
from neuroevo.data import open_data
from neuroevo.execution import prepare
from neuroevo.jobs import Job, Proposal
from neuroevo.operators import MUTATIONS, Mutation
from neuroevo.prior import PriorSource, choose_prior
from neuroevo.sequence import ASK, TRAIN, stream, stream_seed
from neuroevo.space import Space, SpaceSource
from neuroevo.worker import evaluate


def deap_toolbox(
    data: Any,
    y: Any = None,
    *,
    space: SpaceSource | None = None,
    prior: PriorSource = "auto",
    oracle: OracleSource = "auto",
    mutations: Mapping[Mutation, float] = MUTATIONS,
    seed: int = 0,
) -> base.Toolbox:
    """A toolbox with `population(n)`, `evaluate`, `mate`, `mutate` and `select` (NSGA-II).

    An individual has a `genome`. Its fitness is the oracle's loss and the cost of an iteration,
    both minimised. `population` samples the prior, if there is one. Nothing is logged.
    """
    dataset = open_data(data, y)
    chosen = Space.load(space or dataset.default_space)
    seeding = choose_prior(prior, chosen, dataset)
    task, _ = prepare(dataset, chosen.settings.scaling, oracle, seed)
    rng = stream(seed, ASK)

    def population(n: int) -> list[Individual]:
        if seeding is None:
            return [Individual(chosen.draw(rng)) for _ in range(n)]
        return [Individual(genome, operator="prior") for genome in seeding.sample(n, rng)]

    def fitness(individual: Individual) -> tuple[float, float]:
        proposal, schedule = Proposal(individual.genome), chosen.settings.schedule
        job = Job(
            0, "search", 0, proposal, stream_seed(seed, TRAIN), schedule, dict.fromkeys(ROLES, 0)
        )
        evaluation, _ = evaluate(job, task, {})
        if evaluation.error is not None:
            raise RuntimeError(f"Training failed with {evaluation.error}")
        return objectives(evaluation)

    toolbox = variation(chosen, mutations, rng)
    toolbox.register("clone", copy.deepcopy)
    toolbox.register("population", population)
    toolbox.register("evaluate", fitness)
    toolbox.register("select", tools.selNSGA2)
    return toolbox
