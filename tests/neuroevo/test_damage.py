"""Kills, full disks and damaged files: a clear message, and nothing lost."""

import contextlib
import json
import os
import resource
import shutil
import sqlite3
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import metamodel
import neuroevo
from autogan import Genome, Model
from benchmarks import kills
from neuroevo import Space
from neuroevo.learning import Entry, fit_prior
from neuroevo.operators import mutate
from neuroevo.prior import Prior
from neuroevo.records import Codec
from neuroevo.strategies import STRATEGIES


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_kills_at_random_moments_change_nothing(strategy, tmp_path):
    outcome = kills.ordeal(strategy, 2, tmp_path, evaluations=30)
    assert outcome == {"kills": 2, "lost": 0, "differing": 0, "left behind": 0}


def test_a_full_disk_is_named_and_the_search_goes_on_later(timeless, tmp_path):
    def search(name, limit=resource.RLIM_INFINITY):
        return subprocess.run(
            kills.command("evolve", tmp_path / name, 30),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
            capture_output=True,
            text=True,
        )

    search("whole").check_returncode()
    for limit in (10_000, 45_000):
        failed = search("cut", limit)
        assert failed.returncode == 1
        assert "Free some space" in failed.stderr.splitlines()[-1]
        assert "Traceback" not in failed.stderr
    search("cut").check_returncode()
    assert timeless(neuroevo.load(tmp_path / "cut")) == timeless(neuroevo.load(tmp_path / "whole"))


def sql(statement):
    def change(path):
        with sqlite3.connect(path) as db:
            db.execute(statement)

    return change


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "Restore it"),
        (lambda path: path.write_bytes(b""), "not a search's log"),
        (lambda path: path.write_text("minutes of the meeting" * 99), "not a database"),
        (sql("PRAGMA user_version = 99"), "newer format"),
        (sql("UPDATE search SET json = '{\"id\": 3' WHERE id = 3"), "is damaged"),
        (sql("UPDATE search SET json = replace(json, '\"size\": ', '\"size\": -')"), "is damaged"),
    ],
)
def test_a_damaged_log_is_named_and_left_as_it_is(
    damage, cause, finished_run, quick_search, tmp_path
):
    log = shutil.copytree(finished_run.path, tmp_path / "run") / "log.sqlite"
    damage(log)
    before = {path: path.read_bytes() for path in log.parent.rglob("*.s*")}
    for use in (lambda: neuroevo.load(log.parent).log, lambda: quick_search(log.parent)):
        with pytest.raises((ValueError, OSError), match=cause):
            use()
    assert before == {path: path.read_bytes() for path in log.parent.rglob("*.s*")}


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.sampled_from([-1, 0, 1, 2, 4096, 10**9, 10**400, "", "conv", "mlp"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["min", "max", "log", "size"]), inner)
    ),
    max_leaves=4,
)
FUZZ = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)),
    derandomize=True,
    deadline=None,
    database=None,
)


def spoilt(document, data):
    """A copy with one value, at any depth, replaced or removed."""
    if not isinstance(document, dict | list) or not document or data.draw(st.integers(0, 9)) == 9:
        return data.draw(VALUES)
    copy = document.copy()
    key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = spoilt(copy[key], data)
    if data.draw(st.integers(0, 9)) == 9:
        del copy[key]
    return copy


@FUZZ
@given(st.sampled_from(["mlp", "cnn"]), st.data())
def test_a_spoilt_space_or_genome_is_usable_or_refused(name, data):
    space, rng = Space.load(name), np.random.default_rng(0)
    document = spoilt(space.draw(rng).to_dict(), data)
    for read in (Genome.from_dict, space.complete):
        with contextlib.suppress(ValueError):
            genome = read(document)
            assert Genome.from_dict(json.loads(json.dumps(genome.to_dict()))) == genome
    document = spoilt(space.to_dict(), data)
    try:
        other = Space.load(document)
    except ValueError:
        return
    other.check(mutate(other.draw(rng), other, rng)[0])
    assert len(Codec(other).encode([other.draw(rng)])) == 1


@FUZZ
@given(st.data())
def test_a_spoilt_model_samples_or_is_refused(finished_run, tmp_path_factory, data):
    source, path = (
        finished_run.path / "model.safetensors",
        tmp_path_factory.getbasetemp() / "fuzzed",
    )
    with safe_open(source, "numpy") as file:
        header, arrays = json.loads(file.metadata()["neuroevo-gan"]), load_file(source)
    if data.draw(st.booleans()):
        header = spoilt(header, data)
    else:
        name = data.draw(st.sampled_from(sorted(arrays)))
        changes = [
            np.ravel,
            np.transpose,
            lambda a: a[..., :1],
            lambda a: a[:0],
            lambda a: a.astype("f2"),
            lambda a: a * np.nan,
        ]
        arrays[name] = np.ascontiguousarray(data.draw(st.sampled_from(changes))(arrays[name]))
    save_file(arrays, path, {"neuroevo-gan": json.dumps(header)})
    try:
        model = Model.load(path)
    except ValueError as error:
        assert "not a readable model" in str(error)
    else:
        assert len(model.sample(3, seed=0)) == 3


@FUZZ
@given(st.data())
def test_a_spoilt_metamodel_guides_or_is_refused(small_prior, data):
    space, rng = Space.load("mlp"), np.random.default_rng(0)
    try:
        prior = Prior(metamodel.files.loads(json.dumps(spoilt(small_prior, data))), space)
    except ValueError:
        return
    assert np.isfinite(prior.score(prior.sample(2, rng), rng)).all()


@pytest.fixture(scope="module")
def small_prior():
    space, rng = Space.load({"networks": {"depth": [1, 2]}}), np.random.default_rng(0)
    model = fit_prior(space, [[Entry(space.draw(rng), place) for place in range(9)]])
    return json.loads(metamodel.files.dumps(model))
