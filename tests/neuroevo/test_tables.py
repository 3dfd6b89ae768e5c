"""From a mixed table to samples like it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import neuroevo
from autogan import GANOverSampler, Model, Reference
from autogan.oracles import make_oracle
from autogan.tables.inference import infer_kind
from neuroevo.data import open_data
from neuroevo.execution import prepare
from neuroevo.fidelity import Fidelity


def customers(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    churn, age = rng.random(n) < 0.3, rng.integers(18, 90, n)
    town, tested = rng.choice(["Köln", "=cmd()", "NA", "Oslo"], n), rng.random(n) < 0.7
    celsius = rng.normal(20 + 5 * churn, 3).round(1)
    return pd.DataFrame(
        {
            "customer_id": 5000 + rng.permutation(n),
            "email": [f"secret{i // 3}@example.org" for i in range(n)],
            "note": [f"the secret of row {i}" for i in range(n)],
            "age": age.astype("int16"),
            "band": pd.cut(age, [0, 30, 60, 99], labels=["young", "middle", "old"]),
            "town": town,
            "land": np.where(town == "Köln", "DE", "elsewhere"),
            "gain": np.where(rng.random(n) < 0.92, 0, rng.lognormal(8, 1, n).round(2)),
            "tested": tested,
            "level": np.where(tested, rng.gamma(2, 2, n), np.nan).astype("f4"),
            "churn": pd.Categorical(np.where(churn, "yes", "no")),
            7: celsius,
            "temp.f": (celsius * 1.8 + 32).round(2),
            "joined": pd.Series(
                pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D")
            ).mask(rng.random(n) < 0.1),
            "seen": pd.Timestamp("2021-01-01", tz="Europe/Oslo")
            + pd.to_timedelta(rng.integers(10**7, size=n), "s"),
            "children": pd.array(rng.choice([0, 1, 2, None], n), "Int64"),
            "member": pd.array(rng.choice([True, False, None], n), "boolean"),
            "version": "v1",
            "empty": np.nan,
        }
    )


REAL = customers()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("table") / "run"
    return neuroevo.train(
        REAL, target="churn", out=out, iterations=800, report=False, verbose=False
    )


@pytest.fixture(scope="module")
def samples(run):
    return run.model.sample(20_000, seed=0)


def test_names_order_dtypes_bounds_and_rounding_are_kept(samples):
    pd.testing.assert_series_equal(samples.dtypes, REAL.dtypes)
    for name in ("age", "gain", "level", 7, "joined", "seen"):
        assert REAL[name].min() <= samples[name].min() < samples[name].max() <= REAL[name].max()
    assert (samples["gain"] == samples["gain"].round(2)).all()
    assert (samples[7] == samples[7].round(1)).all()
    assert samples["joined"].dropna().dt.normalize().equals(samples["joined"].dropna())
    assert (samples["version"] == "v1").all() and samples["empty"].isna().all()


def test_margins_spikes_and_missing_rates_are_kept(samples):
    modelled = list(REAL)[3:]
    np.testing.assert_allclose(
        samples[modelled].isna().mean(), REAL[modelled].isna().mean(), atol=0.03
    )
    assert (samples["gain"] == 0).mean() == pytest.approx(0.92, abs=0.02)
    assert (samples["churn"] == "yes").mean() == pytest.approx(
        (REAL["churn"] == "yes").mean(), abs=1e-4
    )
    for name in ("age", 7, "level"):
        assert stats.ks_2samp(samples[name].dropna(), REAL[name].dropna()).statistic < 0.05
    assert np.diff(samples.groupby("churn")[7].mean()) == pytest.approx(5, abs=1)


def test_exact_relations_hold(samples):
    assert ((samples["town"] == "Köln") == (samples["land"] == "DE")).all()
    assert (samples["level"].notna() == samples["tested"]).all()
    assert (pd.cut(samples["age"], [0, 30, 60, 99]).cat.codes == samples["band"].cat.codes).all()
    np.testing.assert_allclose(samples["temp.f"], samples[7] * 1.8 + 32, atol=0.011)


def test_identifiers_and_text_are_neither_stored_nor_repeated(run, samples):
    assert not any(b"secret" in path.read_bytes() for path in run.path.rglob("*") if path.is_file())
    for name in ("customer_id", "email"):
        assert samples[name].is_unique and not samples[name].isin(REAL[name]).any()
    assert samples["note"].isna().all()


def test_files_hold_the_same_rows_with_no_formula(run, tmp_path):
    expected = run.model.sample(50, "yes", seed=0).rename(columns=str)
    assert (expected["churn"] == "yes").all()
    for suffix in ("csv", "parquet"):
        neuroevo.sample(run, 50, tmp_path / f"s.{suffix}", "yes")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "s.parquet"), expected)
    text = pd.read_csv(tmp_path / "s.csv", dtype=str, keep_default_na=False)
    assert set(text["town"]) == {"Köln", "'=cmd()", "NA", "Oslo"}
    assert text["joined"].str.fullmatch(r"(\d{4}-\d\d-\d\d)?").all()
    with pytest.raises(ValueError, match="one array"):
        neuroevo.sample(run, 5, tmp_path / "s.npy")


def test_the_model_opens_alone_and_runs_in_torch(run):
    model = Model.load(run.path / "model.safetensors")
    module = model.to_torch()
    labels = module.noise(5)[:, 0].gt(0).long()
    assert module(module.noise(5), labels).shape == (5, *model.form.shape)


def test_the_run_ends_with_figures_beside_real_rows(run):
    figures = run.figures
    assert {"column error", "detection AUC", "utility AUC", "nearness to training"} < set(figures)
    assert figures["pair error"]["model"] < figures["pair error"]["shuffled"]
    assert figures["detection AUC"]["real"] < 0.65 < 0.8 < figures["detection AUC"]["shuffled"]
    assert (
        figures["nearness to training"]["model"]
        < 0.6
        < 0.99
        < figures["nearness to training"]["real"]
    )


@pytest.mark.parametrize(
    "oracle", ["tables", "neighbours", "mmd", "fcd", "cas-real", "cas-syn", "cds"]
)
def test_every_oracle_takes_categories_and_missing_values(oracle):
    task, test = prepare(open_data(REAL, target="churn"), "quantile", oracle, 0)
    rows, labels = test.known
    picks = [np.flatnonzero(labels == label)[n % 200] for n, label in enumerate(task.oracle.labels)]
    assert np.isfinite(task.oracle(rows[picks], task.oracle.labels))


def test_the_default_oracle_sees_dependence_and_gives_no_credit_for_copies(rng):
    _, test = prepare(open_data(REAL), "quantile", "auto", 0)
    oracle = make_oracle("auto", test)
    fresh = open_data(customers(oracle.count, seed=1)).rows
    copies = test.training[rng.integers(len(test.training), size=oracle.count)]
    assert 1.5 * oracle(fresh) < min(oracle(rng.permuted(fresh, axis=0)), oracle(copies))


def test_column_and_pair_errors_match_scipy_and_pandas(rng):
    frame = pd.DataFrame({"a": rng.normal(size=400), "b": rng.choice(list("xyz"), 400)})
    _, test = prepare(open_data(frame), "quantile", "auto", 0)
    figures, both = Fidelity(test, quick=True)(test.training, None), (test.rows, test.training)
    shares = [pd.Series(rows[:, 1]).value_counts(normalize=True) for rows in both]
    ks = stats.ks_2samp(*(rows[:, 0] for rows in both)).statistic
    assert figures["column error"] == pytest.approx(
        (ks + (shares[0] - shares[1]).abs().sum() / 2) / 2
    )
    edges = [-np.inf, *np.quantile(test.training[:, 0], np.arange(1, 10) / 10), np.inf]
    a, b = (pd.crosstab(pd.cut(r[:, 0], edges), r[:, 1], normalize=True) for r in both)
    assert figures["pair error"] == pytest.approx(
        a.sub(b, fill_value=0).abs().sum(axis=None) / 2, rel=1e-5
    )


def test_twenty_rows_train(tmp_path):
    run = neuroevo.train(
        REAL[:20], target="churn", out=tmp_path, iterations=100, report=False, verbose=False
    )
    assert list(run.model.sample(7)) == list(REAL)


def test_too_many_categories_are_refused_by_name():
    frame = pd.DataFrame(
        {"x": np.arange(50_000) / 7, "shop": (np.arange(50_000) % 2000).astype(str)}
    )
    with pytest.raises(ValueError, match="'shop' has 2,000 categories"):
        open_data(frame)


def test_the_oversampler_takes_mixed_frames():
    X, y = REAL.drop(columns="churn").rename(columns=str)[:400], REAL["churn"][:400]
    sampler = GANOverSampler(random_state=0, iterations=200)
    rows, labels = sampler.fit_resample(X, y)
    pd.testing.assert_frame_equal(rows[:400], X)
    assert labels.value_counts().nunique() == 1 and labels.index.equals(rows.index)
    assert (rows["level"].notna() == rows["tested"]).all()
    assert list(sampler.feature_names_in_) == list(X)


def test_utility_holds_up_with_several_rare_classes(rng):
    labels = rng.choice(3, 4500, p=[0.02, 0.92, 0.06])
    rows = rng.normal(size=(4500, 6))
    rows[:, 0] = np.where(labels == 1, 45, np.where(labels == 0, np.nan, 30 + rows[:, 0]))
    flipped = np.where(rng.random(4500) < 0.002, rng.permutation(labels), labels)
    known = rows[500:], flipped[500:]
    reference = Reference(rows[:500], labels[:500], None, *known, None, (False,) * 6)
    assert Fidelity(reference, quick=True)(*known)["utility AUC"] > 0.95


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("billing_last_name", "identifier"),
        ("Surname", "identifier"),
        ("clinic_name", "categorical"),
    ],
)
def test_names_of_people_are_identifiers_even_if_they_repeat(name, kind):
    assert infer_kind(name, pd.Series([f"name{i % 30}" for i in range(900)])) == kind
