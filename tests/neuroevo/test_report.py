import base64
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import neuroevo
from autogan import Reference
from neuroevo.store import Store
from neuroevo.symptoms import Symptoms, cautions

HOSTILE = ["<script>alert(1)</script>", "$x^$", '"><img src=x onerror=alert(2)>', "城市\x01"]


def pictures(path):
    found = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', path.read_text("utf-8"))
    return ["".join(ElementTree.fromstring(base64.b64decode(text)).itertext()) for text in found]


@pytest.fixture(scope="module")
def hostile_run(quick_search, tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("report")
    frame = pd.DataFrame(
        {name: rng.choice(HOSTILE, 200) for name in HOSTILE} | {"n": rng.random(200)}
    )
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=200), "D")
    frame.to_parquet(data := folder / "<b>.parquet")
    return quick_search(folder / "<i>", data, strategy="coevolve", evaluations=40, report=True)


def test_a_search_leaves_a_page_in_which_text_stays_text(hostile_run):
    page = hostile_run.path / "report.html"
    assert not re.search("<b>|<i>|alert", page.read_text("utf-8"))
    drawn = pictures(page)
    assert len(drawn) == 13
    assert HOSTILE[0] in drawn[0] and HOSTILE[1] in drawn[0]
    assert "&lt;b&gt;.parquet" in hostile_run._repr_html_()


def test_the_page_works_offline_and_sorts_in_a_browser(hostile_run):
    browsers = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    events = []
    with browsers.sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = driver.chromium.launch(executable_path=chromium, args=quiet).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda item: events.append(item))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or events.append(r.url))
        page.goto((hostile_run.path / "report.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        for expected in (sorted, lambda ids: sorted(ids, reverse=True)):
            page.get_by_role("button", name="id", exact=True).click()
            ids = list(map(int, page.locator(".sortable td:first-child").all_text_contents()))
            assert ids == expected(range(len(hostile_run.log)))
    assert events == []


@pytest.mark.parametrize("shape", [(1,), (9, 8, 3), (2, 2)])
def test_any_shape_of_data_has_a_page(shape, rng, tmp_path):
    run = neuroevo.train(
        rng.random((40, *shape)), np.arange(40) % 2, out=tmp_path, iterations=5, verbose=False
    )
    assert len(pictures(run.path / "report.html")) == 3


def test_a_run_that_has_only_begun_has_a_page(finished_run, tmp_path):
    store = Store(shutil.copytree(finished_run.path, tmp_path / "run"))
    store.set_note("figures", None)
    assert "come when the search ends" in neuroevo.report(store.folder).read_text("utf-8")
    store.clear()
    store.drop_finalists(store.finalists())
    assert "No candidate has a score yet" in neuroevo.report(store.folder).read_text("utf-8")


def test_runs_are_compared_by_group_over_seeds(quick_search, tmp_path):
    runs = [
        quick_search(
            tmp_path / f"{strategy}{seed}",
            strategy=strategy,
            seed=seed,
            evaluations=2,
            finalists=False,
            workers=1,
        )
        for strategy in ("evolve", "random")
        for seed in range(2)
    ]
    text = neuroevo.report(runs, tmp_path / "both.html").read_text("utf-8")
    mean = np.mean([run.figures["score"]["model"] for run in runs[:2]])
    assert f"1. strategy evolve<td>2<td>{mean:.4g}" in text
    assert "<td>1. strategy evolve<td>2. strategy random<td>1" in text


def test_a_metamodel_has_a_page_and_no_other_file_is_overwritten(
    finished_run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    prior = neuroevo.learn(finished_run, "prior.json")
    assert len(pictures(neuroevo.report("prior.json"))) == 2 + 9
    assert "generator.depth" in prior._repr_html_()
    (tmp_path / "report.html").write_text("mine")
    for out, cause in ((None, "is not a report"), ("prior.json", "End its name in")):
        with pytest.raises(ValueError, match=cause):
            neuroevo.report(prior, out)


def test_collapse_and_copying_get_a_warning_and_good_samples_none(rng):
    training, test, fresh = (rng.standard_normal((n, 5)) for n in (1500, 500, 500))
    symptoms = Symptoms(Reference(test, training=training))

    def warned(samples):
        return " ".join(cautions({name: {"model": v} for name, v in symptoms(samples).items()}))

    assert warned(fresh) == ""
    assert "collapsed" in warned(fresh[:10].repeat(50, 0) + 0.01 * fresh)
    assert "copies" in warned(training[:500] + 0.05 * fresh)
