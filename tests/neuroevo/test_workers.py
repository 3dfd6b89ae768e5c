"""One log wherever the jobs run, and whatever happens to the workers."""

import logging
import multiprocessing
import os
import random
import shutil
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import threadpoolctl

import neuroevo
from autogan import Neighbours
from neuroevo.workers import Placement
from neuroevo.workers.cards import Cards


@pytest.mark.parametrize("kind", ["threads", "spawn"])
def test_any_executor_gives_the_same_log(kind, quick_search, finished_run, timeless, tmp_path):
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(3) if kind == "threads" else ProcessPoolExecutor(2, spawn) as executor:
        run = quick_search(tmp_path, scheduler=executor)
        assert executor.submit(abs, -1).result() == 1
    assert timeless(run) == timeless(finished_run)


def test_a_process_per_device_gives_the_same_log(
    quick_search, finished_run, timeless, tmp_path, monkeypatch
):
    monkeypatch.setattr(Placement, "open", lambda self, task, *_: Cards(task, ["cpu", "cpu"], 8))
    assert timeless(quick_search(tmp_path)) == timeless(finished_run)


def test_a_devices_process_may_grow_as_loading_cuda_makes_it(quick_search, tmp_path, monkeypatch):
    class Growing(Neighbours):
        def __call__(self, samples, labels=None):
            if not hasattr(self, "ballast"):
                time.sleep(0.2)
                self.ballast = np.ones(2**26)
                time.sleep(1.5)
            return os.getpid()

    monkeypatch.setattr(Placement, "open", lambda self, task, *_: Cards(task, ["cpu"], 1))
    run = quick_search(tmp_path, oracle=Growing, evaluations=2, finalists=False)
    assert run.log[0].score == run.log[1].score is not None


@pytest.mark.gpu
@pytest.mark.parametrize("strategy", ["evolve", "coevolve", "climb"])
def test_a_run_made_on_a_gpu_goes_on_on_the_cpu(strategy, tmp_path):
    options = {
        "out": tmp_path,
        "strategy": strategy,
        "finalists": False,
        "report": False,
        "verbose": False,
    }
    first = neuroevo.search("digits", evaluations=30, device="cuda", **options)
    assert not any(line.error for line in first.log)
    further = neuroevo.search("digits", evaluations=34, device="cpu", **options)
    assert further.log[:30] == first.log
    assert further.model.sample(2).shape == (2, 8, 8)


def dying(once=None, error=None):
    """An oracle that kills the worker of job 3: every time, or only once."""

    class Dying(Neighbours):
        def __call__(self, samples, labels=None):
            jobs = (frame.f_locals.get("job") for frame, _ in traceback.walk_stack(None))
            if any(getattr(job, "id", None) == 3 for job in jobs) and not (once and once.exists()):
                if once:
                    once.touch()
                if error:
                    raise error
                os.kill(os.getpid(), 9)
            return super().__call__(samples, labels)

    return Dying


@pytest.mark.parametrize("place", ["processes", "cards"])
def test_a_worker_that_dies_once_changes_nothing(
    place, quick_search, finished_run, timeless, tmp_path, monkeypatch
):
    if place == "cards":
        monkeypatch.setattr(Placement, "open", lambda self, task, *_: Cards(task, ["cpu"], 4))
    run = quick_search(tmp_path / "run", oracle=dying(once=tmp_path / "died"))
    assert (tmp_path / "died").exists()
    assert timeless(run) == timeless(finished_run)


@pytest.mark.parametrize(("error", "cause"), [(None, "died"), (MemoryError, "ran out of memory")])
def test_a_candidate_that_always_kills_its_worker_fails_alone(quick_search, error, cause, tmp_path):
    run = quick_search(tmp_path, oracle=dying(error=error), evaluations=10, finalists=False)
    assert [(e.id, e.error) for e in run.log if e.error] == [(3, f"its worker {cause} 3 times")]
    assert len(run.log) == 10


def test_workers_that_cannot_start_stop_the_search(quick_search, tmp_path, rng, monkeypatch):
    monkeypatch.setattr("loky.backend.spawn.get_executable", lambda: shutil.which("false"))
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    with pytest.raises(ValueError, match="its worker died 3 times"):
        quick_search(tmp_path, rng.random((9000, 9)), evaluations=2)


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_log(
    quick_search, finished_run, timeless, tmp_path
):
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, worker_dashboard_address=None, **options) as cluster:
        oracle = dying(once=tmp_path / "died")
        run = quick_search(tmp_path / "run", oracle=oracle, scheduler=cluster.scheduler_address)
        with distributed.Client(cluster, set_as_default=False) as client:
            again = quick_search(
                tmp_path / "again", scheduler=client, evaluations=5, finalists=False
            )
            left = client.run(lambda: len(sys.modules["neuroevo.worker"]._installed))
    assert (tmp_path / "died").exists()
    assert timeless(run) == timeless(finished_run)
    assert timeless(again) == timeless(run)[:5]
    assert set(left.values()) == {0}


def test_the_callers_settings_are_left_alone(quick_search, tmp_path):
    def settings():
        threads = {
            pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()
        }
        numpy = np.random.get_state()[1].tolist()  # noqa: NPY002
        return (
            threads,
            random.getstate(),
            numpy,
            dict(os.environ),
            list(logging.root.handlers),
            np.geterr(),
        )

    with threadpoolctl.threadpool_limits(2, "blas"):
        before = settings()
        with ThreadPoolExecutor(2) as pool:
            list(
                pool.map(
                    lambda n: quick_search(tmp_path / str(n), evaluations=n, workers=1), [2, 14]
                )
            )
        assert settings() == before


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_a_search_runs_inside_joblibs_workers(backend, finished_run, points, quick_space, tmp_path):
    options = {
        "space": quick_space,
        "evaluations": 3,
        "window": 8,
        "finalists": False,
        "workers": 1,
    }
    call = joblib.delayed(neuroevo.search)(
        points, out=tmp_path, report=False, verbose=False, **options
    )
    (run,) = joblib.Parallel(2, backend=backend)([call])
    assert [line.score for line in run.log] == [line.score for line in finished_run.log[:3]]


@pytest.mark.parametrize("selection", ["truncation", "tournament", "nsga2"])
def test_other_threads_may_draw_from_the_global_random(
    selection, quick_search, timeless, tmp_path, monkeypatch
):
    options = {"selection": selection, "evaluations": 20, "finalists": False, "unguided": True}
    with ThreadPoolExecutor(1) as executor:
        quiet = quick_search(tmp_path / "quiet", scheduler=executor, **options)
        # As if another thread had drawn just before each call.
        stolen = random.Random(0)
        for name in ("random", "choice", "sample"):
            monkeypatch.setattr(random, name, getattr(stolen, name))
        assert timeless(quick_search(tmp_path / "busy", scheduler=executor, **options)) == timeless(
            quiet
        )


def test_a_lone_training_gives_the_same_model_on_any_cores(points, timeless, tmp_path):
    options = {"genome": "points", "iterations": 300, "report": False, "verbose": False}
    one, two = (neuroevo.train(points, out=tmp_path / str(n), workers=n, **options) for n in (1, 2))
    assert timeless(one) == timeless(two)
    np.testing.assert_array_equal(one.model.sample(50, seed=0), two.model.sample(50, seed=0))
