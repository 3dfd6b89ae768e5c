from dataclasses import replace

import numpy as np
import pytest
import torch

import neuroevo
from autogan.engines import egan, open_engine


def test_the_mutations_match_the_paper():
    logit = torch.tensor(0.7)
    d = logit.sigmoid()
    published = [torch.log(1 - d), -torch.log(d), (d - 1) ** 2]
    torch.testing.assert_close([loss(logit) for loss in egan.MUTATIONS.values()], published)


@pytest.mark.parametrize("winner", range(3))
def test_the_fittest_child_goes_on_with_its_own_adam_state(small_genome, task, monkeypatch, winner):
    def step(mutations, fitnesses):
        monkeypatch.setattr(egan, "MUTATIONS", mutations)
        monkeypatch.setattr(egan.EGANEngine, "_fitness", lambda *_: fitnesses.pop(0))
        with open_engine(
            small_genome, task.data, task.start(small_genome, 0).gan, e_gan=1.0
        ) as engine:
            engine.advance(1)
        return engine.state().generator

    only = dict([list(egan.MUTATIONS.items())[winner]])
    chosen, alone = step(egan.MUTATIONS, list(np.eye(3)[winner])), step(only, [0])
    assert chosen.steps == 1
    np.testing.assert_array_equal(chosen.values, alone.values)


def test_train_learns_with_e_gan(small_genome, points, tmp_path):
    quick = {
        r: replace(small_genome.network(r), learning_rate=5e-3, updates=1)
        for r in ("generator", "discriminator")
    }
    options = {
        "genome": replace(small_genome, **quick),
        "iterations": 200,
        "report": False,
        "verbose": False,
    }
    run = neuroevo.train(points, out=tmp_path, e_gan=0.01, **options)
    assert run.best.status == "ok"
    assert np.abs(run.model.sample(500, seed=0).std(0) - points.std(0)).max() < 0.7
    with pytest.raises(ValueError, match="e_gan is"):
        neuroevo.train(points, out=tmp_path, **options)
