"""`portfolio`, its engines and reporting. Budgets are in steps, or on a fake clock."""

import csv
from itertools import combinations, count, product

import networkx as nx
import numpy as np
import pytest

import lowdeg_bench as lb
from lowdeg_plugins.algorithms.solvers import budget
from lowdeg_plugins.algorithms.solvers.exact.clique_cover import find_clique_cover
from lowdeg_plugins.algorithms.solvers.local_search import edge_weights
from lowdeg_plugins.algorithms.solvers.local_search.clique_weights import CliqueWeights
from lowdeg_plugins.algorithms.solvers.local_search.edge_weights import EdgeWeights
from lowdeg_plugins.algorithms.solvers.local_search.vertex_penalties import VertexPenalties
from support import SHARED, needs_shared, sample_instance

KEY = np.uint64(1)
ENGINES = {
    "edges": lambda g: EdgeWeights(g, np.array([0]), KEY),
    "cliques": lambda g: CliqueWeights(g, find_clique_cover(g), KEY, restarting=False),
    "restarts": lambda g: CliqueWeights(g, find_clique_cover(g), KEY, restarting=True),
    "penalties": lambda g: VertexPenalties(g, KEY),
}


def run_solver(name, graph, seed=1, **params):
    return lb.execute(lb.algorithm(name, **params), graph, lb.Randomness.from_seed(graph.n, seed))


def compute_optimum(graph):
    return nx.max_weight_clique(nx.complement(graph.to_networkx()), weight=None)[1]


def build_shuffled_graph(n, edges):
    return lb.Graph.from_edges(n, np.random.default_rng(0).permutation(n)[np.array(edges)])


def build_formula_graph(variables, clauses, seed):
    """Return the graph of a random 3-CNF formula that the all-true assignment satisfies."""
    rng, literals = np.random.default_rng(seed), []
    while len(literals) < 3 * clauses:
        clause = (1 + rng.choice(variables, 3, replace=False)) * rng.choice([-1, 1], 3)
        if clause.max() > 0:
            literals += clause.tolist()
    literals, clause = np.array(literals), np.arange(3 * clauses) // 3
    adjacent = (literals[:, None] == -literals) | (clause[:, None] == clause)
    return build_shuffled_graph(3 * clauses, np.argwhere(np.triu(adjacent, 1)))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("n", "p"), [(3, 1), (12, 0.3), (30, 0.1), (30, 0.5), (70, 0.8)])
def test_engine_stops_at_target_size(engine, n, p, storage):
    for seed in range(5):
        graph = storage(sample_instance("gnp", seed, n=n, p=p)[0])
        search, target_size = ENGINES[engine](graph), compute_optimum(graph)
        if search.size < target_size:
            assert search.advance(10**6, target_size) < 10**6
        assert graph.is_independent(search.get_vertices())
        assert len(search.get_vertices()) == search.size == target_size


def test_edge_weights_stay_consistent_after_scaling():
    graph = sample_instance("gnp", 1, n=20, p=0.3)[0]
    search, totals = ENGINES["edges"](graph), []
    state = search._state
    for _ in range(300):
        search.advance(40, graph.n - 1)
        weights = graph.to_scipy()
        weights.data = state.weights.astype(float)
        chosen = np.unpackbits(state.chosen.view(np.uint8), count=20, bitorder="little")
        costs = state.keys[:20] % edge_weights._INELIGIBLE // edge_weights._COST
        assert costs.tolist() == (weights @ chosen).tolist()
        assert not (weights != weights.T).nnz
        totals.append(state.weights.sum())
    assert np.diff(totals).min() < 0
    assert max(totals) < 0.5 * graph.n * len(state.weights)


@pytest.mark.parametrize("steps", [1, 300, 3000, 10**5])
def test_portfolio_proven_set_is_optimal(steps):
    proof_count = 0
    for seed, p in product(range(6), [0.03, 0.1, 0.3, 0.7]):
        graph = sample_instance("gnp", seed, n=30, p=p)[0]
        output = run_solver("portfolio", graph, steps=steps)
        proof_count += output.info["proven"]
        assert not output.info["proven"] or output.kept == compute_optimum(graph)
    assert proof_count == 24 or steps < 10**5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "size"),
    [
        (lambda: build_formula_graph(100, 420, 1), 420),
        (lambda: build_formula_graph(250, 1065, 2), 1065),
        (lambda: lb.Graph.from_networkx(nx.hypercube_graph(11)), 1024),
        (lambda: lb.Graph.from_networkx(nx.hoffman_singleton_graph()), 15),
    ],
)
def test_portfolio_stops_after_proof(graph, size):
    """Exhausting this budget would take days."""
    output = run_solver("portfolio", graph(), steps=10**13)
    assert (output.kept, output.info["proven"]) == (size, True)


@pytest.mark.slow
def test_portfolio_solves_cap_set_graph():
    """It has 20 points (Pellegrino), so the graph of the 1080 lines has the optimum 1100."""
    points = list(product(range(3), repeat=4))
    point_index = {point: i for i, point in enumerate(points)}
    lines = [
        (point_index[a], point_index[b], third)
        for a, b in combinations(points, 2)
        if (third := point_index[tuple((-x - y) % 3 for x, y in zip(a, b, strict=True))])
        > point_index[b]
    ]
    edges = []
    for i, line in enumerate(lines):
        triangle = range(81 + 3 * i, 84 + 3 * i)
        edges += [*combinations(triangle, 2), *zip(triangle, line, strict=True)]
    output = run_solver("portfolio", build_shuffled_graph(81 + 3 * 1080, edges), steps=3 * 10**6)
    assert (output.kept, output.info["proven"]) == (1100, False)


@pytest.mark.slow
@pytest.mark.parametrize("params", [{"n": 20_000, "d": 5}, {"n": 20_000, "d": 20}])
def test_portfolio_prefers_annealing_on_random_graphs(params):
    graph = sample_instance("gnp", 1, **params)[0]
    output = run_solver("portfolio", graph, steps=8 * 10**6)
    assert output.info == {"proven": False, "engine": "annealing"}
    assert output.kept >= 0.998 * run_solver("annealing", graph, steps=8 * 10**6).kept


@needs_shared
@pytest.mark.slow
def test_portfolio_reaches_best_known_sizes():
    directory = SHARED / "datasets"
    rows = list(csv.DictReader((directory / "manifest.csv").read_text().splitlines()))
    rows = [row for row in rows if row["file"].startswith(("CBS", "MANN", "brock", "san"))]
    assert len(rows) > 30
    for row in rows:
        graph = sample_instance(
            "file", 1, path=directory / row["file"], complement=row["complement"] == "yes"
        )
        output = run_solver("portfolio", graph[0], steps=4 * 10**7)
        assert output.kept == int(row["best_known"]), row["file"]


def test_annealing_never_shrinks_start_set():
    graph = sample_instance("gnp", 1, n=5000, d=20)[0]
    start = {"annealing": {"steps": 10**6}}
    assert (
        run_solver("annealing", graph, start=start, steps=10**4).kept
        >= run_solver("annealing", graph, steps=10**6).kept
    )
    assert (
        run_solver("annealing", graph, start="min_degree", steps=10**5).kept
        > run_solver("min_degree", graph).kept
    )


def test_annealing_validates_start():
    class AllVertices(lb.Algorithm):
        name = "all_vertices"

        def run(self, graph, omega):
            return range(graph.n)

    with pytest.raises(lb.InvalidSet):
        run_solver("annealing", lb.Graph.from_edges(2, [(0, 1)]), start=AllVertices())
    assert not lb.algorithm("annealing", start=AllVertices()).deterministic
    with pytest.raises(lb.InputError, match="includes the start's 2 s"):
        lb.algorithm("annealing", seconds=1, start={"exact": {"seconds": 2}})


@pytest.fixture
def fake_clock(monkeypatch):
    """Install a clock that advances 0.1 ms on each read, and return its read function."""
    ticks = count()
    monkeypatch.setattr(budget, "perf_counter", lambda: next(ticks) * 1e-4)
    monkeypatch.setattr(budget, "get_compile_seconds", lambda: 0)
    return budget.read_clock


@pytest.mark.slow
@pytest.mark.parametrize("name", ["annealing", "edge_weighting", "portfolio", "exact"])
@pytest.mark.parametrize("d", [4, 30])
def test_solver_reports_and_meets_deadline(name, d, fake_clock):
    graph = sample_instance("gnp", 1, n=1500, d=d)[0]
    start, reported = fake_clock(), []
    solver, omega = lb.algorithm(name, seconds=0.1), lb.Randomness.from_seed(graph.n, 1)
    output = lb.execute(solver, graph, omega, listener=lambda point, _: reported.append(point.size))
    assert 0.09 < fake_clock() - start < 0.11
    assert reported
    assert max(reported) <= output.kept


def test_metropolis_reporting_preserves_result(fake_clock):
    (graph, omega), reported = sample_instance("gnp", 1, n=500, d=5), []
    solver = lb.algorithm("metropolis", steps=2 * 10**7)
    output = lb.execute(solver, graph, omega, listener=lambda point, _: reported.append(point))
    assert reported
    assert np.flatnonzero(output.mask).tolist() == solver.run(graph, omega).tolist()
