from collections import Counter

import numpy as np
import pytest

import neuroevo
from autogan.genome import ROLES
from neuroevo.strategies.species import offspring_counts, speciate


def test_equal_losses_give_each_species_an_equal_share():
    species = [range(8), [8], [9]]
    assert sorted(offspring_counts(species, [1.0] * 10)) == [3, 3, 4]
    assert offspring_counts([range(3), [3]], [2, 3, np.inf, 1]) == [1, 3]
    assert offspring_counts([range(4)], [3, 1, 2, np.inf]) == [4]


def test_the_threshold_steers_towards_three_species():
    assert speciate([1, 2, 3, 4, 5], 1) == ({1: [0, 1], 3: [2, 3], 5: [4]}, 2)
    assert speciate([1, 2, 1], 2) == ({1: [0, 2], 2: [1]}, 1)
    assert speciate([2, 2], 1) == ({2: [0, 1]}, 1)


@pytest.fixture(scope="module")
def coevolve(quick_search, quick_space):
    def search(out, evaluations, genes=None, **options):
        space = quick_space | {"settings": quick_space["settings"] | {"bout": 60}} | (genes or {})
        options = {"strategy": "coevolve", "population": 4, "finalists": False} | options
        return quick_search(out, space=space, evaluations=evaluations, **options)

    return search


@pytest.mark.parametrize(
    ("pairing", "first", "later"), [("best", 8, 16), ("random", 8, 8), ("all", 16, 16)]
)
def test_generations_pair_as_the_scheme_says(coevolve, timeless, pairing, first, later, tmp_path):
    run = coevolve(tmp_path / "whole", first + 2 * later, pairing=pairing, workers=1)
    assert Counter(line.generation for line in run.log) == {0: first, 1: later, 2: later}
    for line in run.log[4:]:
        other = ROLES[1 - ROLES.index(line.role)]
        (parent,), (opponent,) = (
            [run.log[i] for i in ids] for ids in (line.parents, line.opponents)
        )
        assert line.networks[line.role] == parent.networks[line.role]
        assert line.networks[other] == opponent.networks[other]
        assert line.genome.network(other) == opponent.genome.network(other)
        assert (line.operator == "pairing") <= (
            line.genome.network(line.role) == parent.genome.network(line.role)
        )
        assert line.species >= 1 and (line.score is None or 0 <= line.discriminator_error <= 1)
    if pairing == "all":
        assert len({tuple(line.networks.values()) for line in run.log[:16]}) == 16
    if pairing == "best":
        champion = min(run.log[4:8], key=lambda line: line.loss)
        met = [line.opponents for line in run.log[8:16] if line.role == "discriminator"]
        assert met == [(champion.id,)] * 4

    coevolve(tmp_path / "parts", first + 3, pairing=pairing)
    assert timeless(coevolve(tmp_path / "parts", len(run.log), pairing=pairing)) == timeless(run)
    assert len(list((run.path / "states").iterdir())) <= 3 * later


def test_inherited_training_adds_up_and_teaches_a_network_per_role(
    coevolve, quick_search, tmp_path
):
    run = coevolve(tmp_path / "run", 120, pairing="species", finalists=True)
    early, late = (min(line.loss for line in part) for part in (run.log[:8], run.log[90:120]))
    assert late < 0.8 * early
    assert {"role", "opponents", "species"} <= run.log[0].to_dict().keys()
    prior = neuroevo.learn(run, tmp_path / "prior.json")
    assert not prior.paired
    assert all(
        name.startswith("discriminator") for name in prior.network(2, role="discriminator").states
    )
    guided = quick_search(
        tmp_path / "next", prior=tmp_path / "prior.json", evaluations=4, finalists=False
    )
    assert "prior" in {line.operator for line in guided.log}


def test_divergence_does_not_end_a_coevolution(coevolve, tmp_path):
    genes = {"loss": "pearson", **{role: {"learning_rate": [1e-3, 1e9]} for role in ROLES}}
    run = coevolve(tmp_path, 56, genes, unguided=True)
    assert {line.status for line in run.log} == {"ok", "diverged"}
