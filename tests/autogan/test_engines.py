"""The contract between the engines: autograd and torch's Adam are the independent answer."""

import itertools
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from autogan import Layer
from autogan.activations import ACTIVATIONS
from autogan.architecture import Layout, Span, Stage, matrices, network_stages
from autogan.batches import TrainingSet
from autogan.engines import open_engine
from autogan.engines.compiled import CompiledEngine
from autogan.engines.eager import TorchEngine
from autogan.engines.modules import Random, TorchNetwork
from autogan.engines.plan import Plan
from autogan.genome import ROLES
from autogan.initialisers import INITIALISERS
from autogan.losses import LOSSES
from autogan.simd.products import HAS_BFLOAT16
from autogan.state import AVERAGE, MOMENTUM, VARIANCE, WEIGHTS, GANState
from autogan.windows import Shape
from neuroevo import Space

ENGINES = ("compiled", "torch")
SPANS = (Span("linear", 3), Span("bounded", 2))


def training_set(classes=0, spans=SPANS, image=None):
    spans = spans if image is None else (Span("symmetric", image.size),)
    rng, layout = np.random.default_rng(0), Layout(spans, classes, image)
    labels = rng.integers(classes, size=90) if classes else None
    return TrainingSet.of(rng.random((90, layout.features), np.float32), labels, layout)


def trained(genome, data, engine, iterations, state=None):
    start = state or GANState.initial(genome, data.layout, 1)
    with open_engine(genome, data, start, engine) as runner:
        runner.advance(iterations)
    return runner


@pytest.fixture
def assert_engines_agree(compiled_draws, device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    return partial(compare_engines, partial(compiled_draws, device=device))


def assert_team_agrees(alone, fresh, iterations):
    fresh.advance_with(1, threads=3)
    fresh.advance_with(iterations - 1, threads=2)
    for role in ROLES:
        np.testing.assert_array_equal(*(getattr(e.state(), role).values for e in (alone, fresh)))


def compare_engines(draws, genome, data, iterations=3):
    """Adam's first moment holds the gradients, and the weights show its steps."""
    start = GANState.initial(genome, data.layout, 1)
    # From a variance of zero, Adam would blow a gradient of mere rounding error up to a whole step.
    start.generator.values[VARIANCE] = start.discriminator.values[VARIANCE] = 1e-8
    ours = CompiledEngine(genome, data, start, bfloat16=False)
    ours.advance(iterations)
    assert_team_agrees(ours, CompiledEngine(genome, data, start, bfloat16=False), iterations)
    theirs = TorchEngine(genome, data, start, draws(genome, data))
    theirs.advance(iterations)
    for role in ROLES:
        initial, a, b = (getattr(s, role) for s in (start, ours.state(), theirs.state()))
        assert a.steps == b.steps == iterations * genome.network(role).updates
        for row in (MOMENTUM, VARIANCE):
            scale = np.abs(b.values[row]).max()
            assert scale > 0
            np.testing.assert_allclose(a.values[row], b.values[row], atol=5e-4 * scale)
        step = np.abs(b.values[WEIGHTS] - initial.values[WEIGHTS]).max()
        for row in (WEIGHTS, AVERAGE):
            np.testing.assert_allclose(a.values[row], b.values[row], atol=0.01 * step)
    inputs = np.random.default_rng(0).random((45, genome.latent_size + data.layout.classes), "f4")
    np.testing.assert_allclose(ours.generate(inputs), theirs.generate(inputs), atol=2e-3, rtol=1e-3)


def with_hidden(genome, **genes):
    layers = (Layer(size=11, **genes), Layer(size=18, **genes))
    return replace(genome, **{r: replace(genome.network(r), layers=layers) for r in ROLES})


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_and_activation_matches_autograd(
    assert_engines_agree, small_genome, loss, activation
):
    genome = with_hidden(replace(small_genome, loss=loss), activation=activation)
    assert_engines_agree(genome, training_set())


@pytest.mark.parametrize(
    "genes",
    [
        {"latent": "uniform", "batch_size": 1},
        {"latent": "mixed", "batch_size": 150},
        {"instance_noise": 0.7},
        {"lasting_noise": 0.4},
        {"annealing": 500.0},
        {"averaging": 1.0},
        {"averaging": 0},
        {"conditioning": "embedding", "instance_noise": 0.3},
    ],
)
@pytest.mark.parametrize("classes", [0, 3])
def test_every_other_gene_matches(assert_engines_agree, small_genome, genes, classes):
    assert_engines_agree(replace(small_genome, **genes), training_set(classes))


@pytest.mark.parametrize("normalisation", ["none", "batch", "batch_after"])
@pytest.mark.parametrize("dropout", [0.0, 0.4])
def test_normalisation_and_dropout_match(
    assert_engines_agree, small_genome, normalisation, dropout
):
    genome = with_hidden(small_genome, normalisation=normalisation, dropout=dropout)
    assert_engines_agree(genome, training_set(3))


@pytest.mark.parametrize("classes", [0, 2])
def test_categorical_outputs_match(assert_engines_agree, small_genome, classes):
    spans = (Span("linear", 2), Span("categorical", 2), Span("categorical", 37))
    assert_engines_agree(replace(small_genome, instance_noise=0.2), training_set(classes, spans))


@pytest.mark.parametrize("seed", range(24))
def test_random_convolutional_gans_match(assert_engines_agree, small_genome, seed):
    rng = np.random.default_rng(seed)

    def network(role, kinds):
        layers = [
            Layer(
                kind=kind,
                size=rng.integers(1, 14),
                activation=rng.choice(["tanh", "elu"]),
                normalisation=rng.choice(["none", "batch", "batch_after"]),
                dropout=rng.choice([0.0, 0.2]),
                kernel=rng.integers(2, 6),
                stride=rng.integers(1, 3),
            )
            for kind in kinds
        ]
        output = {"output_kernel": rng.integers(2, 6), "output_stride": rng.integers(1, 3)}
        return replace(small_genome.network(role), layers=layers, **output)

    dense, other = ["dense"] * rng.integers(2), ["dense"] * rng.integers(2)
    genome = replace(
        small_genome,
        conditioning=rng.choice(["one_hot", "embedding"]),
        instance_noise=rng.choice([0.0, 0.3]),
        generator=network("generator", [*dense, *rng.choice(["deconv", "conv"], 1 + seed % 3)]),
        discriminator=network("discriminator", ["conv"] * (1 + seed % 4) + other),
        translation=seed % 5,
        saturation=["tanh", "hardtanh"][seed // 2 % 2],
    )
    image = Shape(*rng.integers(3, 14, 2).tolist(), int(rng.choice([1, 3])))
    assert_engines_agree(genome, training_set(3 * (seed % 2), image=image), iterations=2)


def test_wide_convolutions_match_through_their_transposed_copies(
    assert_engines_agree, small_genome
):
    def network(role, kinds, sizes):
        pairs = zip(kinds, sizes, strict=True)
        layers = [Layer(kind=kind, size=size, activation="tanh") for kind, size in pairs]
        return replace(small_genome.network(role), layers=layers)

    genome = replace(
        small_genome,
        generator=network("generator", ["deconv", "deconv", "conv"], [23, 14, 12]),
        discriminator=network("discriminator", ["conv"] * 2, [13, 21]),
    )
    data = training_set(3, image=Shape(32, 26, 1))
    plan = Plan([network_stages(genome, data.layout, role) for role in ROLES], 3, 1)
    assert np.count_nonzero(plan.chain.stages["turned"]) == 3
    assert_engines_agree(genome, data, iterations=2)


def test_translation_rolls_each_image_by_an_even_draw_of_its_own(small_genome):
    genome, layout = replace(small_genome, translation=1), training_set(image=Shape(4, 5, 3)).layout
    rolls = network_stages(genome, layout, "discriminator")[:2]
    network = TorchNetwork([*rolls, Stage("embed", *rolls[0][1:3], labels=1)], np.ones(60, "f4"))
    image, random = torch.arange(60.0), Random("cpu", torch.Generator().manual_seed(0))
    rolled = network(image.repeat(4500, 1), torch.ones(4500, 1), random)
    shifts = itertools.product((-1, 0, 1), repeat=2)
    expected = (image.view(4, 5, 3).roll(shift, (0, 1)).flatten() for shift in shifts)
    counts = [int((rolled == one).all(1).sum()) for one in expected]
    assert sum(counts) == 4500
    assert counts == pytest.approx([500] * 9, rel=0.15)
    with pytest.raises(ValueError, match="not images"):
        network_stages(genome, training_set().layout, "discriminator")


@pytest.mark.skipif(not HAS_BFLOAT16, reason="this processor has no bfloat16")
@pytest.mark.parametrize("seed", range(8))
def test_bfloat16_moves_gradients_by_rounding_alone(small_genome, seed):
    rng, data = np.random.default_rng(seed), training_set(3 * (seed % 2), image=Shape(9, 12, 3))

    def network(role, kinds):
        layers = [
            Layer(
                kind=kind, size=rng.integers(12, 30), activation="tanh", kernel=rng.integers(2, 6)
            )
            for kind in kinds
        ]
        return replace(small_genome.network(role), layers=layers, learning_rate=1e-9)

    networks = network("generator", ["deconv", "conv", "deconv"]), network(ROLES[1], ["conv"] * 3)
    genome = replace(small_genome, batch_size=70, **dict(zip(ROLES, networks, strict=True)))
    start = GANState.initial(genome, data.layout, seed)
    engines = [CompiledEngine(genome, data, start, bfloat16) for bfloat16 in (False, True)]
    for engine in engines:
        engine.advance(2)
    assert_team_agrees(engines[1], CompiledEngine(genome, data, start), 2)
    for role in ROLES:
        stages = network_stages(genome, data.layout, role)
        gradients = (matrices(stages, getattr(e.state(), role).values[MOMENTUM]) for e in engines)
        for exact, rounded in zip(*gradients, strict=True):
            assert not exact.size or 0 < np.linalg.norm(rounded - exact) < 0.02 * np.linalg.norm(
                exact
            )


@pytest.mark.parametrize("init", INITIALISERS)
def test_wide_data_and_every_initialiser_match(assert_engines_agree, small_genome, init):
    genome = with_hidden(small_genome, init=init, activation="softsign")
    assert_engines_agree(genome, training_set(spans=(Span("bounded", 301),)))


@pytest.mark.parametrize("loss", ["forward_kl", "reverse_kl", "hellinger"])
def test_exponential_losses_survive_huge_logits(assert_engines_agree, small_genome, loss):
    genome = with_hidden(replace(small_genome, loss=loss), init="normal", activation="identity")
    data = training_set(spans=(Span("linear", 20),))
    assert trained(genome, data, "compiled", 3).state().is_finite
    assert_engines_agree(genome, data, iterations=1)


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() != "AVX512", reason="already narrow")
def test_tiles_for_narrower_processors_match(tmp_path):
    narrow = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "wide_data or other_gene"]
    env = os.environ | narrow | {"NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("engine", ENGINES)
def test_training_in_two_parts_equals_training_in_one(small_genome, engine):
    genome, data = replace(small_genome, instance_noise=0.5, annealing=9.0), training_set(2)
    whole = trained(genome, data, engine, 20).state()
    parts = trained(genome, data, engine, 10, trained(genome, data, engine, 10).state()).state()
    assert parts.iteration == whole.iteration == 20
    for role in ROLES:
        np.testing.assert_array_equal(getattr(parts, role).values, getattr(whole, role).values)


@pytest.mark.parametrize("engine", ENGINES)
def test_wasserstein_bounds_the_discriminator_alone(small_genome, engine):
    genome = with_hidden(replace(small_genome, loss="wasserstein"), init="normal")
    state = trained(genome, training_set(), engine, 10).state()
    assert np.abs(state.discriminator.values[WEIGHTS]).max() == np.float32(0.1)
    assert np.abs(state.generator.values[WEIGHTS]).max() > 1


@pytest.mark.parametrize("name", ["mlp", "paper-mlp"])
def test_random_genomes_of_both_spaces_run_compiled(name, rng):
    space, data = Space.load(name), training_set(2)
    states = [trained(space.draw(rng), data, "compiled", 2).state() for _ in range(100)]
    assert sum(state.is_finite for state in states) >= 90


def test_losses_match_the_published_formulas():
    r, f = torch.tensor(0.3), torch.tensor(-0.8)
    sp, exp = torch.nn.functional.softplus, torch.exp
    published = {
        "standard": (sp(-r) + sp(f), sp(-f)),
        "modified": (0.875 * sp(-r) + 0.125 * sp(r) + sp(f), sp(-f)),
        "forward_kl": (-r + exp(f - 1), -exp(f - 1)),
        "reverse_kl": (exp(r) - 1 - f, 1 + f),
        "pearson": (-r + f**2 / 4 + f, -(f**2 / 4 + f)),
        "hellinger": (exp(-r) + exp(f) - 2, 1 - exp(f)),
        "least_squares": (((r - 1) ** 2 + f**2) / 2, (f - 1) ** 2 / 2),
        "wasserstein": (f - r, -f),
        "hinge": (max(0, 1 - r) + max(0, 1 + f), -f),
    }
    ours = {name: (v.real(r) + v.fake(f), v.generator(f)) for name, v in LOSSES.items()}
    torch.testing.assert_close(ours, published)


def test_batches_cover_sorted_rows_evenly_with_their_own_labels(small_genome, compiled_draws):
    rows, labels = np.arange(50, dtype="f4")[:, None], np.arange(50) // 25
    data = TrainingSet.of(rows, labels, Layout((Span("linear", 1),), 2))
    draws = compiled_draws(small_genome, data)
    draws.seek(0, 0)
    drawn = np.vstack([draws.batch()[0] for _ in range(2000)])
    assert np.bincount(drawn[:, 0].astype(int)) == pytest.approx([1600] * 50, rel=0.08)
    assert (drawn[:, 2] == (drawn[:, 0] >= 25)).all()


def test_training_leaves_denormals_and_global_generators_alone(small_genome):
    before = torch.get_rng_state()
    for engine in ENGINES:
        trained(small_genome, training_set(), engine, 1)
    assert np.float32(1e-40) * np.float32(2) > 0
    assert torch.equal(before, torch.get_rng_state())
