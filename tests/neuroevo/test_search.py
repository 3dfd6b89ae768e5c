"""Whole searches, through real worker processes."""

import random
import shutil
import sqlite3
from dataclasses import replace
from functools import partial

import numpy as np
import pandas
import pytest

import metamodel
import neuroevo
from autogan import FID, IS, Oracle, Schedule
from neuroevo import Proposal, Strategy
from neuroevo.store import Store
from neuroevo.strategies import STRATEGIES


def searched(run):
    return [line for line in run.log if line.phase == "search"]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_one_log_whatever_the_workers_extensions_and_gaps(
    strategy, quick_search, timeless, tmp_path
):
    whole = quick_search(tmp_path / "whole", strategy=strategy, workers=1)
    quick_search(tmp_path / "parts", strategy=strategy, evaluations=20)
    with sqlite3.connect(tmp_path / "parts" / "log.sqlite") as db:
        # As if these had still been running, while later ones had finished.
        losers = [line.id for line in searched(whole)[14:19] if line.loss > searched(whole)[0].loss]
        db.executemany("DELETE FROM search WHERE id = ?", [(number,) for number in losers[:2]])
    parts = quick_search(tmp_path / "parts", strategy=strategy)

    assert timeless(parts) == timeless(whole)
    assert parts.figures == whole.figures
    np.testing.assert_array_equal(parts.model.sample(20, seed=0), whole.model.sample(20, seed=0))
    assert [line.id for line in whole.log] == list(range(len(whole.log)))
    assert len({line.genome for line in searched(whole)}) == 30 or strategy == "coevolve"
    assert all(parent < line.id for line in whole.log for parent in line.parents)


def test_finalists_train_longer_on_fresh_seeds_and_give_the_model(finished_run):
    finalists = finished_run.log[30:]
    champion = min(searched(finished_run), key=lambda line: line.loss)
    assert [line.phase for line in finalists] == ["final"] * 3
    assert len({line.seed for line in finished_run.log}) == 33
    assert max(line.curve[-1][0] for line in finalists) > 160
    assert finished_run.best == min(finalists, key=lambda line: line.loss)
    assert finished_run.best.score <= champion.score
    assert finished_run.model.genome == finished_run.best.genome
    (continued,) = (line for line in finalists if line.operator == "continue")
    assert continued.curve[: len(champion.curve)] == champion.curve
    assert continued.networks == champion.networks


def test_racing_prunes_and_a_fixed_length_does_not(finished_run, quick_search, tmp_path):
    assert {line.iterations for line in finished_run.log if line.status == "pruned"} == {40, 80}
    fixed = quick_search(tmp_path, iterations=130, evaluations=12)
    assert {(line.status, line.iterations) for line in searched(fixed)} == {("ok", 130)}


def test_repeating_a_finished_search_trains_nothing(finished_run, quick_search, tmp_path):
    shutil.copytree(finished_run.path, tmp_path / "run")
    for options in ({}, {"evaluations": 10}, {"finalists": False}):
        assert quick_search(tmp_path / "run", **options).log == finished_run.log


def test_a_short_further_search_never_loses_the_model(finished_run, quick_search, tmp_path):
    shutil.copytree(finished_run.path, tmp_path / "run")
    run = quick_search(tmp_path / "run", evaluations=None, time=2)
    assert run.best.score <= finished_run.best.score
    assert searched(run)[:30] == searched(finished_run)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seed": 1}, "seed is 0 there and 1 here"),
        ({"data": np.eye(30)}, "the data differs"),
        ({"population": 7}, "population is 6 there and 7 here"),
        ({"prior": "none"}, "the prior differs"),
    ],
)
def test_other_settings_in_the_same_folder_are_refused(finished_run, quick_search, options, cause):
    with pytest.raises(ValueError, match=cause):
        quick_search(finished_run.path, **options)


def test_a_run_goes_on_with_the_built_in_space_that_it_began_with(
    finished_run, quick_search, tmp_path, monkeypatch
):
    shipped = neuroevo.space._builtin
    monkeypatch.setattr(neuroevo.space, "_builtin", lambda name: shipped(name) | {"averaging": 0.7})
    shutil.copytree(finished_run.path, tmp_path / "old")
    old = quick_search(tmp_path / "old", evaluations=32, finalists=False)
    new = quick_search(tmp_path / "new", evaluations=1, finalists=False)
    assert old.space == finished_run.space
    assert searched(old)[31].genome.averaging != 0.7 == new.log[0].genome.averaging


def test_foreign_and_live_folders_are_left_alone(quick_search, tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(ValueError, match="is not a run"):
        quick_search(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
    with Store(tmp_path / "live").claim(), pytest.raises(ValueError, match="Another search"):
        quick_search(tmp_path / "live")


@pytest.mark.parametrize("selection", ["truncation", "tournament", "nsga2"])
def test_diverging_candidates_are_logged_and_never_bred(
    quick_search, quick_space, selection, tmp_path
):
    space = quick_space | {"loss": "pearson", "discriminator": {"learning_rate": [1e-3, 1e9]}}
    state = random.getstate()
    run = quick_search(tmp_path, space=space, selection=selection, unguided=True)
    diverged = {line.id for line in run.log if line.status == "diverged"}
    assert diverged
    assert all(run.log[number].score is None for number in diverged)
    assert not diverged & {parent for line in run.log for parent in line.parents}
    assert random.getstate() == state


def test_own_oracle_and_mutation(quick_search, tmp_path):
    class Spread(Oracle):
        higher_is_better = True

        def __call__(self, samples, labels=None):
            return float(samples.std())

    def next_loss(genome, space, rng):
        return replace(genome, loss=str(rng.choice(["pearson", "modified", "hellinger"])))

    run = quick_search(tmp_path, oracle=Spread, mutations={next_loss: 1}, evaluations=16)
    assert run.best.score == max(line.score for line in run.log)
    assert any("next_loss" in line.operator for line in run.log)
    assert "Spread (higher is better)" in run.summary()


@pytest.mark.parametrize("oracle", ["cas-real", "cas-syn", "cds", "fcd", lambda x, real: x.std()])
def test_every_oracle_searches_and_describes_its_scores(quick_search, points, oracle, tmp_path):
    options = {"evaluations": 3, "finalists": False, "workers": 1}
    run = quick_search(tmp_path, y=points[:, 0] > 0, oracle=oracle, **options)
    pick = max if oracle in ("cas-real", "cas-syn", "cds") else min
    assert run.best.score == pick(line.score for line in run.log)
    assert run.best.oracle["name"] == getattr(oracle, "__name__", oracle)
    assert run.best.oracle["samples"] == 1000
    assert np.isfinite(list(run.figures["score"].values())).all()


@pytest.mark.parametrize("oracle", [FID, IS])
def test_inception_oracles_reach_the_workers(inception_file, oracle, tmp_path, rng):
    images, few = rng.integers(256, size=(30, 3, 9, 8), dtype="u1"), partial(oracle, count=10)
    run = neuroevo.train(
        images, out=tmp_path, oracle=few, iterations=2, report=False, verbose=False
    )
    assert run.best.oracle["extractor"] == "timm/inception_v3.tv_in1k at 75 px"
    assert run.model.sample(2).shape == (2, 3, 9, 8)


def test_a_broken_oracle_stops_the_search_with_its_error(quick_search, tmp_path):
    class Broken(Oracle):
        def __call__(self, samples, labels=None):
            raise KeyError("typo")

    with pytest.raises(ValueError, match="KeyError: 'typo'"):
        quick_search(tmp_path, oracle=Broken, evaluations=1000)
    assert {line.status for line in neuroevo.load(tmp_path).log} == {"failed"}

    Broken.__call__ = lambda self, samples, labels=None: float(samples.std())
    mended = quick_search(tmp_path, oracle=Broken, evaluations=3)
    assert {line.status for line in mended.log} == {"ok"}


def test_a_training_cut_by_the_clock_gives_a_model_and_is_replaced_when_done(points, tmp_path):
    cut = neuroevo.train(
        points, out=tmp_path, iterations=np.int64(300), time=0.01, report=False, verbose=False
    )
    assert (cut.best.stop_reason, cut.best.iterations) == ("time", 100)
    assert cut.model.sample(2).shape == (2, 2)
    (whole,) = neuroevo.train(points, out=tmp_path, iterations=300, report=False, verbose=False).log
    assert (whole.phase, whole.iterations) == ("search", 300)


def test_outputs_never_replace_the_data_or_a_run(quick_search, points, tmp_path):
    np.save(tmp_path / "real.npy", points)
    run = quick_search(
        tmp_path / "run", tmp_path / "real.npy", evaluations=2, population=np.int8(4)
    )
    with pytest.raises(ValueError, match="the real data"):
        neuroevo.sample(run, 5, tmp_path / "real.npy")
    for name in ("log.sqlite", "starting-prior.json"):
        with pytest.raises(ValueError, match="Choose another name"):
            neuroevo.learn(run, run.path / name)


def test_own_strategy_hands_networks_on_across_a_resume(quick_search, timeless, tmp_path):
    class Relay(Strategy):
        """Keeps the latest generator, against a fresh discriminator."""

        in_play = ()

        def ask(self, turn):
            if not self.in_play:
                return []
            start, schedule = {"generator": self.last.id}, Schedule(20, None, 40)
            return [Proposal(self.last.genome, "relay", (self.last.id,), start, None, schedule)]

        def tell(self, evaluation, rng):
            self.last, self.in_play = evaluation, (evaluation.id,)

    options = {"strategy": Relay, "window": 2, "finalists": False, "unguided": True}
    whole = quick_search(tmp_path / "whole", evaluations=12, **options)
    quick_search(tmp_path / "parts", evaluations=7, **options)
    assert timeless(quick_search(tmp_path / "parts", evaluations=12, **options)) == timeless(whole)
    assert whole.log[-1].networks == {"generator": 0, "discriminator": 11}
    assert len(list((whole.path / "states").iterdir())) <= 5


def test_a_dataframe_comes_back_as_one(quick_search, tmp_path, rng):
    frame = pandas.DataFrame(
        {
            "=a": rng.random(60, "f4"),
            "kind": ["=x", "y"] * 30,
            3: rng.integers(9, size=60),
            "c": 1.5,
        }
    )
    run = quick_search(tmp_path / "run", frame, target="kind", evaluations=2, finalists=False)
    samples = run.model.sample(40, seed=0)
    pandas.testing.assert_series_equal(samples.dtypes, frame.dtypes)
    assert (samples["c"] == 1.5).all()
    for suffix in ("csv", "parquet"):
        neuroevo.sample(run, 40, tmp_path / f"s.{suffix}")
    pandas.testing.assert_frame_equal(
        pandas.read_parquet(tmp_path / "s.parquet"), samples.rename(columns=str)
    )
    as_csv = pandas.read_csv(tmp_path / "s.csv")
    assert (as_csv.columns[0], set(as_csv["kind"])) == ("'=a", {"'=x", "y"})


def test_the_test_split_chooses_nothing(quick_search, finished_run, points, timeless, tmp_path):
    from neuroevo.data import open_data
    from neuroevo.sequence import DATA, stream

    test = open_data(points).split(stream(0, DATA)).test.rows
    spoilt = np.where(np.isin(points, test), 100 * points, points)
    run = quick_search(tmp_path, spoilt)
    assert timeless(run) == timeless(finished_run)
    assert run.figures["score"]["model"] != finished_run.figures["score"]["model"]


@pytest.mark.parametrize("structure", ["chow-liu", "aracne"])
def test_a_learnt_prior_seeds_the_next_search(finished_run, quick_search, structure, tmp_path):
    prior = neuroevo.learn([finished_run.path], tmp_path / "p.json", structure=structure)
    assert metamodel.load(tmp_path / "p.json").notes["individuals"] == 30
    assert prior.network(1, 2).to_pgmpy().check_model()
    run = quick_search(tmp_path / "run", prior=tmp_path / "p.json", evaluations=6, finalists=False)
    assert [line.operator for line in run.log].count("prior") >= 4
    assert (run.path / "starting-prior.json").read_bytes() == (tmp_path / "p.json").read_bytes()


def test_the_default_search_learns_eight_gaussians(tmp_path):
    run = neuroevo.search("gaussians8", out=tmp_path, evaluations=12, report=False, verbose=False)
    assert run.figures["modes"]["model"] == 8
    assert run.figures["within 3 sigma"]["model"] > 0.8
    assert len(run.to_dataframe()["generator.0.size"].dropna()) == len(run.log)
