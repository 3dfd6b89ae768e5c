"""`Monitor` in a hand-written loop, and `fit`."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

import autogan

REAL = np.random.default_rng(0).normal([2, -1], 0.3, (400, 2))


class Conditional(nn.Module):
    def __init__(self, inputs, outputs, sigmoid=False):
        super().__init__()
        self.sigmoid = sigmoid
        self.body = nn.Sequential(nn.Linear(inputs + 1, 24), nn.ReLU(), nn.Linear(24, outputs))

    def forward(self, x, labels):
        x = self.body(torch.column_stack([x, 2.0 * labels - 1]))
        return x.sigmoid().view(-1) if self.sigmoid else x


def networks():
    torch.manual_seed(0)
    hidden = nn.Linear(3, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.1)
    d = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, 1))
    return nn.Sequential(*hidden, nn.Linear(16, 2)), d


def hand_written_loop(watch, iterations=60):
    g, _ = networks()
    g[3].eval()
    monitors, adam, history = watch(g), torch.optim.Adam(g.parameters(), 0.3), {}
    for iteration in range(1, iterations + 1):
        adam.zero_grad()
        (g(torch.randn(32, 3)) - torch.tensor([2, -1])).square().mean().backward()
        adam.step()
        history[iteration] = copy.deepcopy(g.state_dict())
        for monitor in monitors:
            monitor.step()
    assert g.training and not g[3].training
    return g, monitors, history


def test_several_monitors_watch_without_changing_the_training():
    def watch(g):
        options = {"latent": 3, "unit": 2, "patience": 3}
        return [autogan.Monitor(g, REAL, oracle=o, **options) for o in ("mmd", "fcd", "neighbours")]

    g, monitors, history = hand_written_loop(watch)
    torch.testing.assert_close(history, hand_written_loop(lambda g: [])[2], rtol=0, atol=0)
    for monitor in monitors:
        assert monitor.stop_reason == "patience"
        assert monitor.iterations == monitor.best_iteration + 6 == 2 * len(monitor.curve) < 60
        assert monitor.best_score == min(score for _, score in monitor.curve)
        assert monitor.oracle_seconds > 0
        monitor.restore()
        torch.testing.assert_close(g.state_dict(), history[monitor.best_iteration])


def test_a_function_scores_samples_in_their_own_shape_with_fixed_noise():
    g, seen = nn.Sequential(nn.ConvTranspose2d(4, 3, (5, 6))), []

    def brightness(samples, real):
        seen.append((samples, real))
        return samples.mean()

    real, oracle = torch.rand(9, 3, 5, 6), autogan.scored_by(brightness, higher_is_better=True)
    monitor = autogan.Monitor(g, real, latent=(4, 1, 1), oracle=oracle, unit=1, patience=1)
    assert [monitor.step(), monitor.step()] == [False, True]
    np.testing.assert_array_equal(seen[0][0], seen[1][0])
    np.testing.assert_array_equal(seen[0][1], real)
    assert seen[0][0].shape == (1000, 3, 5, 6)
    assert monitor.oracle.higher_is_better and monitor.oracle.name == "brightness"


@pytest.mark.parametrize(
    ("real", "options", "message"),
    [
        (REAL, {"oracle": "cas-syn"}, "needs class labels"),
        (REAL, {"oracle": "is"}, "needs images"),
        (
            REAL,
            {"oracle": "cas-real", "labels": REAL[:, 0] > 2, "conditional": False},
            "conditional",
        ),
        (REAL, {"oracle": lambda a, b: 0}, "Cannot call the oracle"),
        (REAL, {"labels": ["a", "b"] * 200}, "class numbers"),
        (REAL, {"patience": 0}, "patience"),
        (REAL[:, :1], {}, "gives 2 values"),
        (REAL * np.nan, {}, "finite"),
    ],
)
def test_a_mismatch_is_refused_before_training(real, options, message):
    with pytest.raises(ValueError, match=message):
        autogan.Monitor(networks()[0], real, latent=3, **options)


def test_restoring_with_no_finite_score_is_an_error():
    monitor = autogan.Monitor(networks()[0], REAL, latent=3, oracle=lambda x: np.nan, unit=1)
    monitor.step()
    with pytest.raises(ValueError, match="finite score"):
        monitor.restore()


@pytest.mark.parametrize("sigmoid", [False, True])
def test_fit_learns_each_class_whether_d_gives_logits_or_probabilities(sigmoid):
    torch.manual_seed(0)
    g, d, labels = Conditional(3, 2), Conditional(2, 1, sigmoid), np.arange(400) % 2
    options = {"latent": 3, "unit": 50, "iterations": 500, "learning_rate": 3e-3}
    result = autogan.fit(g, d, REAL * (labels[:, None] - 0.5), labels, **options)
    assert (result.stop_reason, result.iterations) == ("iterations", 500)
    torch.testing.assert_close(g.state_dict(), result.weights)
    for label in (0, 1):
        mean = g(torch.randn(500, 3), torch.full([500], label)).mean(0).detach()
        np.testing.assert_allclose(mean, np.multiply([2, -1], label - 0.5), atol=0.2)


def test_fit_is_repeatable_beside_other_monitors_and_leaves_the_global_generator():
    def fit(others):
        g, d = networks()
        monitors = [autogan.Monitor(g, REAL, latent=3, patience=None, iterations=n) for n in others]
        before = torch.get_rng_state()
        result = autogan.fit(g, d, REAL, latent=3, unit=5, iterations=20, monitors=monitors)
        assert torch.equal(before, torch.get_rng_state())
        return result, monitors

    (alone, _), (watched, [longer]) = fit([]), fit([33])
    assert alone.curve == watched.curve
    torch.testing.assert_close(alone.weights, watched.weights, rtol=0, atol=0)
    assert longer.iterations == 33


def test_flat_output_takes_the_shape_of_the_real_images_and_numpy_noise_is_fixed():
    real, state = torch.rand(50, 3, 8, 8), np.random.get_state()[1].copy()  # noqa: NPY002

    def latent(count):
        return real[np.random.randint(50, size=count)]  # noqa: NPY002

    monitors = [
        autogan.Monitor(g, real, latent=latent, unit=1) for g in (nn.Identity(), nn.Flatten())
    ]
    for monitor in 2 * monitors:
        monitor.step()
    assert len({score for monitor in monitors for _, score in monitor.curve}) == 1
    np.testing.assert_array_equal(state, np.random.get_state()[1])  # noqa: NPY002


def test_data_beyond_the_generators_reach_is_refused():
    g, d = networks()
    with pytest.raises(ValueError, match="cannot pass 1"):
        autogan.fit(g.append(nn.Tanh()), d, 100 * REAL, latent=3)
