import re

import numpy as np
import pytest

from autogan import IGD, Reference
from neuroevo.data import open_data
from neuroevo.data.mixtures import MIXTURES
from neuroevo.data.pareto import ParetoProblem

PUBLISHED = {
    1: (0.447094, 0.697161),
    2: (1.072217, 1.600000),
    3: (0.505385, 0.960000),
    4: (1.007671, 0.960000),
    5: (0.559769, 0.955264),
    6: (2.966449, 2.616807, 2.227870),
    7: (3.792057, 3.197109),
    8: (2.111114, 2.288030),
    9: (1.072217, 2.037500),
}


@pytest.mark.parametrize("number", PUBLISHED)
def test_objectives_off_the_front(number):
    values = ParetoProblem(number, 10).objectives(np.array([[0.25] + [0.5] * 9]))
    np.testing.assert_allclose(values[0], PUBLISHED[number], atol=1e-6)


@pytest.mark.parametrize("variables", [5, 10, 784])
@pytest.mark.parametrize("number", PUBLISHED)
def test_the_pareto_set_lands_on_its_front(number, variables):
    data = open_data(f"F{number}:{variables}")
    f = data.objectives(data.rows[:100])
    assert ((data.bounds[:, 0] <= data.rows) & (data.rows <= data.bounds[:, 1])).all()
    if number == 6:
        np.testing.assert_allclose((f**2).sum(1), 1)
    else:
        np.testing.assert_allclose(f[:, 1], 1 - f[:, 0] ** (2 if number == 9 else 0.5), atol=1e-9)


def test_igd_has_the_published_scale(rng):
    problem = ParetoProblem(1, 10)
    oracle = IGD(Reference(problem.sample(1000, rng), objectives=problem.objectives))
    assert oracle(problem.sample(1000, rng)) == pytest.approx(0.0007, rel=0.25)
    assert oracle(rng.random((1000, 10))) == pytest.approx(0.11, rel=0.25)


@pytest.mark.parametrize(("name", "modes"), [("gaussians8", 8), ("gaussians25", 25)])
def test_mixture_figures(name, modes, rng):
    figures = MIXTURES[name].measure(open_data(name).rows)
    assert figures == {"modes": modes, "within 3 sigma": pytest.approx(0.989, abs=0.004)}
    assert MIXTURES[name].measure(rng.uniform(-4, 4, (5000, 2)))["modes"] == 0


@pytest.mark.parametrize("counts", [(900, 99, 1), (194, 3, 3), (10, 10), (2,) * 10, (19, 1)])
def test_the_split_is_disjoint_stratified_and_trains_on_every_class(counts, rng):
    y = np.repeat(np.arange(len(counts)), counts)
    split = open_data(np.arange(len(y)), y).split(rng)
    assert sorted(np.vstack([part.rows for part in split]).ravel()) == list(range(len(y)))
    assert set(split.train.labels) == set(y)
    for part in split:
        assert (y[part.rows.ravel().astype(int)] == part.labels).all()
        assert set(part.labels) >= {label for label, n in enumerate(counts) if n >= 3}
        fair = np.array(counts) * len(part.rows) / len(y)
        assert np.abs(np.bincount(part.labels, minlength=len(counts)) - fair).max() <= len(counts)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((19, 2)),), "has 19 rows"),
        ((np.zeros((30, 0)),), "has 0 columns"),
        ((np.where(np.eye(30), np.nan, 0),), "NaN) value in row 1, column 1"),
        ((np.ma.masked_equal(np.eye(30), 1),), "NaN) value"),
        ((np.full((30, 2), np.inf),), "infinite"),
        (([[1, 2], [3]] * 20,), "differ in length"),
        ((np.full((30, 2), "a"),), "real numbers"),
        ((np.eye(30), np.zeros(29)), "one for each of 30 rows"),
        ((np.eye(30), np.arange(30) / 7), "30 different values"),
        (("F6:4",), "5 or more variables"),
        (("gaussians9",), "no file or data set"),
    ],
)
def test_bad_data_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        open_data(*arguments)


def test_numpy_files_open_and_never_unpickle(tmp_path):
    np.savez(tmp_path / "good.npz", X=np.eye(30, dtype="u1"), y=np.arange(30) % 2)
    np.savez(tmp_path / "other.npz", data=np.eye(30))
    np.save(tmp_path / "objects.npy", np.array([{}] * 30))
    assert open_data(tmp_path / "good.npz").form.class_counts == (15, 15)
    with pytest.raises(ValueError, match="Name the rows X"):
        open_data(tmp_path / "other.npz")
    with pytest.raises(ValueError, match="Python objects"):
        open_data(tmp_path / "objects.npy")
