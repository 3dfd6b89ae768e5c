"""Against bnlearn's stored answers. BNLEARN_REFERENCE may name a folder with more cases."""

import json
import os
from pathlib import Path

import networkx
import numpy as np
import pandas
import pytest

import metamodel

FOLDER = Path(os.environ.get("BNLEARN_REFERENCE", Path(__file__).parents[1] / "reference"))


@pytest.fixture(params=sorted(path.stem for path in FOLDER.glob("*.json")))
def case(request):
    frame, query = (
        pandas.read_csv(FOLDER / f"{request.param}{part}.csv.gz", dtype=str, keep_default_na=False)
        for part in ("", "_query")
    )
    return frame, query, json.loads((FOLDER / f"{request.param}.json").read_text())


def undirected(edges):
    return set(map(frozenset, edges))


def test_mutual_information(case):
    frame, _, answers = case
    ours = metamodel.mutual_information(frame)
    np.testing.assert_allclose(ours, answers["mutual_information"], atol=1e-9, rtol=0)


@pytest.mark.parametrize("name", ["chow_liu", "aracne"])
def test_skeleton_ties_aside(case, name):
    frame, _, answers = case
    graph, tied = getattr(metamodel, name)(frame), undirected(answers[f"{name}_tied_edges"])
    assert list(graph) == answers["variables"]
    assert undirected(graph.edges) - tied == undirected(answers[name]) - tied


def test_chow_liu_is_a_tree_of_the_same_weight(case):
    frame, _, answers = case
    tree = metamodel.chow_liu(frame)
    assert networkx.is_tree(tree)
    assert tree.size("weight") == pytest.approx(answers["chow_liu_total_mi"], abs=1e-9)


def test_aracne_isolates_a_constant(case):
    assert metamodel.aracne(case[0].assign(constant="x")).degree["constant"] == 0


def test_tables_and_log_likelihoods(case):
    frame, query, answers = case
    edges = [(parent, name) for name, cpt in answers["cpts"].items() for parent in cpt["parents"]]
    network = metamodel.Network.fit(frame, edges, answers["levels"])
    for name, table in zip(network.states, network.tables, strict=True):
        expected = answers["cpts"][name]["probabilities"]
        np.testing.assert_allclose(table.reshape(-1, table.shape[-1]), expected, atol=1e-9, rtol=0)
    for rows, key in ((frame, "log_likelihood"), (query, "query_log_likelihood")):
        np.testing.assert_allclose(network.log_likelihood(rows), answers[key], atol=1e-9, rtol=0)
