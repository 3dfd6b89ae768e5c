"""A search over image classifiers and their heads, small enough to enumerate. No GAN in sight."""

import itertools
import json
import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas
import pytest
from scipy import stats

import metamodel
from metamodel import Role, Schema

SCHEMA = Schema(
    genes={"optimiser": ["sgd", "adam", "lion"]},
    roles={
        "body": Role([1, 2, 3], layer_genes={"kernel": [3, 5]}, genes={"norm": [False, True]}),
        "head": Role([0, 1], layer_genes={"width": ["narrow", "wide"]}),
    },
)
EVERY = [
    {"body.depth": depths[0], "head.depth": depths[1], **dict(zip(names, states, strict=True))}
    for depths in SCHEMA.combinations
    for names in [SCHEMA.variables(depths)]
    for states in itertools.product(*(SCHEMA.states[name] for name in names))
]


def error(record):
    """Adam needs normalisation and the others suffer from it; small first kernels are better."""
    return (record["body.norm"] != (record["optimiser"] == "adam")) + record["body.0.kernel"] / 4


def searches(runs, size, pool=EVERY):
    rng = np.random.default_rng(0)
    records = [pool[i] for i in rng.integers(len(pool), size=runs * size)]
    numbers = np.arange(len(records)) // size
    # Runs differ in scale, as problems do.
    scores = (np.array(list(map(error, records))) + rng.random(len(records))) * 10.0 ** (
        numbers % 7
    )
    return records, scores, numbers


@pytest.fixture(scope="module", params=itertools.product(["chow-liu", "aracne"], [True, False]))
def model(request):
    records, scores, runs = searches(30, 40)
    structure, paired = request.param
    return metamodel.fit(records, SCHEMA, scores, runs, structure=structure, paired=paired)


def key(record):
    return frozenset(record.items())


def test_probabilities_sum_to_one(model):
    assert np.exp(model.log_likelihood(EVERY)).sum() == pytest.approx(1)


def test_scores_rank_genomes_across_depths_and_see_interactions(model):
    assert stats.spearmanr(model.score(EVERY), [-error(r) for r in EVERY]).statistic > 0.85


@pytest.mark.parametrize("given", [{}, {"body.norm": True}, {"body.1.kernel": 5, "head.depth": 0}])
def test_samples_and_the_mode_match_enumeration(model, given):
    fitting = [record for record in EVERY if given.items() <= record.items()]
    probabilities = np.exp(model.log_likelihood(fitting))
    counts = Counter(map(key, model.sample(30_000, seed=0, given=given)))
    observed = np.array([counts[key(record)] for record in fitting])
    assert observed.sum() == 30_000
    assert np.abs(observed / 30_000 - probabilities / probabilities.sum()).sum() / 2 < 0.03
    mode = model.most_probable(given)
    assert mode in fitting
    assert np.exp(model.log_likelihood([mode])[0]) == pytest.approx(probabilities.max())


@pytest.mark.parametrize("size", [1, 8, 300])
def test_unseen_depths_borrow_from_the_others_and_all_scores_are_finite(size):
    records, scores, runs = searches(1, size, [r for r in EVERY if r["body.depth"] < 3])
    model = metamodel.fit(records, SCHEMA, scores, runs)
    assert np.isfinite([model.score(EVERY), model.log_likelihood(EVERY)]).all()
    if size == 300:
        deep = [record for record in EVERY if record["body.depth"] == 3]
        assert stats.spearmanr(model.score(deep), [-error(r) for r in deep]).statistic > 0.7


def test_a_dataframe_gives_the_same_model_as_records():
    records, scores, runs = searches(3, 30)
    frame = pandas.DataFrame(records).assign(score=scores, run=runs).set_axis(range(5, 95))
    a = metamodel.fit(records, SCHEMA, scores, runs)
    b = metamodel.fit(frame, SCHEMA, frame["score"], frame["run"])
    np.testing.assert_array_equal(a.score(EVERY), b.score(pandas.DataFrame(EVERY)))


def test_lone_networks_are_learnt_apart_and_a_pair_scores_as_their_sum():
    def only(role, record):
        return {k: v for k, v in record.items() if k.startswith("head") == (role == "head")}

    records, scores, _ = searches(1, 200)
    lone = [only(role, record) for role in ("body", "head") for record in records]
    model = metamodel.fit(lone, SCHEMA, [*scores, *(1000 + scores)], paired=False)
    parts = (model.score([only(role, record) for record in EVERY]) for role in ("body", "head"))
    np.testing.assert_allclose(model.score(EVERY), sum(parts))
    assert list(model.network(1, role="head").states) == ["head.0.width"]
    with pytest.raises(ValueError, match="paired=False"):
        metamodel.fit(lone, SCHEMA)


def test_without_scores_every_record_is_good():
    model = metamodel.fit([r for r in EVERY if r["optimiser"] == "lion"], SCHEMA)
    scores, lion = model.score(EVERY), np.array([r["optimiser"] == "lion" for r in EVERY])
    assert scores[lion].min() > scores[~lion].max()


def test_sets_are_ranked_within_each_run_with_failures_last():
    scores, runs = [3, None, 1, 2, 300, 100, math.nan, 200], "aaaabbbb"
    sets = metamodel.rank_sets(scores, runs, n=2)
    assert sets.first.tolist() == [2, 3, 5, 7]
    assert sets.second.tolist() == [0, 1, 4, 6]
    assert [runs[i] for i in sets.random] == list("aabb")


def test_the_file_opens_whole(model, tmp_path):
    model.save(tmp_path / "m.json")
    loaded = metamodel.load(tmp_path / "m.json")
    np.testing.assert_array_equal(loaded.score(EVERY), model.score(EVERY))
    assert loaded.sample(50, seed=1) == model.sample(50, seed=1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d.update(version=2), "newer version"),
        (lambda d: d.pop("worse"), "lacks 'worse'"),
        (lambda d: d["elite"][0]["networks"][0]["tables"][0].append(0.5), "not a readable"),
        (lambda d: d["elite"][0]["networks"][0]["parents"][0].append(0), "cycle"),
        (lambda d: d["elite"][0]["supermodel"].__setitem__(0, -1), "probabilities"),
    ],
)
def test_a_damaged_file_is_refused(damage, cause):
    document = json.loads(metamodel.files.dumps(metamodel.fit(EVERY, SCHEMA)))
    damage(document)
    with pytest.raises(ValueError, match=cause):
        metamodel.files.loads(json.dumps(document))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.score([EVERY[0] | {"optimiser": "rms"}]), "undeclared state 'rms'"),
        (lambda m: m.score([EVERY[0] | {"body.depth": 2}]), "lacks 'body.1.kernel'"),
        (lambda m: m.sample(1, given={"body.depth": 1, "body.2.kernel": 3}), "No depth meets"),
        (lambda m: m.sample(1, given={"colour": 1}), "Unknown variable"),
        (lambda m: m.network(9, 0), "no network for depths"),
        (lambda m: metamodel.fit([], SCHEMA), "no records"),
        (lambda m: metamodel.fit(EVERY, SCHEMA, structure="k2"), "Unknown structure"),
    ],
)
def test_misuse_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(metamodel.fit(EVERY, SCHEMA))


def test_fitting_loads_neither_torch_nor_pgmpy():
    code = (
        "import sys, metamodel as m; s = m.Schema({'n': m.Role([1], {'a': [0, 1]})});"
        "m.fit([{'n.depth': 1, 'n.0.a': 0}], s).sample(1);"
        "print({'torch', 'pgmpy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
