"""The reduction rules, against brute force. LOWDEG_REDUCTION_CASES sets the number of graphs."""

import os
from itertools import count

import networkx as nx
import numpy as np
import pytest

import lowdeg_bench as lb
from brute_force import compute_optimum
from lowdeg_plugins.algorithms.solvers import budget
from lowdeg_plugins.algorithms.solvers.budget import Budget
from lowdeg_plugins.algorithms.solvers.clustering import has_local_structure
from lowdeg_plugins.algorithms.solvers.reductions import mutable_graph, reducer
from lowdeg_plugins.algorithms.solvers.reductions.reducer import reduce_graph
from support import sample_instance

CASE_COUNT = int(os.environ.get("LOWDEG_REDUCTION_CASES", 1000))  # for each kind of weights
WEIGHT_SAMPLERS = {
    "none": lambda rng, n: None,
    "small": lambda rng, n: rng.integers(0, 4, n),
    "uniform": lambda rng, n: rng.integers(1, 201, n),
    "near_overflow": lambda rng, n: rng.integers(1, 2**61 // max(n, 1), n),
    "long": lambda rng, n: rng.integers(1, 5, n).astype(object) * 2**70 + rng.integers(0, 3, n),
}


def sample_small_graph(rng):
    """Return a random or geometric graph, in which some vertices may have twins."""
    n = int(rng.integers(4, 25))
    if rng.integers(2):
        points = rng.random((n, 2))
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        matrix = distances < np.sqrt(rng.uniform(2, 9) / np.pi / n)
    else:
        matrix = rng.random((n, n)) < rng.choice([2.5, 4, 6, 0.7 * n]) / n
    matrix = np.triu(matrix, 1) | np.triu(matrix, 1).T
    copies = np.append(np.arange(n), rng.integers(0, n, rng.integers(3)))
    return lb.Graph.from_edges(len(copies), np.argwhere(np.triu(matrix[np.ix_(copies, copies)])))


def find_maximum_set(graph, weights):
    complement = nx.complement(graph.to_networkx())
    values = [1] * graph.n if weights is None else weights.tolist()
    nx.set_node_attributes(complement, dict(enumerate(values)), "weight")
    return np.array(nx.max_weight_clique(complement)[0], int)


def assert_optimum_is_preserved(reduction, weights, expected):
    core_set = find_maximum_set(reduction.graph, reduction.weights)
    mask = reduction.lift_set(core_set)
    assert reduction.original.is_independent(mask)
    assert (mask.sum() if weights is None else sum(weights[mask].tolist())) == expected
    assert weights is not None or reduction.gain + len(core_set) == expected


@pytest.mark.slow
@pytest.mark.parametrize("kind", WEIGHT_SAMPLERS)
def test_reduction_preserves_optimum(kind, monkeypatch):
    """Odd cases stop after a few rules, so that a later rule cannot hide an unsound one."""
    rng, reduced_count, partial_count = np.random.default_rng(1), 0, 0
    monkeypatch.setattr(reducer, "_CHUNK_WORK", 30)
    monkeypatch.setattr(reducer, "_INTERPRETED_CHUNK_WORK", 30)
    monkeypatch.setattr(reducer, "_WORK_PER_STEP", 1)
    monkeypatch.setattr(mutable_graph, "_SPARE_ENTRIES", 1)  # so that the storage must grow
    case_count = CASE_COUNT // 4 if kind == "long" else CASE_COUNT
    for index in range(case_count):
        graph = sample_small_graph(rng)
        weights = WEIGHT_SAMPLERS[kind](rng, graph.n)
        steps = graph.n + graph.num_edges + rng.integers(1000) if index % 2 else np.inf
        reduction = reduce_graph(graph, Budget(steps), weights, is_thorough=True)
        assert_optimum_is_preserved(reduction, weights, compute_optimum(graph, weights))
        reduced_count += reduction.graph.n < graph.n
        partial_count += 0 < reduction.graph.n < graph.n
    assert reduced_count > 0.8 * case_count and partial_count > 0.2 * case_count


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["none", "uniform"])
def test_reduction_preserves_optimum_at_high_degree(kind):
    """Degrees lie on both sides of the struction's limit, and boundaries span several words."""
    rng = np.random.default_rng(2)
    for seed in range(CASE_COUNT // 200):
        graph = sample_instance("unit_disk", seed, n=130, d=90)[0]
        weights = WEIGHT_SAMPLERS[kind](rng, graph.n)
        best_set = find_maximum_set(graph, weights)
        reduction = reduce_graph(graph, Budget(), weights, is_thorough=True)
        assert reduction.graph.n < graph.n
        expected = len(best_set) if weights is None else weights[best_set].sum()
        assert_optimum_is_preserved(reduction, weights, expected)


def test_reduction_solves_weighted_star_in_linear_work():
    n = 10**5
    graph = lb.Graph.from_edges(n, np.column_stack([np.zeros(n - 1, int), np.arange(1, n)]))
    weights = np.append(2 * n, np.ones(n - 1, int))
    reduction = reduce_graph(graph, Budget(steps=5 * n), weights)
    assert reduction.graph.n == 0
    assert np.flatnonzero(reduction.lift_set(np.arange(0))).tolist() == [0]


def test_reduction_stops_within_its_fraction_of_time(monkeypatch):
    graph, ticks = sample_instance("gnp", 1, n=5000, d=2)[0], count()
    monkeypatch.setattr(budget, "perf_counter", lambda: next(ticks) * 1e-4)
    monkeypatch.setattr(budget, "get_compile_seconds", lambda: 0)
    monkeypatch.setattr(reducer, "_CHUNK_WORK", 100)
    start = budget.read_clock()
    reduction = reduce_graph(graph, Budget(seconds=0.02))
    assert budget.read_clock() - start < 0.4 * 0.02
    assert 0 < reduction.graph.n < graph.n
    core_set = reduction.graph.first_fit(np.arange(reduction.graph.n))
    assert graph.is_independent(reduction.restore_maximal_set(core_set))


@pytest.mark.parametrize(
    ("model", "params", "expected"),
    [
        ("unit_disk", {"n": 3000, "d": 10}, True),
        ("king", {"side": 30, "fill": 0.8}, True),
        ("gnp", {"n": 3000, "d": 4}, False),
        ("gnp", {"n": 300, "p": 0.5}, False),
    ],
)
def test_has_local_structure_separates_geometric_from_random(model, params, expected):
    assert has_local_structure(sample_instance(model, 1, **params)[0]) is expected
