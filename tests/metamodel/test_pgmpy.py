"""Our batched routines against pgmpy's own."""

import numpy as np
import pandas
import pytest
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from pgmpy.readwrite import BIFReader
from pgmpy.sampling import BayesianModelSampling

from metamodel import Network

STATES = {"a": ["x", "y"], "net.0.b": ["u", "v", "w"], "c": ["p", "q"], "alone": ["k", "l"]}
EDGES = [("net.0.b", "c"), ("a", "c"), ("a", "net.0.b")]


@pytest.fixture
def frame(rng):
    return pandas.DataFrame({name: rng.choice(states, 25) for name, states in STATES.items()})


@pytest.fixture
def network(frame):
    return Network.fit(frame, EDGES, STATES)


def log_probabilities(model, frame):
    return np.log([model.get_state_probability(row) for row in frame.to_dict("records")])


def test_tables_and_scores_equal_those_that_pgmpy_fits(network, frame):
    ours, theirs = network.to_pgmpy(), network.to_pgmpy()
    theirs.fit(frame, DiscreteBayesianEstimator(STATES, equivalent_sample_size=1))
    assert ours.check_model()
    for model in (ours, theirs):
        np.testing.assert_allclose(network.log_likelihood(frame), log_probabilities(model, frame))


def test_logic_sampling_matches_pgmpy(network, rng):
    sampler = BayesianModelSampling(network.to_pgmpy())
    theirs = sampler.forward_sample(20_000, seed=0, show_progress=False)[list(STATES)]
    codes = network.sample_codes(20_000, rng)
    ours = pandas.DataFrame(
        {n: np.array(s)[codes[:, i]] for i, (n, s) in enumerate(STATES.items())}
    )
    shares = (sample.astype(str).value_counts(normalize=True) for sample in (ours, theirs))
    assert pandas.Series.sub(*shares, fill_value=0).abs().max() < 0.01


def test_exports(network, frame):
    read_back = BIFReader(string=network.to_bif()).get_model()
    np.testing.assert_allclose(log_probabilities(read_back, frame), network.log_likelihood(frame))
    assert '"a" -> "net.0.b";' in network.to_dot()
    assert '"alone";' in network.to_dot()
