"""Genomes, encoders and trained models as values."""

import json
import re

import numpy as np
import pytest
import torch
from scipy import stats

from autogan import Encoder, Genome, Model, files
from autogan.architecture import Layout
from autogan.form import Form
from autogan.state import WEIGHTS, NetworkState

NETWORK = {"layers": [{"kind": "dense", "size": 36, "activation": "tanh", "init": "xavier"}]}


def test_a_genome_is_a_value_with_json_in_and_out(small_genome):
    copy = Genome.from_dict(json.loads(json.dumps(small_genome.to_dict())))
    assert copy == small_genome
    assert hash(copy) == hash(small_genome)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"loss": "huber"}, "Unknown loss 'huber'"),
        ({"loss": ["standard"]}, "Unknown loss"),
        ({"lose": "standard"}, "unknown key 'lose'"),
        ({"batch_size": 1.0}, "batch_size must be a whole number"),
        ({"batch_size": True}, "batch_size must be a whole number"),
        ({"averaging": float("nan")}, "averaging must be a number"),
        ({"generator": {"layers": []}}, "1 to 32 layers"),
        ({"generator": {}}, "lacks the key 'layers'"),
        ({"generator": {"layers": [{"size": 0}]}}, "size must be"),
        ({"generator": {"layers": [3]}}, "must be a JSON object"),
    ],
)
def test_a_bad_genome_is_refused_with_its_cause(change, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        Genome.from_dict({"generator": NETWORK, "discriminator": NETWORK} | change)


@pytest.fixture
def awkward(rng):
    n = 2000
    spike = np.where(rng.random(n) < 0.7, 0, rng.lognormal(3, 2, n))
    return np.column_stack(
        [1e12 + rng.random(n), spike, rng.poisson(2, n), np.full(n, -7.5), 1e-20 * rng.random(n)]
    )


@pytest.mark.parametrize("scaling", ["quantile", "minmax"])
def test_decoding_undoes_encoding_and_keeps_bounds(awkward, scaling, rng):
    encoder = Encoder.fit(awkward, scaling)
    error = np.abs(encoder.decode(encoder.encode(awkward, rng)) - awkward)
    assert (error.max(0) <= 1e-3 * np.ptp(awkward, axis=0)).all()
    wild = encoder.decode(rng.normal(0, 50, (500, 5)).astype("f4"))
    assert ((awkward.min(0) <= wild) & (wild <= awkward.max(0))).all()
    assert (wild[:, 2] == wild[:, 2].round()).all()


def test_a_spike_survives_small_errors_of_the_generator(awkward, rng):
    encoder = Encoder.fit(awkward, "quantile")
    blurred = encoder.encode(awkward, rng) + rng.normal(0, 0.03, awkward.shape).astype("f4")
    assert stats.ks_2samp(encoder.decode(blurred)[:, 1], awkward[:, 1]).statistic < 0.02


@pytest.fixture
def model(small_genome, rng):
    encoder = Encoder.fit(rng.lognormal(size=(100, 6)), "quantile")
    weights = NetworkState.initial(small_genome, Layout(encoder.spans, 3), "generator", 0).values
    form = Form((2, 3), "float32", classes=("a", "b", "c"), class_counts=(70, 20, 10))
    return Model(small_genome, weights[WEIGHTS], encoder, form)


def test_samples_have_the_form_and_class_shares_of_the_data(model):
    X, y = model.sample_labelled(200, seed=1)
    assert (X.shape, X.dtype) == ((200, 2, 3), np.float32)
    assert np.unique(y, return_counts=True)[1].tolist() == [140, 40, 20]
    assert set(model.sample_labelled(9, label="c")[1]) == {"c"}
    with pytest.raises(ValueError, match="Choose from a, b, c"):
        model.sample(1, label="d")


def test_samples_follow_the_seed_and_never_repeat_across_chunks(model):
    np.testing.assert_array_equal(model.sample(50, seed=1), model.sample(50, seed=1))
    assert (model.sample(50) != model.sample(50)).any()
    many = model.sample(200_000, label="a", seed=0).reshape(200_000, -1)
    assert len(np.unique(many, axis=0)) == len(many)


def test_the_torch_module_gives_the_same_rows(model):
    module, labels = model.to_torch(), np.arange(60) % 3
    ours = model.generate(60, labels, noise_seed=4).reshape(60, 2, 3)
    theirs = module(module.noise(60, seed=4), torch.tensor(labels))
    np.testing.assert_allclose(theirs.detach(), ours, rtol=1e-3)


def test_a_model_file_opens_whole_and_a_bad_one_is_named(model, tmp_path):
    path = tmp_path / "model"
    model.save(path)
    assert Model.load(path).form == model.form
    np.testing.assert_array_equal(Model.load(path).sample(9, seed=0), model.sample(9, seed=0))
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(ValueError, match="not a readable model"):
        Model.load(path)
    files.write(path, "model", 99, {}, {})
    with pytest.raises(ValueError, match="newer version"):
        Model.load(path)
