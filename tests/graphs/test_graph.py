import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowdeg_bench as lb
from support import generate_instances, seeded_settings

EDGE = lb.Graph.from_edges(3, [(1, 2)])


@seeded_settings
@given(st.integers(0, 200), st.sampled_from([0, 0.01, 0.2, 0.9]), st.integers(0, 99))
def test_graph_storages_match_networkx(n, p, seed):
    g = nx.gnp_random_graph(n, p, seed)
    duplicated_edges = [*g.edges, *((v, u) for u, v in g.edges)]
    built = lb.Graph.from_edges(n, duplicated_edges)
    edges, matrix = sorted(map(sorted, g.edges)), nx.to_numpy_array(g)
    without_attributes = nx.Graph(nx.to_dict_of_lists(g))
    for graph in (built.to_sparse(), built.to_dense(), built.to_dense().to_sparse()):
        assert (graph.n, graph.num_edges) == (n, g.number_of_edges())
        assert graph.edges().tolist() == edges
        assert graph.degrees.tolist() == [g.degree(v) for v in g]
        assert all(graph.neighbors(v).tolist() == sorted(g[v]) for v in g)
        assert nx.utils.graphs_equal(graph.to_networkx(), without_attributes)
        assert (graph.to_scipy().toarray() == matrix).all()
        unpacked = np.unpackbits(graph.bits.view(np.uint8), axis=1, bitorder="little")
        assert (unpacked[:, :n] == matrix).all() and not unpacked[:, n:].any()
        assert graph.p == pytest.approx(nx.density(g))


@pytest.mark.parametrize("container", [list, set, tuple, np.array, iter, lb.Solution])
def test_is_independent_rejects_edge_in_any_container(container, storage):
    assert not storage(EDGE).is_independent(container([1, 2]))
    assert storage(EDGE).is_independent(container([0, 2]))


@pytest.mark.parametrize(
    "answer",
    [[0, 0], [3], [-1], [0.5], [[0]], "0", None, [True, False], [False, True, True], [2**70]],
)
def test_is_independent_rejects_malformed_sets(answer):
    assert not EDGE.is_independent(answer)


def test_graph_and_omega_are_read_only(storage):
    graph, omega = storage(EDGE), lb.Randomness.from_seed(3, 1)
    for array in (*graph.csr, graph.bits, graph.degrees, graph.neighbors(1), omega.labels):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)
    with pytest.raises(AttributeError):
        graph.p = 0.5


@pytest.mark.parametrize("edges", [[(0, 3)], [(-1, 0)], [(0.5, 1)], [(0, 1, 2)]])
def test_from_edges_rejects_invalid_edges(edges):
    with pytest.raises(ValueError, match="edge"):
        lb.Graph.from_edges(3, edges)


def test_from_edges_drops_and_counts_loops():
    graph = lb.Graph.from_edges(2, [(0, 0), (0, 1), (1, 1)])
    assert (graph.num_edges, graph.notes) == (1, ("dropped 2 loops",))


def test_from_networkx_keeps_numbers_or_names():
    assert lb.Graph.from_networkx(nx.Graph([(2, 0), (1, 2)])).neighbors(2).tolist() == [0, 1]
    named = lb.Graph.from_networkx(nx.DiGraph([("b", "a"), ("a", "b"), ("c", "a")]))
    assert (named.names, named.edges().tolist()) == (("b", "a", "c"), [[0, 1], [1, 2]])


def test_kernel_callers_reject_out_of_range_indices():
    with pytest.raises(ValueError, match="out of range"):
        EDGE.first_fit([0, 7])
    with pytest.raises(ValueError, match="labels for 3 vertices"):
        lb.algorithm("min_degree").run(EDGE, lb.Randomness.from_seed(2, 1))
    with pytest.raises(ValueError, match="strictly increasing and less than v"):
        lb.Graph.from_lower(np.array([0, 1], np.int32), np.array([1], np.int32))


@seeded_settings
@given(generate_instances(max_n=40))
def test_from_lower_builds_in_shared_buffer(instance):
    graph, _ = instance
    larger, smaller = np.array(sorted(graph.edges()[:, ::-1].tolist()), int).reshape(-1, 2).T
    counts = np.bincount(larger, minlength=graph.n).astype(np.int32)
    room = np.tile(smaller, 2).astype(np.int32)
    if len(smaller):
        with pytest.raises(ValueError, match="first half"):
            lb.Graph.from_lower(counts, room[: len(smaller)], room=room)
    built = lb.Graph.from_lower(counts, room[len(smaller) :], room=room)
    assert all(map(np.array_equal, built.csr, graph.csr))
