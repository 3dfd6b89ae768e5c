import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import parametrize_with_checks
from sklearn.datasets import load_digits, make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier

from autogan import GANOverSampler, Genome, Layer, Network


def quick(**options):
    return GANOverSampler(**{"random_state": 0, "unit": 10, "iterations": 20} | options)


@parametrize_with_checks([quick()])
def test_imbalanced_learns_own_checks(estimator, check):
    check(estimator)


def test_new_rows_are_novel_and_lie_in_their_classes():
    X, y = make_blobs([300, 30, 15], centers=[[0, 0, 0], [6, 0, 6], [0, 6, 6]], random_state=0)
    sampler = GANOverSampler(random_state=0)
    rows, labels = sampler.fit_resample(X, y)
    np.testing.assert_array_equal(rows[: len(X)], X)
    assert Counter(labels) == dict.fromkeys(range(3), 300)
    assert len(np.unique(rows, axis=0)) > 800
    assert KNeighborsClassifier(1).fit(X, y).score(rows, labels) > 0.99
    assert rows[len(X) :][labels[len(X) :] == 1].std(0) == pytest.approx(X[y == 1].std(0), rel=0.5)
    assert sampler.n_iter_ == sampler.curve_[-1][0] >= sampler.best_iteration_


@pytest.mark.parametrize(
    ("counts", "strategy", "expected"),
    [
        ([1000, 2], "auto", [1000, 1000]),
        ([9, 1], "auto", [9, 9]),
        ([100, 10], 0.33, [100, 33]),
        ([50, 5, 20], {1: 6, 2: 70}, [50, 6, 70]),
        ([50, 5, 20], "minority", [50, 50, 20]),
        ([7, 7], "auto", [7, 7]),
    ],
)
def test_exactly_the_counts_asked_for(counts, strategy, expected, rng):
    y = np.repeat(np.arange(len(counts)), counts)
    rows, labels = quick(sampling_strategy=strategy).fit_resample(rng.random((len(y), 3)), y)
    assert np.bincount(labels).tolist() == expected
    assert len(rows) == len(labels) and np.isfinite(rows).all()


def test_a_frame_keeps_its_names_dtypes_and_every_digit(rng):
    X = pd.DataFrame(
        {
            "big": 2**60 + rng.integers(1000, size=60),
            7: rng.random(60, "f4"),
            "flag": rng.random(60) < 0.5,
            "constant": 1.5,
        }
    ).rename(columns=str)
    y = pd.Series(["no"] * 50 + ["yes"] * 10, name="churn", dtype="category")
    before = X.copy()
    rows, labels = quick().fit_resample(X, y)
    pd.testing.assert_frame_equal(rows[:60], before, check_exact=True)
    pd.testing.assert_frame_equal(X, before, check_exact=True)
    assert (labels.name, labels.dtype, list(labels[60:])) == ("churn", y.dtype, ["yes"] * 40)
    assert (rows["constant"] == 1.5).all()


def test_a_seed_fixes_the_rows_and_global_state_is_left_alone(rng):
    X, y, state = rng.random((40, 2)), np.arange(40) < 8, np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (quick(random_state=s).fit_resample(X, y)[0] for s in (1, 1, None))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    np.testing.assert_array_equal(state, np.random.get_state()[1])  # noqa: NPY002


def test_pipeline_under_parallel_cross_validation():
    X, y = make_blobs([200, 20], centers=[[0, 0], [5, 5]], random_state=0)
    pipeline = make_pipeline(quick(iterations=300, unit=100), LogisticRegression())
    scores = [cross_validate(pipeline, X, y, cv=2, n_jobs=n, scoring="f1") for n in (1, 2)]
    np.testing.assert_array_equal(scores[0]["test_score"], scores[1]["test_score"])
    assert scores[0]["test_score"].min() > 0.9


def test_the_winner_of_a_search_in_every_form(finished_run, rng, tmp_path):
    best, X, y = finished_run.best, rng.random((40, 5)), np.arange(40) < 8
    (tmp_path / "line.json").write_text(json.dumps(best.to_dict()))
    forms = (finished_run, best, best.genome, best.genome.to_dict(), tmp_path / "line.json")
    for form in (*forms, finished_run.path):
        sampler = quick(genome=form)
        sampler.fit_resample(X, y)
        assert sampler.model_.genome == best.genome


@pytest.mark.parametrize("oracle", ["cas-real", "cas-syn", "cds", "fcd", lambda x: x.var()])
def test_convolutions_on_images_with_any_oracle(oracle):
    X, y = (part[:80] for part in load_digits(n_class=2, return_X_y=True))
    g, d = (Network(layers=[Layer(kind=kind, size=4)]) for kind in ("deconv", "conv"))
    genome = Genome(generator=g, discriminator=d)
    sampler = quick(genome=genome, oracle=oracle, shape=(8, 8), sampling_strategy={1: 100})
    assert sampler.fit_resample(X.astype("uint8"), y)[0].shape == (100 + (y == 0).sum(), 64)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"oracle": "fid"}, "needs images"),
        ({"genome": "paper-cifar"}, "not images"),
        ({"genome": "best"}, "Unknown genome"),
        ({"shape": (3, 3)}, "cannot have the shape"),
        ({"scaling": "log"}, "Unknown scaling"),
        ({"patience": 0}, "patience"),
    ],
)
def test_bad_settings_are_refused(options, message, rng):
    with pytest.raises(ValueError, match=message):
        quick(**options).fit_resample(rng.random((40, 4)), np.arange(40) < 8)


def test_one_hot_groups_stay_so_and_no_feature_is_taken_for_an_identifier(rng):
    X = pd.get_dummies(
        pd.DataFrame({"a": rng.choice(list("xyz"), 200), "b": rng.choice(list("uv"), 200)})
    )
    X = X.assign(customer_id=rng.permutation(200), band=pd.cut(rng.random(200), 3))
    for given in (X, X.iloc[:, :6].to_numpy(float)):
        rows = pd.DataFrame(quick().fit_resample(given, np.arange(200) < 30)[0])
        assert (rows.iloc[:, :3].sum(axis=1) == 1).all() and (
            rows.iloc[:, 3:5].sum(axis=1) == 1
        ).all()
        assert rows.iloc[:, 5].between(0, 199).all()
        assert list(rows.dtypes) == list(pd.DataFrame(given).dtypes)
