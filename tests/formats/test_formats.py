"""What each version stored opens, whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import metamodel
import neuroevo
from tests.formats.make import content, searches

VERSIONS = sorted(path for path in Path(__file__).parent.glob("v*") if path.is_dir())


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def stored(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    return folder, json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("name", searches())
def test_a_run_opens_samples_and_goes_on(stored, name):
    folder, expected = stored[0] / name, stored[1][name]
    run = neuroevo.load(folder)
    found = content(run)
    np.testing.assert_allclose(found.pop("rows"), expected.pop("rows"), rtol=1e-3, atol=1e-3)
    assert found == expected
    further = neuroevo.search(out=folder, evaluations=6, **searches()[name])
    assert further.log[:4] == run.log[:4]
    assert [line.status for line in further.log[4:6]] == ["ok", "ok"]


def test_a_metamodel_opens(stored):
    prior = metamodel.load(stored[0] / "prior.json")
    np.testing.assert_allclose(prior.log_likelihood(prior.sample(3, 0)), stored[1]["prior"])
