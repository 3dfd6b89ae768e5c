import numpy as np
import pytest

import neuroevo
from autogan import Encoder, Genome, Layer, Neighbours, Network, Reference, Task
from autogan.engines import count_gpus
from neuroevo.data.mixtures import MIXTURES


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def small_genome():
    def network(**genes):
        return Network(layers=(Layer(size=13, activation="tanh"), Layer(size=9)), **genes)

    return Genome(
        latent_size=5, batch_size=40, generator=network(), discriminator=network(updates=2)
    )


@pytest.fixture(scope="session")
def task():
    rng = np.random.default_rng(0)
    train, held_out = (MIXTURES["gaussians8"].sample(n, rng) for n in (500, 200))
    return Task.of(train, None, Encoder.fit(train, "quantile"), Neighbours(Reference(held_out)))


@pytest.fixture(scope="session")
def quick_space():
    """The genes of `mlp`, with small networks and a short race."""
    return {
        "batch_size": [32, 64],
        "networks": {"depth": {"min": 1, "max": 3}, "layers": {"size": {"min": 4, "max": 24}}},
        "settings": {"unit": 20, "rungs": [40, 80], "iterations": 160, "population": 6},
    }


@pytest.fixture(scope="session")
def points():
    return MIXTURES["gaussians8"].sample(600, np.random.default_rng(1))


@pytest.fixture(scope="session")
def quick_search(points, quick_space):
    def search(out, data=points, **options):
        defaults = {"space": quick_space, "evaluations": 30, "workers": 2, "window": 8}
        return neuroevo.search(
            data, out=out, verbose=False, **{"report": False} | defaults | options
        )

    return search


@pytest.fixture(scope="session")
def finished_run(quick_search, tmp_path_factory):
    """Shared between tests, which must not change it."""
    return quick_search(tmp_path_factory.mktemp("finished") / "run")


@pytest.fixture(scope="session")
def timeless():
    def lines(run):
        return [line.to_dict() | {"seconds": 0, "oracle_seconds": 0} for line in run.log]

    return lines


@pytest.fixture(scope="session")
def inception_file():
    from huggingface_hub import hf_hub_download

    from autogan.oracles.inception import FILE, REPOSITORY

    try:
        return hf_hub_download(REPOSITORY, FILE)
    except OSError:
        pytest.skip("Hugging Face cannot be reached")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not count_gpus():
        pytest.skip("there is no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def device(request):
    return request.param
