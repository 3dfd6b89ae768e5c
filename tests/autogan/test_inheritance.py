from dataclasses import replace

import numpy as np
import pytest

from autogan import Genome, Layer, Network
from autogan.architecture import Layout, Span, network_stages
from autogan.batches import TrainingSet
from autogan.engines.compiled import CompiledEngine, CompiledNetwork
from autogan.genome import ROLES
from autogan.inheritance import inherit
from autogan.state import AVERAGE, MOMENTUM, WEIGHTS, GANState
from autogan.windows import Shape
from neuroevo import Space
from neuroevo.operators import mutate, with_layers

LAYOUT = Layout((Span("symmetric", 9 * 10 * 3),), 2, Shape(9, 10, 3))
DATA = TrainingSet.of(np.random.default_rng(0).random((40, 270), "f4"), np.arange(40) % 2, LAYOUT)


def layers(*kinds):
    return [
        Layer(kind=k, size=6, activation="relu", normalisation="batch", kernel=3) for k in kinds
    ]


PARENT = Genome(
    batch_size=8,
    generator=Network(layers=layers("dense", "deconv", "deconv", "conv")),
    discriminator=Network(layers=layers("conv", "conv", "dense")),
)


def trained(genome, state, iterations=3):
    engine = CompiledEngine(genome, DATA, state)
    engine.advance(iterations)
    return engine.state()


def assert_same_function(child, role):
    before = getattr(trained(PARENT, GANState.initial(PARENT, LAYOUT, 0)), role)
    after = inherit(PARENT, before, child, LAYOUT, role, 1)
    old, new = (network_stages(genome, LAYOUT, role) for genome in (PARENT, child))
    inputs = np.random.default_rng(0).random((5, old[0].source.size + 2), "f4")
    for row in (WEIGHTS, AVERAGE):
        expected = CompiledNetwork(old, 2)(before.values[row], inputs)
        assert expected.std() > 1e-3
        np.testing.assert_allclose(
            CompiledNetwork(new, 2)(after.values[row], inputs), expected, atol=1e-5
        )
    assert after.steps == 0 and not after.values[MOMENTUM].any()
    return after


@pytest.mark.parametrize("change", [{"size": 11}, {"kernel": 5, "size": 7}])
@pytest.mark.parametrize(("role", "at"), [(r, i) for r in ROLES for i in range(3)])
def test_widening_keeps_the_function_and_new_units_can_learn(role, at, change):
    own = list(PARENT.network(role).layers)
    own[at] = replace(own[at], **change)
    child = with_layers(PARENT, role, own)
    state = replace(GANState.initial(child, LAYOUT, 0), **{role: assert_same_function(child, role)})
    zeros = [(getattr(s, role).values[WEIGHTS] == 0).sum() for s in (state, trained(child, state))]
    assert zeros[1] < zeros[0] / 2


@pytest.mark.parametrize("kernel", [2, 3, 4])
@pytest.mark.parametrize(
    ("role", "at", "kind"),
    [
        ("generator", 1, "dense"),
        ("generator", 2, "deconv"),
        ("generator", 4, "conv"),
        ("discriminator", 1, "conv"),
        ("discriminator", 3, "dense"),
    ],
)
def test_deepening_keeps_the_function(role, at, kind, kernel):
    own = list(PARENT.network(role).layers)
    own.insert(at, Layer(kind=kind, size=8, activation="relu", stride=1, kernel=kernel))
    assert_same_function(with_layers(PARENT, role, own), role)


@pytest.mark.parametrize("name", ["cnn", "paper-cnn"])
def test_any_mutation_inherits_and_trains(name, rng):
    space = Space.load({"extends": name, "batch_size": 4, "networks": {"layers": {"size": [3, 5]}}})
    genome = space.draw(rng)
    state = GANState.initial(genome, LAYOUT, 0)
    for seed in range(150):
        child, _ = mutate(genome, space, rng)
        heirs = {r: inherit(genome, getattr(state, r), child, LAYOUT, r, seed) for r in ROLES}
        genome, state = child, trained(child, replace(state, **heirs), 1)
        assert state.is_finite
