"""The weighted baselines, against brute force in exact arithmetic, networkx and known optima."""

import csv
import os
import subprocess
import sys
from fractions import Fraction
from itertools import count

import networkx as nx
import numpy as np
import pytest

import lowdeg_bench as lb
from brute_force import compute_optimum
from lowdeg_plugins.algorithms.external.streaming import AnswerStream
from lowdeg_plugins.algorithms.solvers import budget
from lowdeg_plugins.algorithms.solvers.reductions import reducer
from lowdeg_plugins.algorithms.solvers.weighted import search
from support import SHARED, needs_shared, sample_instance

CASE_COUNT = int(os.environ.get("LOWDEG_WEIGHTED_CASES", 150))  # for each kind of weights
WEIGHT_SAMPLERS = {
    "uniform": lambda rng, n: rng.integers(1, 201, n),
    "signed": lambda rng, n: rng.integers(-2, 5, n),
    "close": lambda rng, n: 10**5 + rng.integers(0, 4, n),
    "decimal": lambda rng, n: rng.integers(-3, 12, n) / 10,
    "close_64_bit": lambda rng, n: 2**63 - 1 - rng.integers(0, 4, n),
    "any_64_bit": lambda rng, n: rng.integers(-(2**63), 2**63 - 1, n, endpoint=True),
    "mixed_64_bit": lambda rng, n: rng.integers(0, 2, n) * 2**62 + rng.integers(0, 9, n),
    "wide_float": lambda rng, n: 10.0 ** rng.integers(-300, 300, n),
}
all_weights = pytest.mark.parametrize("kind", WEIGHT_SAMPLERS)


def iter_instances(kind, instance_count, max_n=18):
    for seed in range(instance_count):
        rng = np.random.default_rng(seed)
        n, p = int(rng.integers(max_n + 1)), float(rng.choice([0.1, 0.2, 0.3, 0.5, 0.8]))
        graph, omega = sample_instance("gnp", seed, n=n, p=p)
        graph = graph.to_dense() if seed % 2 else graph.to_sparse()
        yield graph.with_weights(WEIGHT_SAMPLERS[kind](rng, n)), omega


def compute_weight(graph, vertices):
    assert graph.is_independent(list(vertices))
    return sum(Fraction(graph.weights[v].item()) for v in vertices)


def sample_weighted_instance(n, d):
    graph, omega = sample_instance("gnp", 1, n=n, d=d)
    return graph.with_weights(np.arange(n) % 200 + 1), omega


@pytest.mark.slow
@all_weights
def test_solvers_prove_brute_force_optimum(kind):
    solvers = lb.algorithm("exact"), lb.algorithm("portfolio", steps=10**7)
    for graph, omega in iter_instances(kind, CASE_COUNT):
        expected = compute_optimum(graph)
        for solver in solvers:
            solution = solver.run(graph, omega)
            assert (compute_weight(graph, solution), solution.info["proven"]) == (expected, True)


@pytest.mark.slow
@all_weights
def test_branch_and_bound_alone_finds_optimum(kind, monkeypatch):
    monkeypatch.setattr(reducer, "_MAX_EDGES_PER_VERTEX", -1)
    monkeypatch.setattr(search.WeightedHeuristics, "run_round", lambda *_: None)
    for graph, omega in iter_instances(kind, CASE_COUNT):
        solution = lb.algorithm("exact").run(graph, omega)
        assert solution.info["proven"]
        assert compute_weight(graph, solution) == compute_optimum(graph)


@pytest.mark.slow
@all_weights
def test_portfolio_on_small_budget_claims_no_false_proof(kind):
    for index, (graph, omega) in enumerate(iter_instances(kind, CASE_COUNT // 3)):
        solution = lb.algorithm("portfolio", steps=3 ** (index % 9)).run(graph, omega)
        weight = compute_weight(graph, solution)
        assert not solution.info["proven"] or weight == compute_optimum(graph)


@pytest.mark.slow
@all_weights
def test_milp_bound_and_proof_are_valid(kind):
    for graph, omega in iter_instances(kind, CASE_COUNT // 10):
        solution, expected = lb.algorithm("milp").run(graph, omega), compute_optimum(graph)
        weight = compute_weight(graph, solution)
        assert float(weight) == pytest.approx(float(expected), rel=1e-6)
        assert float(solution.info["bound"]) >= float(expected)
        assert weight == expected or not solution.info["proven"]
        assert solution.info["proven"] or kind not in ("uniform", "signed", "close")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["uniform", "close_64_bit"])
def test_exact_matches_networkx(kind):
    for seed, (n, p) in enumerate([(40, 0.1), (50, 0.2), (70, 0.5), (140, 0.8)]):
        graph, omega = sample_instance("gnp", seed, n=n, p=p)
        graph = graph.with_weights(WEIGHT_SAMPLERS[kind](np.random.default_rng(seed), n))
        complement = nx.complement(graph.to_networkx())
        nx.set_node_attributes(complement, dict(enumerate(graph.weights.tolist())), "weight")
        solution = lb.algorithm("exact", seconds=600).run(graph, omega)
        assert solution.info["proven"]
        assert compute_weight(graph, solution) == nx.max_weight_clique(complement)[1]


@pytest.mark.slow
@all_weights
def test_chils_finds_optimum_of_tiny_graphs(kind):
    pytest.importorskip("chszlablib")
    for graph, omega in iter_instances(kind, 4, max_n=8):
        weight = compute_weight(graph, lb.algorithm("chils", seconds=0.03).run(graph, omega))
        assert float(weight) == pytest.approx(float(compute_optimum(graph)), rel=1e-12)


@pytest.mark.parametrize("name", ["degree_greedy", "min_degree"])
@pytest.mark.parametrize("kind", ["uniform", "signed", "decimal"])
def test_greedy_matches_definition(name, kind):
    for graph, omega in iter_instances(kind, 30):
        g, weights, expected = graph.to_networkx(), graph.weights, []
        remaining = g.subgraph(np.flatnonzero(weights > 0).tolist()).copy()
        degrees = (remaining if name == "min_degree" else g).degree
        while remaining:
            v = min((-weights[v] / (degrees[v] + 1), omega.rank[v], v) for v in remaining)[2]
            expected.append(v)
            remaining.remove_nodes_from([v, *g[v]])
        vertices = lb.algorithm(name).run(graph, omega)
        assert vertices[weights[vertices] != 0].tolist() == sorted(expected)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("prefix", ["weighted-brock", "weighted-C250", "kidney", "osm", "ref"])
def test_portfolio_reaches_known_weight(prefix):
    directory = SHARED / "hard_instances"
    rows = csv.DictReader((directory / "manifest.csv").read_text().splitlines())
    [row] = [row for row in rows if row["file"].startswith(prefix)]
    is_clique = row["complement"] == "yes"
    graph, omega = sample_instance("file", 1, path=directory / row["file"], complement=is_clique)
    solution = lb.algorithm("portfolio", steps=2 * 10**7).run(graph, omega)
    assert compute_weight(graph, solution) == int(row["best_known"])


@pytest.mark.slow
def test_portfolio_is_deterministic_across_storages():
    (graph, omega), solver = sample_weighted_instance(700, 30), lb.algorithm("portfolio")
    assert list(solver.run(graph.to_dense(), omega)) == list(solver.run(graph.to_sparse(), omega))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["exact", "portfolio"])
def test_solver_reports_heavier_sets_and_meets_deadline(name, monkeypatch):
    (graph, omega), ticks, reported = sample_weighted_instance(400, 12), count(), []
    monkeypatch.setattr(budget, "get_compile_seconds", lambda: 0)
    monkeypatch.setattr(budget, "perf_counter", lambda: next(ticks) * 1e-4)
    monkeypatch.setattr(lb, "improved", lambda found: reported.append(compute_weight(graph, found)))
    start = budget.read_clock()
    solution = lb.algorithm(name, seconds=0.05).run(graph, omega)
    assert budget.read_clock() - start == pytest.approx(0.05, rel=0.05)
    assert not solution.info["proven"]
    assert reported[0] < reported[-1] <= compute_weight(graph, solution)


@pytest.mark.parametrize("name", ["degree_greedy", "min_degree", "portfolio"])
def test_equal_weights_give_unweighted_result(name):
    (graph, omega), solver = sample_instance("gnp", 1, n=60, d=5), lb.algorithm(name)
    assert list(solver.run(graph.with_weights([0.3] * 60), omega)) == list(solver.run(graph, omega))


@pytest.mark.slow
def test_unweighted_run_compiles_no_weighted_kernel():
    program = """
import numpy as np, lowdeg_bench as lb
from lowdeg_plugins.algorithms.greedy.min_degree import _run_max_ratio
from lowdeg_plugins.algorithms.solvers.weighted import annealing, branch_and_bound
graph = lb.model("gnp", n=40, d=6).sample(np.random.default_rng(0))
for name in ("exact", "portfolio", "min_degree"):
    lb.algorithm(name).run(graph, lb.Randomness.from_seed(40, 0))
kernels = annealing._run_moves, branch_and_bound._search_tree
print(sum(len(kernel.signatures) for kernel in (_run_max_ratio, *kernels)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "0\n"


def test_best_of_keeps_heaviest_set_without_unweighted_proof():
    star = lb.Graph.from_edges(3, [(0, 1), (0, 2)], weights=[5, 1, 1])
    omega = lb.Randomness.from_labels([0.9, 0.1, 0.2])
    assert list(lb.algorithm("best_of", algorithm="greedy", k=30).run(star, omega)) == [0]
    solver = lb.algorithm("best_of", algorithm={"networkx": {"method": "exact"}}, k=2)
    assert "proven" not in solver.run(star, omega).info


def test_answer_stream_keeps_heaviest_set(tmp_path):
    (tmp_path / "answer").write_text("2\n1\n2 3\n")
    stream = AnswerStream(tmp_path / "answer", "ids1", 3, np.array([2**62 + 1, 2**61, 2**61]))
    stream.poll()
    assert stream.best.tolist() == [True, False, False]
