"""Strategies, guide and race on a known landscape, with no GAN trained."""

import math
from dataclasses import replace

import numpy as np
import pytest

from autogan import Schedule
from neuroevo import Evaluation, Space
from neuroevo.data import open_data
from neuroevo.guide import Guide
from neuroevo.learning import Entry, fit_prior
from neuroevo.operators import MUTATIONS, neighbours
from neuroevo.prior import Prior, choose_prior
from neuroevo.racing import Race, standings
from neuroevo.sequence import JobSequence
from neuroevo.strategies import STRATEGIES

SPACE = Space.load("mlp")


def faults(genome):
    """0 at the optimum."""
    g, d = genome.generator, genome.discriminator
    wrong = [genome.loss != "pearson", genome.latent != "mixed", d.updates != 3, g.beta1 != 0]
    layers = np.mean([layer.activation != "elu" for layer in g.layers])
    return sum(wrong) + 2 * layers + abs(math.log10(g.learning_rate / 1e-3))


def result(genome, number=0, curve=None, parents=(), stop_reason="iterations"):
    curve = tuple(curve or [(100, faults(genome))])
    at, score = min(curve, key=lambda point: point[1])
    return Evaluation(
        number, 0, parents, "", genome, 0, "search", {"generator": 0, "discriminator": 0}, "ok",
        score, False, {}, curve, at, curve[-1][0], stop_reason, 1, 0.0, 0.0,
    )  # fmt: skip


def run(strategy, seed, count, guided=False, prior=None):
    guide = Guide(SPACE, [], prior) if guided else None
    made = STRATEGIES[strategy](SPACE, MUTATIONS)
    sequence, results = JobSequence(made, guide, Race(Schedule(), []), seed, 8, None), []
    while len(results) < count:
        job = sequence.next_job(results[: sequence.needed])
        results.append(result(job.proposal.genome, job.id, parents=job.proposal.parents))
    return results


def best(strategy, count, **options):
    return np.mean(
        [min(e.score for e in run(strategy, seed, count, **options)) for seed in range(4)]
    )


def prior_of(sign):
    rng = np.random.default_rng(0)
    runs = [[SPACE.draw(rng) for _ in range(100)] for _ in range(10)]
    return Prior(fit_prior(SPACE, [[Entry(g, sign * faults(g)) for g in r] for r in runs]), SPACE)


@pytest.mark.parametrize("strategy", ["evolve", "climb"])
def test_strategy_beats_random_search(strategy):
    assert best(strategy, 300) < 0.7 * best("random", 300)


@pytest.mark.parametrize("strategy", ["evolve", "climb", "random"])
def test_guidance_pays_and_a_prior_pays_more(strategy):
    assert best(strategy, 100, guided=True) < best(strategy, 100)
    assert best(strategy, 25, guided=True, prior=prior_of(1)) < 0.6 * best(
        strategy, 25, guided=True
    )


def test_a_wrong_prior_is_outgrown():
    assert best("evolve", 200, guided=True, prior=prior_of(-1)) < best("evolve", 200)


def test_climbing_tries_each_neighbour_once_and_restarts_when_stuck():
    results = run("climb", 0, 900, guided=True)
    assert len({e.genome for e in results}) == 900
    assert any(not e.parents for e in results[100:])
    for step in results[:60]:
        assert all(step.genome in neighbours(results[p].genome, SPACE) for p in step.parents)


def test_a_prior_from_another_space_is_used_where_genes_match(rng):
    narrow = Space.load({"extends": "paper-mlp", "networks": {"depth": [3, 7]}})
    prior = Prior(prior_of(1).model, narrow)
    genomes = prior.sample(200, rng)
    for genome in genomes:
        narrow.check(genome)
    assert np.mean([genome.loss == "pearson" for genome in genomes]) > 0.25
    assert np.isfinite(prior.score(genomes)).all()
    assert "generator.output_init" in prior.ignored


def test_a_prior_with_no_gene_in_common_is_refused():
    fixed = {k: v for k, v in SPACE.to_dict().items() if k != "settings"}

    def pin(table):
        return {
            k: v[0] if isinstance(v, list) else v["min"] if "min" in v else pin(v)
            for k, v in table.items()
        }

    space = Space.load(pin(fixed) | {"latent_size": [2, 3]})
    with pytest.raises(ValueError, match="knows nothing about this space's values of latent_size"):
        choose_prior("builtin", space, open_data("F1"))
    assert choose_prior("auto", space, open_data("F1")) is None


def test_standings_compare_at_equal_length(rng):
    genome = SPACE.draw(rng)
    results = [
        result(genome, curve=[(100, 5.0), (300, 1.0)]),
        result(genome, curve=[(100, 2.0)], stop_reason="pruned"),
        result(genome, curve=[(100, 1.5), (300, 1.4)]),
        replace(result(genome), score=None),
    ]
    assert standings(results, [1]) == [0, 1, 2, math.inf]
    assert standings(results[:2], [1]) == [1, 0]


def test_bars_drop_the_hopeless_until_a_slow_starter_leads(rng):
    genome, race = SPACE.draw(rng), Race(Schedule(iterations=900), [1, 2])
    assert race.schedule(rng).iterations == 200
    for loss in range(10, 19):
        race.tell(result(genome, curve=[(7, loss), (14, loss - 1)]))
    schedules = {race.schedule(rng) for _ in range(100)}
    assert {s.bars for s in schedules} == {((100, 13), (200, 12)), ((200, 12),)}
    assert {s.iterations for s in schedules} == {900}
    race.tell(result(genome, curve=[(100, 17), (200, 16), (300, 1)]))
    assert race.schedule(rng).bars[-1] == (200, 16)
