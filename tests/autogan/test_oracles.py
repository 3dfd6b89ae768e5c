import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import linalg, stats
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.metrics import f1_score

from autogan import CDS, FCD, IGD, MMD, ORACLES, CASReal, CASSyn, Neighbours, Reference
from autogan.architecture import initial_weights
from autogan.engines.modules import TorchNetwork
from autogan.genome import Layer
from autogan.oracles import networks
from autogan.oracles.classifiers import confidence_and_diversity, macro_f1
from autogan.oracles.distances import Points, between, within
from autogan.oracles.frechet import Gaussian
from autogan.oracles.mmd import VARIANCES
from neuroevo.data.mixtures import MIXTURES
from neuroevo.data.pareto import ParetoProblem

PROBLEM = ParetoProblem(5, 10)
X, Y = load_digits(n_class=4, return_X_y=True)


def digits_like(labels, rng):
    return X[[rng.choice(400 + np.flatnonzero(Y[400:] == label)) for label in labels]]


@pytest.mark.parametrize("name", ORACLES)
def test_oracle_prefers_real_samples_to_collapse_and_to_noise(name, rng, request):
    if name == "igd":
        oracle = IGD(Reference(PROBLEM.sample(300, rng), objectives=PROBLEM.objectives))
        real = PROBLEM.sample(oracle.count, rng)
    else:
        options = {"count": 100} if name in ("is", "fid") else {}
        if options:
            request.getfixturevalue("inception_file")
        reference = Reference(X[:100], Y[:100], None, X[100:400], Y[100:400], (8, 8))
        oracle = pickle.loads(pickle.dumps(ORACLES[name](reference, **options)))
        real = digits_like(oracle.labels, rng)
    noise = rng.uniform(real.min(0), real.max(0), real.shape)
    score, again, *bad = (
        oracle(x, oracle.labels) for x in (real, real, real[:1] + 0 * real, noise)
    )
    assert score == again
    if name == "is":
        bad.pop()  # It never sees the real data, and ImageNet's classes find noise as varied.
    assert score > 1.05 * max(bad) if oracle.higher_is_better else 1.5 * score < min(bad)
    assert oracle.description["name"] == name
    assert oracle.description["samples"] == len(real)


@pytest.mark.parametrize("name", ORACLES)
def test_oracle_refuses_a_reference_without_what_it_needs(name, rng):
    reference = Reference(rng.random((30, 3)))
    if ORACLES[name].needs:
        with pytest.raises(ValueError, match=f"{name} oracle needs .*{ORACLES[name].needs[0]}"):
            ORACLES[name](reference)
    else:
        assert ORACLES[name](reference).count > 0


def test_what_is_fitted_serves_every_oracle_and_split(monkeypatch):
    calls, learn = [], networks._learn
    monkeypatch.setattr(networks, "_learn", lambda *a, **k: calls.append(a) or learn(*a, **k))
    validation = Reference(X[:50], Y[:50], training=X[100:200], training_labels=Y[100:200])
    for reference in (validation, replace(validation, rows=X[50:100], labels=Y[50:100])):
        for oracle in (CASSyn, CDS, FCD):
            oracle(reference)
    assert len(calls) == 2


def test_cas_notices_swapped_classes_and_forgets_earlier_samples(rng):
    for oracle in (kind(Reference(X[:400], Y[:400])) for kind in (CASReal, CASSyn)):
        right, swapped = (digits_like(y, rng) for y in (oracle.labels, 3 - oracle.labels))
        scores = [oracle(samples, oracle.labels) for samples in (right, swapped, right)]
        assert scores[0] == scores[2] > 0.85
        assert scores[1] < 0.1


@pytest.mark.parametrize("classifier", [True, False])
def test_the_oracles_networks_learn_as_autograd_does(classifier, rng):
    layers = [Layer(size=9, normalisation="batch"), Layer(size=5, activation="identity")]
    # With as many rows as a batch, every batch holds each once.
    stages, rows, y = networks._chain(5, layers), rng.random((32, 5), "f4"), np.arange(32) % 5
    ours = networks._learn(stages, rows, y if classifier else None, epochs=20)
    module = TorchNetwork(stages, initial_weights(stages, np.random.default_rng(0)))
    adam, x = torch.optim.Adam(module.parameters()), torch.tensor(rows)
    loss = torch.nn.CrossEntropyLoss() if classifier else torch.nn.MSELoss()
    for _ in range(20):
        adam.zero_grad()
        loss(module(x, x[:, :0]), torch.tensor(y) if classifier else x).backward()
        adam.step()
    theirs = TorchNetwork(stages, ours)
    torch.testing.assert_close(theirs(x, x[:, :0]), module(x, x[:, :0]), atol=1e-4, rtol=0)


def test_macro_f1_matches_scikit_learn(rng):
    truth, predicted = rng.choice([0, 1, 3], 200), rng.integers(5, size=200)
    expected = f1_score(truth, predicted, labels=[0, 1, 3], average="macro")
    assert macro_f1(truth, predicted) == pytest.approx(expected)


def test_confidence_and_diversity_matches_its_definition(rng):
    p = rng.dirichlet([1, 2, 3], 20_000)
    expected = np.exp(stats.entropy(p, p.mean(0), axis=1).mean())
    assert confidence_and_diversity(np.log(p)) == pytest.approx(expected, rel=1e-3)
    assert confidence_and_diversity(1e4 * np.eye(2)[np.arange(9999) % 2]) == pytest.approx(2, 1e-2)


@pytest.mark.parametrize(("n", "m"), [(200, 150), (5, 150), (6, 4), (2, 2)])
def test_frechet_distance_matches_scipy_at_any_rank(n, m, rng):
    a, b = rng.random((n, 12)) @ rng.random((12, 12)), rng.random((m, 12))
    s, t = np.cov(a.T), np.cov(b.T)
    roots = np.sqrt(linalg.eigvals(s @ t).real.clip(0)).sum()
    expected = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(s + t) - 2 * roots
    assert Gaussian(a).distance(Gaussian(b)) == pytest.approx(expected, rel=1e-6)
    assert Gaussian(a).distance(Gaussian(a)) == pytest.approx(0, abs=1e-6)
    for point in (b[:1], b[[0] * 30]):
        to_point = np.square(a.mean(0) - b[0]).sum() + np.trace(s)
        assert Gaussian(a).distance(Gaussian(point)) == pytest.approx(to_point)
        assert Gaussian(point).distance(Gaussian(point)) == pytest.approx(0, abs=1e-12)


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
