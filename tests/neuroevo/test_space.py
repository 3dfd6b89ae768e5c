"""Spaces, and the operators and records that derive from them."""

import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from autogan import Schedule, train
from neuroevo import Space
from neuroevo.domains import Range
from neuroevo.operators import MUTATIONS, crossover, mutate, neighbours, with_layers
from neuroevo.records import Codec
from neuroevo.space import gene_values

GAPPED = {
    "networks": {"depth": [1, 3], "layers": {"size": {"min": 3, "max": 4}}},
    "loss": "pearson",
}
DESIGN_EXAMPLE = {
    "loss": "standard",
    "latent": "normal",
    "generator": {"updates": 1, "layers": [{"size": 36, "activation": "tanh", "init": "xavier"}]},
    "discriminator": {
        "updates": 2,
        "layers": [{"kind": "dense", "size": 50, "activation": "relu"}],
    },
}


@pytest.fixture(params=["mlp", "paper-mlp", GAPPED], ids=["mlp", "paper-mlp", "gapped"])
def space(request):
    return Space.load(request.param)


def test_a_space_survives_json(space):
    assert Space.load(json.loads(json.dumps(space.to_dict()))) == space


def test_mutation_gives_a_different_valid_genome_and_reaches_every_gene(space, rng):
    genome, names, changed = space.draw(rng), set(), set()
    for _ in range(2000):
        child, name = mutate(genome, space, rng)
        space.check(child)
        assert child != genome
        names.add(name)
        if name.startswith("change"):
            (difference,) = set(gene_values(child)) - set(gene_values(genome))
            changed.add(difference[0])
        genome = child
    assert names == {mutation.__name__ for mutation in MUTATIONS}
    assert changed == set(space.free)


def test_every_neighbour_is_valid_and_trains_differently(space, task, rng):
    def snapshot(genome):
        result = train(genome, task, Schedule(20, None, 20), task.start(genome, 0))
        return (
            result.checkpoint.snapshot.tobytes(),
            result.checkpoint.gan.discriminator.values.tobytes(),
        )

    genome = space.complete(DESIGN_EXAMPLE) if space != Space.load(GAPPED) else space.draw(rng)
    for role in ("generator", "discriminator"):  # On positive inputs, relu equals elu.
        layers = [replace(layer, init="xavier") for layer in genome.network(role).layers]
        genome = with_layers(genome, role, layers)
    steps = neighbours(genome, space)
    assert len(steps) > 40
    for child in steps:
        space.check(child)
        assert snapshot(child) != snapshot(genome), child


def test_layers_are_added_and_deleted_at_every_position(rng):
    space = Space.load("paper-mlp")
    layers = [{"size": size} for size in (1, 2, 3)]
    genome = space.complete({"generator": {"layers": layers}, "discriminator": {"layers": layers}})
    places = {"add_layer": set(), "delete_layer": set()}
    for _ in range(1000):
        child, name = mutate(genome, space, rng)
        if name in places and child.generator != genome.generator:
            pairs = zip(child.generator.layers, genome.generator.layers, strict=False)
            places[name].add(sum(a == b for a, b in pairs))
    assert places == {"add_layer": {0, 1, 2, 3}, "delete_layer": {0, 1, 2}}


def test_crossover_is_a_true_exchange(space, rng):
    a, b = space.draw(rng), space.draw(rng)
    first, second = crossover(a, b)
    assert (first.generator, first.loss, first.discriminator) == (
        a.generator,
        a.loss,
        b.discriminator,
    )
    assert crossover(first, second) == (a, b)


def test_records_round_trip_within_their_bins(space, rng):
    codec = Codec(space)
    codes = codec.encode([space.draw(rng) for _ in range(200)])
    records = codec.schema.decode(codes)
    np.testing.assert_array_equal(codec.schema.encode(records), codes)
    np.testing.assert_array_equal(codec.encode(codec.decode(r, space, rng) for r in records), codes)


@pytest.mark.parametrize(
    "domain",
    [
        Range(1, 50, False, True),
        Range(1, 2, True, True),
        Range(1e-4, 1e-2, True, False),
        Range(0.9, 0.999, False, False),
        Range(0.0, 1e-9, False, False),
    ],
)
def test_a_range_fills_its_bins(domain, rng):
    drawn = [domain.draw(rng) for _ in range(2000)]
    counts = Counter(map(domain.state_of, drawn))
    assert all(value in domain for value in drawn)
    assert len(counts) == len(set(domain.states)) > 1
    assert max(counts.values()) < 2.5 * min(counts.values())
    assert [domain.state_of(value) for value in domain.examples] == sorted(counts)


def test_toml_narrows_and_widens(tmp_path, rng):
    path = tmp_path / "space.toml"
    path.write_text(
        'extends = "paper-mlp"\nloss = "hellinger"\n[networks]\ndepth = 2\n'
        "[generator]\ndepth = 12\n[generator.layers]\nsize = { min = 200, max = 300 }\n",
        encoding="utf-8-sig",
    )
    genome = Space.load(path).draw(rng)
    assert (genome.loss, genome.batch_size) == ("hellinger", 150)
    assert (len(genome.generator.layers), len(genome.discriminator.layers)) == (12, 2)
    assert min(layer.size for layer in genome.generator.layers) >= 200


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("loss = [", "is invalid"),
        ("loss = []", "loss: The list is empty"),
        ('loss = ["huber"]', "Unknown loss 'huber'"),
        ('los = "standard"', "Unknown key 'los'"),
        ('loss = {min = "pearson", max = "standard"}', "Names have no range"),
        ('extends = "rnn"', "Cannot extend"),
        ("generator = 3", "Unknown key 'generator'"),
        ("[generator]\ndepth = 0", "generator.depth: depth must be"),
        ("[generator.layers]\nsize = {min = 9, max = 3}", "above max"),
        ("[generator.layers]\nsize = {min = 9}", "min, max"),
        ("[networks]\nbeta1 = {min = 0.0, max = 0.5, log = true}", "above 0"),
        ("[settings]\nrungs = [150]", "multiples of the unit"),
        ("[settings]\npatience = 0", "patience must be"),
        ("[settings]\ncrossover = 2", "probability"),
    ],
)
def test_an_invalid_space_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "space.toml").write_text(text)
    with pytest.raises(ValueError, match=re.escape(cause)):
        Space.load(tmp_path / "space.toml")
