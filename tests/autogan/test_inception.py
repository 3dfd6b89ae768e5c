"""The pretrained network comes from Hugging Face. Without a connection these tests are skipped."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from sklearn.datasets import load_digits

from autogan import FID, IS, Reference
from autogan.oracles import make_oracle
from autogan.oracles.inception import FILE, Inception

# Every 32nd feature and every 25th logit that timm's own InceptionV3 gives for the images below.
TIMM = json.loads(Path(__file__).with_name("inception.json").read_text())


@pytest.fixture(scope="module")
def digits():
    return Reference.of(load_digits().images[:60])


@pytest.mark.parametrize("side", [75, 299])
def test_features_and_logits_match_timm(side, inception_file):
    i, j, c = np.indices((side, side, 3))
    x = [np.sin(i * (c + 1) / (5 + k) + k) * np.cos(j * (k + 1) / 7 + c) for k in range(2)]
    x = x / np.abs(x).max()
    network = Inception(Reference.of([np.ones_like(x[0]), -np.ones_like(x[0])]), None, side)
    rows, theirs = x.reshape(2, -1), TIMM[str(side)]
    np.testing.assert_allclose(network(rows)[:, ::32], theirs["features"], atol=2e-4)
    np.testing.assert_allclose(network.logits(rows)[:, ::25], theirs["logits"], atol=5e-4)


def test_fid_and_is_prefer_real_images_and_share_one_network(digits, inception_file, rng):
    fid, score = FID(digits, count=60), IS(digits, count=60)
    real = load_digits().data[60:120]
    assert 2 * fid(real) < min(fid(rng.uniform(0, 16, real.shape)), fid(real[[0] * 60]))
    assert score(real) > score(real[[0] * 60]) == pytest.approx(1)
    assert len(digits.fitted) == 1
    extractor = "timm/inception_v3.tv_in1k at 75 px"
    assert fid.description == {"name": "fid", "extractor": extractor, "samples": 60, "real": 60}


def test_a_folder_serves_and_other_weights_get_another_name(digits, inception_file, tmp_path):
    shutil.copy(inception_file, tmp_path / FILE)
    few = replace(digits, rows=digits.rows[:4], fitted={})
    assert make_oracle(f"fid:{tmp_path}", few).name == "fid"
    tensors = load_file(inception_file)
    save_file(tensors | {"fc.bias": 2 * tensors["fc.bias"]}, tmp_path / "tuned")
    names = [make_oracle(f"{name}:{tmp_path / 'tuned'}", few).name for name in ("fid", "is")]
    assert names == ["frechet", "confidence-diversity"]


@pytest.mark.parametrize("content", [b"", b"\x80\x04pickle"])
def test_a_foreign_file_is_refused(digits, tmp_path, content):
    (tmp_path / FILE).write_bytes(content)
    with pytest.raises(ValueError, match="is not InceptionV3"):
        FID(digits, tmp_path)
