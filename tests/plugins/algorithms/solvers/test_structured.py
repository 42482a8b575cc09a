"""Clique covers, core-guided search and ejection chains, and the solvers on structured graphs."""

import csv
from itertools import combinations, count

import numpy as np
import pytest
from hypothesis import given

import lowdeg_bench as lb
from brute_force import compute_optimum
from lowdeg_plugins.algorithms.solvers import budget
from lowdeg_plugins.algorithms.solvers.budget import Budget
from lowdeg_plugins.algorithms.solvers.exact import core_guided
from lowdeg_plugins.algorithms.solvers.exact.clique_cover import (
    count_cliques,
    find_clique_cover,
    improve_cover,
)
from lowdeg_plugins.algorithms.solvers.exact.components import Components, merge_sets
from lowdeg_plugins.algorithms.solvers.local_search.ejection_chains import EjectionChains
from support import SHARED, generate_instances, needs_shared, sample_instance, seeded_settings


def build_gadget_graph(variable_count, clause_count, seed):
    """Return Garey and Johnson's graph of a random 3-CNF formula that all-true satisfies.

    It has an edge for each variable and a triangle for each clause, and a set meets them all.
    """
    rng, first = np.random.default_rng(seed), 2 * variable_count
    edges = [(2 * v, 2 * v + 1) for v in range(variable_count)]
    for clause in range(clause_count):
        triangle = range(first + 3 * clause, first + 3 * clause + 3)
        signs = rng.permutation([0, *rng.integers(2, size=2)])
        literals = 2 * rng.choice(variable_count, 3, replace=False) + signs
        edges += [*combinations(triangle, 2), *zip(triangle, literals, strict=True)]
    n = first + 3 * clause_count
    return lb.Graph.from_edges(n, rng.permutation(n)[np.array(edges)])


def create_mask(graph, vertices):
    return np.isin(np.arange(graph.n), vertices)


@seeded_settings
@given(generate_instances(max_n=70))
def test_clique_covers_partition_vertices(instance):
    graph, omega = instance
    edges, first_cover = set(map(tuple, graph.edges().tolist())), find_clique_cover(graph)
    improved_cover = improve_cover(graph, first_cover, omega.rng, Budget(steps=3000), 0)
    assert count_cliques(improved_cover) <= count_cliques(first_cover)
    for cover in (first_cover, improved_cover, find_clique_cover(graph, largest_first=True)):
        pairs = combinations(range(graph.n), 2)
        assert all((u, v) in edges for u, v in pairs if cover[u] == cover[v])
        assert set(cover.tolist()) == set(range(count_cliques(cover)))


def test_largest_first_cover_finds_gadgets():
    graph = build_gadget_graph(300, 600, 1)
    assert count_cliques(find_clique_cover(graph, largest_first=True)) == 900
    assert count_cliques(find_clique_cover(graph)) > 900


@pytest.mark.slow
@pytest.mark.parametrize("chunk_conflicts", [1, 300])
def test_core_guided_search_matches_brute_force(chunk_conflicts, monkeypatch):
    """A cover by single vertices needs the most cores, and so the deepest relaxations."""
    monkeypatch.setattr(core_guided, "_CHUNK_CONFLICTS", chunk_conflicts)
    monkeypatch.setattr(core_guided, "_MAX_DISJOINT_CONFLICTS", chunk_conflicts)
    monkeypatch.setattr(core_guided, "_MAX_MINIMIZATION_CONFLICTS", chunk_conflicts)
    for seed in range(500):
        graph = sample_instance("gnp", seed, n=8 + seed % 17, d=2 + seed % 5)[0]
        cover = find_clique_cover(graph) if seed % 4 else np.arange(graph.n)
        search, expected = core_guided.CoreGuidedSearch(graph, cover), compute_optimum(graph)
        while not search.advance(10**5):
            assert search.bound >= expected
        assert graph.is_independent(search.vertices)
        assert len(search.vertices) == search.bound == expected


def test_extract_sparse_component_keeps_edges(storage):
    graph = storage(sample_instance("gnp", 1, n=200, d=1.5)[0])
    components, edges = Components(graph), []
    for c in range(len(components.sizes)):
        component, vertices = components.extract_sparse_component(c)
        edges += np.sort(vertices[component.edges()]).tolist()
    assert sorted(edges) == graph.edges().tolist()


def test_merge_sets_takes_heavier_side_of_each_region():
    path = lb.Graph.from_edges(7, [(v, v + 1) for v in range(6)])
    first, second = create_mask(path, [0, 2, 5]), create_mask(path, [1, 4, 6])
    assert np.flatnonzero(merge_sets(path, first, second)).tolist() == [0, 2, 4, 6]
    weights = np.array([1, 3, 1, 1, 1, 2, 1])
    assert np.flatnonzero(merge_sets(path, first, second, weights)).tolist() == [1, 5]


@pytest.mark.parametrize("max_weight", [1, 200])
def test_ejection_chains_keep_valid_set_and_reach_optimum(max_weight, storage):
    optimal_count = 0
    for seed in range(40):
        graph, omega = sample_instance("gnp", seed, n=24, d=3 + seed % 6)
        weights = omega.rng.integers(1, max_weight + 1, graph.n)
        search = EjectionChains(storage(graph), np.array([0]), np.uint64(seed), weights)
        for _ in range(10):
            previous_weight = search.size
            search.advance(1000, 0)
            assert graph.is_independent(search.get_vertices())
            assert previous_weight <= search.size == weights[search.get_vertices()].sum()
        optimal_count += search.size == compute_optimum(graph, weights)
    assert optimal_count >= 38


@pytest.mark.slow
@pytest.mark.parametrize("solver", [("exact", {"seconds": 600}), ("portfolio", {"steps": 10**12})])
def test_solver_proves_gadget_graph(solver):
    graph = build_gadget_graph(300, 1200, 2)
    solution = lb.algorithm(solver[0], **solver[1]).run(graph, lb.Randomness.from_seed(graph.n, 1))
    assert (len(solution), solution.info["proven"]) == (1500, True)


@pytest.mark.slow
def test_exact_agrees_with_milp_on_lattices():
    for seed in range(3):
        graph, omega = sample_instance("king", seed, side=24, fill=0.85)
        solution = lb.algorithm("exact", seconds=600).run(graph, omega)
        reference = lb.algorithm("milp", seconds=600).run(graph, omega)
        assert solution.info["proven"] and reference.info["proven"]
        assert len(solution) == len(reference)


@pytest.mark.slow
def test_exact_proves_large_geometric_graphs():
    for model, params in ("king", {"side": 51, "fill": 0.8}), ("unit_disk", {"n": 10**5, "d": 10}):
        graph, omega = sample_instance(model, 1, **params)
        solution = lb.algorithm("exact", seconds=600).run(graph, omega)
        assert solution.info["proven"]
        assert len(solution) >= len(lb.algorithm("portfolio").run(graph, omega))


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name", ["087", "099", "111", "131", "169", "gen400"])
def test_exact_proves_published_optimum(name):
    directory = SHARED / "hard_instances"
    rows = csv.DictReader((directory / "manifest.csv").read_text().splitlines())
    [row] = [row for row in rows if name in row["file"]]
    graph, omega = sample_instance("file", 1, path=directory / row["file"])
    solution = lb.algorithm("exact", seconds=600).run(graph, omega)
    assert (len(solution), solution.info["proven"]) == (int(row["best_known"]), True)


@pytest.mark.slow
def test_portfolio_prefers_ejection_chains_on_geometric_graph():
    graph, omega = sample_instance("unit_disk", 1, n=10_000, d=25)
    solution = lb.algorithm("portfolio", steps=4 * 10**6).run(graph, omega)
    assert solution.info["engine"] == "ejection chains"
    assert len(solution) > len(lb.algorithm("annealing", steps=4 * 10**6).run(graph, omega))


@pytest.mark.slow
def test_portfolio_size_grows_with_time(monkeypatch):
    """The shortest budget has no room for reductions, and the others have."""
    (graph, omega), ticks = sample_instance("gnp", 1, n=20_000, d=5), count()
    monkeypatch.setattr(budget, "perf_counter", lambda: next(ticks) * 1e-4)
    monkeypatch.setattr(budget, "get_compile_seconds", lambda: 0)
    solvers = [lb.algorithm("portfolio", seconds=seconds) for seconds in (0.01, 0.04, 0.2)]
    sizes = [len(solver.run(graph, omega)) for solver in solvers]
    assert sizes == sorted(sizes)
