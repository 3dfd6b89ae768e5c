import numpy as np
import pytest
from scipy import stats

from autogan.noise import LATENTS, draw_noise


@pytest.mark.parametrize(
    ("latent", "law"), [("normal", stats.norm()), ("uniform", stats.uniform(-1, 2))]
)
def test_noise_follows_its_distribution(latent, law):
    assert stats.kstest(draw_noise(latent, 8, 50_000, seed=0).ravel(), law.cdf).pvalue > 0.01


def test_mixed_noise_has_fair_signs_and_narrow_normals():
    noise = draw_noise("mixed", 4, 20_000, seed=0)
    assert stats.kstest(noise[:, 0], stats.norm(0, 0.25).cdf).pvalue > 0.01
    assert set(noise[:, 1:].ravel()) == {-1, 1}
    assert abs(noise[:, 1:].mean()) < 0.02


@pytest.mark.parametrize("latent", LATENTS)
def test_variables_and_lanes_are_uncorrelated(latent):
    across_lanes = draw_noise(latent, 4, 32 * 20_000, seed=3).reshape(20_000, -1)
    for values in (across_lanes, np.abs(across_lanes[:, ::4])):
        correlations = np.corrcoef(values.T)
        assert np.abs(correlations - np.eye(len(correlations))).max() < 0.035


def test_a_stream_can_be_entered_anywhere():
    whole = draw_noise("normal", 3, 200, seed=5)
    np.testing.assert_array_equal(draw_noise("normal", 3, 123, seed=5, skip=77), whole[77:])
