"""The stopping rule, and the trainer around it."""

import math
from dataclasses import replace

import numpy as np
import pytest

from autogan import PRESETS, Checkpoint, Model, Schedule, Stopper, Watcher, train
from autogan.architecture import Layout, Span, network_stages, parameters
from autogan.form import Form
from autogan.windows import Shape


def stop(scores, schedule, higher_is_better=True):
    stopper = Stopper(higher_is_better)
    for unit, score in enumerate(scores, 1):
        stopper = stopper.observe(100 * unit, score)
        if reason := stopper.reason_to_stop(schedule):
            return reason, 100 * unit, stopper.best_iteration
    return None


@pytest.mark.parametrize(
    ("scores", "schedule", "expected"),
    [
        ([1, 2, 0, 0, 0, 9], Schedule(patience=3), ("patience", 500, 200)),
        ([1, 1, 1], Schedule(patience=2), ("patience", 300, 100)),
        ([1, 0, 2, 0, 0], Schedule(patience=2), ("patience", 500, 300)),
        ([math.nan, 1, math.inf, math.nan], Schedule(patience=2), ("patience", 400, 200)),
        ([math.nan] * 2, Schedule(patience=2), ("patience", 200, None)),
        ([3, 2, 1, 0], Schedule(patience=None, iterations=400), ("iterations", 400, 100)),
        ([1, 2, 3, 0, 0, 0], Schedule(patience=1, growth=0.5), ("patience", 600, 300)),
        ([1, 2, 9], Schedule(bars=((200, 3),)), ("pruned", 200, 200)),
        ([3, 2, 0], Schedule(bars=((200, 3),)), None),
    ],
)
def test_stopping_rule_in_both_directions(scores, schedule, expected):
    assert stop(scores, schedule) == expected
    mirrored = replace(schedule, bars=tuple((at, -bar) for at, bar in schedule.bars))
    assert stop([-score for score in scores], mirrored, higher_is_better=False) == expected


@pytest.mark.parametrize("engine", ["compiled", "torch"])
def test_the_snapshot_is_the_best_generator_not_the_last(small_genome, task, engine):
    start = task.start(small_genome, 0)
    result = train(small_genome, task, Schedule(5, 3, 5000), start, engine=engine)
    stopper = result.checkpoint.stopper
    assert result.stop_reason == "patience"
    assert result.iterations == stopper.best_iteration + 3 * 5
    model = Model(small_genome, result.checkpoint.snapshot, task.encoder, Form((2,), "float64"))
    samples = model.generate(task.oracle.count, None, task.noise_seed)
    assert task.oracle(samples) == pytest.approx(stopper.best_score, rel=1e-3)


def test_a_training_continued_from_its_file_equals_an_unbroken_one(small_genome, task, tmp_path):
    def run(iterations, start):
        return train(small_genome, task, Schedule(50, None, iterations), start).checkpoint

    whole = run(200, task.start(small_genome, 7))
    run(100, task.start(small_genome, 7)).save(tmp_path / "half")
    parts = run(200, Checkpoint.load(tmp_path / "half"))
    assert parts.stopper == whole.stopper
    np.testing.assert_array_equal(parts.snapshot, whole.snapshot)
    np.testing.assert_array_equal(parts.gan.discriminator.values, whole.gan.discriminator.values)


def test_the_last_unit_is_cut_to_the_length(small_genome, task):
    result = train(small_genome, task, Schedule(100, None, 130), task.start(small_genome, 0))
    assert [at for at, _ in result.checkpoint.stopper.curve] == [100, 130]


def test_divergence_ends_a_training_without_an_error(small_genome, task):
    wild = {
        r: replace(small_genome.network(r), learning_rate=1e9)
        for r in ("generator", "discriminator")
    }
    genome = replace(small_genome, loss="least_squares", **wild)
    assert train(genome, task, Schedule(), task.start(genome, 0)).stop_reason == "diverged"


def test_a_passed_deadline_still_gives_one_snapshot(small_genome, task):
    result = train(small_genome, task, Schedule(), task.start(small_genome, 0), deadline=0)
    assert (result.stop_reason, result.iterations) == ("time", 100)
    assert result.checkpoint.snapshot is not None


def test_other_watchers_get_what_they_would_alone(small_genome, task):
    schedules, start = (
        [Schedule(20, 2), Schedule(70, None, 70), Schedule(30, 9)],
        task.start(small_genome, 0),
    )
    alone = [train(small_genome, task, schedule, start) for schedule in schedules]
    watchers = [Watcher(task.oracle, schedule) for schedule in schedules[1:]]
    own = train(small_genome, task, schedules[0], start, watchers=watchers)
    assert (own.iterations, own.checkpoint.stopper) == (
        alone[0].iterations,
        alone[0].checkpoint.stopper,
    )
    for watcher, training in zip(watchers, alone[1:], strict=True):
        assert watcher.stopper == training.checkpoint.stopper
        np.testing.assert_array_equal(watcher.weights, training.checkpoint.snapshot)


def test_the_papers_presets_have_the_papers_shapes():
    table, cifar = (
        Layout((Span("symmetric", 75),), 2),
        Layout((Span("symmetric", 3072),), 2, Shape(32, 32, 3)),
    )
    g = network_stages(PRESETS["paper-cgan"], table, "generator")
    dense = 101 * 256 + 257 * 512 + 513 * 1024 + 1025 * 75
    assert parameters(g) == 2 * 100 + dense + 4 * (256 + 512 + 1024)
    g, d = (
        network_stages(PRESETS["paper-cifar"], cifar, r) for r in ("generator", "discriminator")
    )
    assert [stage.target.height for stage in g[1:]] == [4, 8, 16, 32, 32]
    assert [stage.target.height for stage in d[1:]] == [32, 16, 8, 4, 1]
