"""Many trainings on one device. The same tests run on a GPU wherever there is one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits

import autogan
from autogan import PRESETS, Schedule, train
from autogan.engines import interleaved, open_engine
from autogan.engines.device import DeviceThread
from autogan.engines.eager import Draws, TorchEngine
from autogan.genome import ROLES
from neuroevo.data import open_data
from neuroevo.execution import prepare


def test_steps_take_turns_and_an_error_stays_with_its_owner():
    thread, turns = DeviceThread(lambda: 0), []

    def steps(name):
        turns.append(name)
        while len(set(turns)) < 2:
            yield False
        for _ in range(3):
            turns.append(name)
            yield True
        return 1 / (name == "a")

    with ThreadPoolExecutor(2) as pool:
        a, b = (pool.submit(thread.run, steps(name)) for name in "ab")
        assert a.result() == 1
        assert isinstance(b.exception(), ZeroDivisionError)
    assert "".join(turns[2:]) in ("ababab", "bababa")


def test_the_number_at_once_follows_the_free_memory():
    thread, inside, seen = DeviceThread(lambda: 100), [], []

    def work(size):
        with thread.reserved(size):
            inside.append(size)
            threading.Event().wait(0.01)
            seen.append(list(inside))
            inside.remove(size)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, [40, 40, 500, 40, 40, 40, 40, 40]))
    assert len(seen) == 8
    assert all(sum(sizes) <= 100 or sizes == [500] for sizes in seen)


def test_neighbours_change_nothing_even_if_one_diverges(small_genome, task, device):
    wild = {role: replace(small_genome.network(role), learning_rate=1e9) for role in ROLES}
    genomes = [small_genome, replace(small_genome, loss="least_squares", **wild)]
    genomes += [replace(small_genome, instance_noise=0.5, latent="mixed")]

    def run(genome):
        options = {"engine": "interleaved", "device": device}
        return train(genome, task, Schedule(13, None, 39), task.start(genome, 0), **options)

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(run, genomes))
    assert [t.stop_reason for t in together] == ["iterations", "diverged", "iterations"]
    for genome, training in zip(genomes[::2], together[::2], strict=True):
        ours, alone = training.checkpoint.gan, run(genome).checkpoint.gan
        assert (ours.iteration, ours.discriminator.steps) == (39, 78)
        np.testing.assert_allclose(ours.generator.values, alone.generator.values, atol=1e-5)


def test_a_replayed_iteration_matches_the_compiled_engine(small_genome, task, device):
    """G is all zeros and the rows all ones, so nothing depends on the draws."""
    data = replace(task.data, columns=np.ones_like(task.data.columns))
    genome = replace(small_genome, annealing=100.0, averaging=0.5)
    genome = replace(genome, generator=replace(genome.generator, learning_rate=1e-9))
    start = task.start(genome, 0).gan
    start.generator.values[:] = 0
    states = []
    for engine, place in (("compiled", "cpu"), ("interleaved", device)):
        with open_engine(genome, data, start, engine, place) as runner:
            runner.advance(17)
            states.append(runner.state().discriminator.values)
    np.testing.assert_allclose(*states, atol=2e-5)


def test_lack_of_memory_is_reported_and_frees_the_reservation(
    small_genome, task, device, monkeypatch
):
    def iterate(self):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried much.")

    monkeypatch.setattr(TorchEngine, "iterate", iterate)
    with pytest.raises(MemoryError, match="CUDA out of memory"):
        train(
            small_genome,
            task,
            Schedule(),
            task.start(small_genome, 0),
            engine="interleaved",
            device=device,
        )
    assert interleaved._thread_of(torch.device(device))._taken == 0


@pytest.mark.gpu
def test_a_long_training_outlives_many_short_ones_in_flat_memory(small_genome, task):
    def opened():
        return open_engine(small_genome, task.data, task.start(small_genome, 0).gan, device="cuda")

    states, reserved = [], []
    for neighbours in (0, 96):
        with opened() as engine:
            for turn in range(96):
                engine.advance(2)
                if turn < neighbours:
                    with opened() as other:
                        other.advance(3)
                    reserved.append(torch.cuda.memory_reserved())
            states.append(engine.state().generator.values)
    np.testing.assert_allclose(*states, atol=1e-5)
    assert max(reserved[64:]) < 1.2 * max(reserved[:32])


def test_bfloat16_follows_float32(device):
    genome, (task, _) = PRESETS["images"], prepare(open_data("digits"), "symmetric", "auto", 0)
    start, moves = task.start(genome, 0).gan, []
    for halved in (False, True):
        engine = TorchEngine(
            genome, task.data, start, Draws(genome, task.data, torch.device(device)), halved
        )
        engine.advance(5)
        moves.append(engine.state().generator.values[0] - start.generator.values[0])
    assert 0.95 < np.corrcoef(*moves)[0, 1] < 1


@pytest.mark.gpu
def test_graphed_and_eager_training_reach_the_same_quality():
    genome, (task, _) = PRESETS["images"], prepare(open_data("digits"), "symmetric", "auto", 0)

    def best(engine, seed):
        options = {"engine": engine, "device": "cuda"}
        result = train(genome, task, Schedule(200, None, 1000), task.start(genome, seed), **options)
        return result.checkpoint.stopper.best_score

    graphed, eager = (np.median([best(e, s) for s in range(3)]) for e in ("auto", "torch"))
    assert graphed == pytest.approx(eager, rel=0.3)


@pytest.mark.gpu
def test_fit_replays_torchs_own_layers_and_gives_notice_for_others():
    class Own(torch.nn.Linear):
        pass

    def fit(kind):
        g, d = kind(4, 64).cuda(), torch.nn.Sequential(torch.nn.Linear(64, 1)).cuda()
        return autogan.fit(
            g, d, load_digits().data / 16, latent=4, iterations=500, learning_rate=2e-3
        )

    replayed = fit(torch.nn.Linear)
    assert replayed.best_score < replayed.curve[0][1]
    with pytest.warns(UserWarning, match="Training eagerly"):
        assert fit(Own).best_score == pytest.approx(replayed.best_score, rel=0.5)
