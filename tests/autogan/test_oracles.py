import numpy as np
import pytest
from scipy.spatial.distance import cdist

from autogan import IGD, MMD, ORACLES, Neighbours, Reference
from autogan.oracles.distances import Points, between, within
from autogan.oracles.mmd import VARIANCES
from neuroevo.data.mixtures import MIXTURES
from neuroevo.data.pareto import ParetoProblem

PROBLEM = ParetoProblem(5, 10)


@pytest.mark.parametrize("name", ORACLES)
def test_oracle_prefers_real_samples_to_collapse_and_to_noise(name, rng):
    oracle = ORACLES[name](Reference(PROBLEM.sample(300, rng), objectives=PROBLEM.objectives))
    real = PROBLEM.sample(oracle.count, rng)
    assert not oracle.higher_is_better
    assert oracle(real) == oracle(real)
    assert 2 * oracle(real) < oracle(np.repeat(real[:1], len(real), axis=0))
    assert 2 * oracle(real) < oracle(rng.uniform(*PROBLEM.bounds.T, real.shape))


@pytest.mark.parametrize("name", ORACLES)
def test_oracle_refuses_a_reference_without_what_it_needs(name, rng):
    reference = Reference(rng.random((30, 3)))
    if ORACLES[name].needs:
        with pytest.raises(ValueError, match=ORACLES[name].needs[0]):
            ORACLES[name](reference)
    else:
        assert ORACLES[name](reference).count > 0


@pytest.mark.parametrize("name", ["neighbours", "mmd"])
def test_oracle_notices_swapped_classes_and_survives_constant_columns(name, rng):
    def rows(labels):
        return np.column_stack([labels + 0.1 * rng.standard_normal(len(labels)), 0 * labels])

    labels = np.arange(200) % 2
    oracle = ORACLES[name](Reference(rows(labels), labels))
    right, swapped = (oracle(rows(y), oracle.labels) for y in (oracle.labels, 1 - oracle.labels))
    assert 3 * right < swapped


@pytest.mark.parametrize("name", MIXTURES)
@pytest.mark.parametrize("seed", range(3))
def test_default_oracle_notices_one_missing_mode_and_a_few_strays(name, seed):
    mixture, rng = MIXTURES[name], np.random.default_rng(seed)
    oracle = Neighbours(Reference(mixture.sample(1000, rng)))
    real = max(oracle(mixture.sample(1000, rng)) for _ in range(5))
    missing = type(mixture)(mixture.centres[1:], mixture.deviation).sample(1000, rng)
    strays = mixture.sample(1000, rng)
    strays[:50] += rng.uniform(0.2, 0.8, (50, 1)) * (strays[1:51] - strays[:50])
    assert oracle(missing) > real + 0.05
    assert oracle(strays) > real + 0.05


def test_a_value_too_rare_for_the_held_out_rows_has_a_sensible_weight(rng):
    training = np.column_stack([rng.random(300), np.where(np.arange(300) < 3, 0.7, 0.1)])
    oracle = Neighbours(Reference(training[200:], training=training))
    always = training[:100] * [1, 0] + [0, 0.7]
    assert oracle(training[:100]) < 0.5 < oracle(always)


def test_default_oracle_penalises_shrunken_samples_in_many_dimensions(rng):
    oracle = Neighbours(Reference(rng.standard_normal((200, 50))))
    samples = rng.standard_normal((oracle.count, 50))
    assert oracle(samples) < oracle(0.8 * samples) < oracle(0.5 * samples)


@pytest.mark.parametrize(("n", "m", "d"), [(2, 1, 1), (33, 70, 2), (101, 32, 17)])
def test_distances_match_scipy(n, m, d, rng):
    a, b = rng.random((n, d)), rng.random((m, d))
    across, own = cdist(a, b), cdist(a, a)
    ours = between(Points.of(a), Points.of(b))
    for value, expected in zip(ours, (across.mean(), across.min(1), across.min(0)), strict=True):
        np.testing.assert_allclose(value, expected, rtol=1e-4)
    mean, nearest = within(Points.of(a))
    assert mean == pytest.approx(own.mean(), rel=1e-5)
    np.testing.assert_allclose(nearest, np.sort(own)[:, 1], rtol=1e-4)


def test_mmd_matches_its_definition(rng):
    real, fake = 5 * rng.random((150, 3)), 4 * rng.random((90, 3))
    x, y = ((rows - real.min(0)) / np.ptp(real, axis=0) for rows in (real, fake))

    def k(a, b):
        return sum(np.exp(-cdist(a, b, "sqeuclidean") / (2 * s)).mean() for s in VARIANCES)

    assert len(VARIANCES) == 19
    assert MMD(Reference(real))(fake) == pytest.approx(k(x, x) + k(y, y) - 2 * k(x, y), rel=1e-4)


def test_igd_matches_its_definition(rng):
    real, fake = PROBLEM.sample(200, rng), rng.uniform(*PROBLEM.bounds.T, (300, 10))
    front, values = PROBLEM.objectives(real), PROBLEM.objectives(fake)
    best = [v for v in values if not ((values <= v).all(1) & (values < v).any(1)).any()]
    oracle = IGD(Reference(real, objectives=PROBLEM.objectives))
    assert oracle(fake) == pytest.approx(cdist(front, best).min(1).mean(), rel=1e-5)
    assert oracle.front_distance(fake) == pytest.approx(cdist(values, front).min(1).mean(), 1e-5)
