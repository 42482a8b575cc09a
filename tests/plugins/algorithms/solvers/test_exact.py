from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import LinearConstraint, milp

import lowdeg_bench as lb
from lowdeg_plugins.algorithms.solvers.exact.bipartite import Matching
from lowdeg_plugins.algorithms.solvers.exact.branch_and_bound import BranchAndBound
from lowdeg_plugins.algorithms.solvers.exact.branch_and_reduce import BranchAndReduce
from lowdeg_plugins.algorithms.solvers.exact.components import Components
from support import generate_instances, sample_instance, seeded_settings


def solve_by_brute_force(graph):
    edges = set(map(tuple, graph.edges().tolist()))
    for k in range(graph.n, -1, -1):
        if any(edges.isdisjoint(combinations(s, 2)) for s in combinations(range(graph.n), k)):
            return k
    raise AssertionError


def solve_by_networkx(graph):
    return nx.max_weight_clique(nx.complement(graph.to_networkx()), weight=None)[1]


def solve_by_integer_program(graph):
    incidence = nx.incidence_matrix(graph.to_networkx()).T
    result = milp(
        -np.ones(graph.n),
        integrality=1,
        bounds=(0, 1),
        constraints=LinearConstraint(incidence, ub=1),
    )
    return round(-result.fun)


def get_proven_size(graph):
    output = lb.execute(
        lb.algorithm("exact", seconds=600), graph, lb.Randomness.from_seed(graph.n, 1)
    )
    assert output.info["proven"] is True
    return output.kept


@seeded_settings
@given(generate_instances())
def test_exact_matches_brute_force(instance):
    assert get_proven_size(instance[0]) == solve_by_brute_force(instance[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "p"), [(30, 0.1), (35, 0.15), (40, 0.25), (64, 0.5), (65, 0.6), (140, 0.8)]
)
def test_exact_matches_networkx(n, p, storage):
    for seed in range(8):
        graph = storage(sample_instance("gnp", seed, n=n, p=p)[0])
        assert get_proven_size(graph) == solve_by_networkx(graph)


@pytest.mark.parametrize(
    ("n", "p", "graph_count"),
    [(20, 0.2, 200), (32, 0.12, 100), (45, 0.3, 30), (70, 0.5, 15), (135, 0.7, 5)],
)
def test_branch_and_bound_matches_networkx(n, p, graph_count):
    """Annealing would hide a bound that prunes too much, by finding the optimum first."""
    for seed in range(graph_count):
        graph = sample_instance("gnp", seed, n=n, p=p)[0]
        optimum = solve_by_networkx(graph)
        for work in (50, 10**6):
            search = BranchAndBound.from_bits(graph.bits)
            while not search.advance(work):
                pass
            assert graph.is_independent(search.vertices)
            assert len(search.vertices) == optimum


def run_search(search, initial_set=()):
    search.update_best(np.array(initial_set, int))
    while not search.advance(10**5):
        pass
    return search.vertices


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "d", "graph_count"),
    [(12, 4, 100), (40, 6, 200), (70, 8, 200), (60, 20, 100), (110, 9, 40)],
)
def test_branch_and_reduce_matches_branch_and_bound(n, d, graph_count):
    """An initial set one below the optimum maximises pruning, which exposes an unsound bound."""
    for seed in range(graph_count):
        graph = sample_instance("gnp", seed, n=n, d=d)[0]
        optimum = run_search(BranchAndBound.from_bits(graph.bits))
        for initial_set in ((), optimum[1:]):
            vertices = run_search(BranchAndReduce.from_graph(graph), initial_set)
            assert graph.is_independent(vertices)
            assert len(vertices) == len(optimum)


@pytest.mark.slow
def test_branch_and_reduce_exceeds_64_cliques():
    """A shuffled disjoint union of four graphs has the sum of their optima."""
    for seed in range(6):
        parts = [nx.random_regular_graph(3 + seed % 2, 64, 4 * seed + i) for i in range(4)]
        optimum = sum(
            len(run_search(BranchAndBound.from_bits(lb.Graph.from_networkx(g).bits))) for g in parts
        )
        edges = np.array(nx.disjoint_union_all(parts).edges())
        graph = lb.Graph.from_edges(256, np.random.default_rng(seed).permutation(256)[edges])
        vertices = run_search(BranchAndReduce.from_graph(graph))
        assert graph.is_independent(vertices)
        assert len(vertices) == optimum


def test_branch_and_reduce_declines_large_cliques():
    assert BranchAndReduce.supports_graph(sample_instance("gnp", 1, n=200, d=15)[0])
    assert not BranchAndReduce.supports_graph(lb.Graph.from_networkx(nx.ring_of_cliques(25, 8)))


@pytest.mark.parametrize(("n", "d"), [(2000, 2), (300, 3), (130, 4), (90, 5)])
def test_exact_matches_integer_program(n, d):
    for seed in range(3):
        graph = sample_instance("gnp", seed, n=n, d=d)[0]
        assert get_proven_size(graph) == solve_by_integer_program(graph)


@pytest.mark.parametrize(
    ("g", "optimum"),
    [
        (nx.cycle_graph(10_001), 5000),
        (nx.star_graph(10_000), 10_000),
        (nx.complete_graph(300), 1),
        (nx.grid_2d_graph(31, 31), 481),
        (nx.hypercube_graph(9), 256),
        (nx.disjoint_union(nx.grid_2d_graph(90, 90), nx.petersen_graph()), 4050 + 4),
        (nx.hoffman_singleton_graph(), 15),
        (nx.disjoint_union_all([nx.petersen_graph(), nx.dodecahedral_graph()] * 200), 200 * 12),
    ],
)
def test_exact_finds_known_optima(g, optimum):
    assert get_proven_size(lb.Graph.from_networkx(g)) == optimum


@pytest.mark.parametrize(("left", "right", "p"), [(60, 60, 0.07), (50, 70, 0.1), (300, 280, 0.015)])
def test_matching_agrees_with_integer_program(left, right, p, storage):
    for seed in range(5):
        graph = lb.Graph.from_networkx(nx.bipartite.random_graph(left, right, p, seed))
        graph = storage(graph)
        matching = Matching(graph.adjacency, Components(graph).sides)
        while matching.find_augmenting_paths():
            pass
        mask = matching.get_independent_mask()
        assert graph.is_independent(mask)
        assert mask.sum() == get_proven_size(graph) == solve_by_integer_program(graph)


def test_exact_matches_karp_sipser_density():
    # One vertex's edges change the optimum by at most 1, so the variance is at most n/2.
    n = 10**6
    assert get_proven_size(sample_instance("gnp", 1, n=n, d=2)[0]) == pytest.approx(
        0.60804 * n, abs=3 * n**0.5
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "params", [{"n": 2000, "p": 0.5}, {"n": 3000, "d": 8}, {"n": 9000, "d": 20}]
)
def test_exact_is_unproven_after_timeout(params):
    graph, omega = sample_instance("gnp", 1, **params)
    output = lb.execute(lb.algorithm("exact", seconds=0.3), graph, omega)
    assert output.info["proven"] is False
    assert output.kept > len(lb.algorithm("greedy").run(graph, omega))
