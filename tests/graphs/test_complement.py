"""`Graph.to_complement` against networkx, and `Graph.has_unequal_weights`."""

import networkx as nx
import pytest

import lowdeg_bench as lb


@pytest.mark.parametrize(("n", "p"), [(0, 0), (1, 0), (70, 0.01), (70, 0.5), (70, 0.99)])
def test_to_complement_matches_networkx(n, p):
    original = nx.gnp_random_graph(n, p, seed=1)
    graph = lb.Graph.from_networkx(original).with_weights(range(n))
    actual, expected = graph.to_complement(), lb.Graph.from_networkx(nx.complement(original))
    assert actual.edges().tolist() == expected.edges().tolist()
    assert (actual.p, actual.is_dense) == (expected.p, expected.is_dense)
    assert (actual.names, actual.weights.tolist()) == (graph.names, list(range(n)))


def test_to_complement_inverts_model_probability():
    assert lb.Graph.from_edges(4, [(0, 1)], p=0.25).to_complement().p == 0.75


@pytest.mark.parametrize(("weights", "expected"), [(None, False), ([3, 3], False), ([3, 4], True)])
def test_has_unequal_weights_compares_values(weights, expected):
    assert lb.Graph.from_edges(2, [], weights=weights).has_unequal_weights is expected
