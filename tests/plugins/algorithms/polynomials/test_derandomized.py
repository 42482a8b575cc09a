import lowdeg_bench as lb


def test_low_degree_polynomial_annotates_without_setup():
    graph = lb.Graph.from_edges(3, [(0, 1), (1, 2)])
    info = lb.algorithm("low_degree_polynomial").annotate(graph, lb.Randomness.from_seed(3, 0))
    assert (info["candidate"], info["pilots"]) == (0, 0)
