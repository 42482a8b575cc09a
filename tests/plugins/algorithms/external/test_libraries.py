import sys
from types import SimpleNamespace

import networkx
import pytest

import lowdeg_bench as lb

CHSZLAB = ["online_mis", "redumis", "chils"]
SOLVERS = [(name, {"seconds": 0.05}) for name in CHSZLAB]
SOLVERS += [("networkx", {"method": method}) for method in ("maximal", "clique_removal", "exact")]


def run_solver(name, params, graph):
    if name in CHSZLAB:
        pytest.importorskip("chszlablib")
    return lb.execute(lb.algorithm(name, **params), graph, lb.Randomness.from_seed(graph.n, 1))


@pytest.mark.parametrize(("name", "params"), SOLVERS)
def test_library_solves_trivial_graphs(name, params, storage):
    cases = [(0, [], 0), (1, [], 1), (4, [], 4), (2, [(0, 1)], 1), (4, [(0, 1), (2, 3)], 2)]
    for n, edges, expected_size in [*cases, (4, [(0, 0), (0, 1), (1, 2), (0, 2)], 2)]:
        assert (
            run_solver(name, params, storage(lb.Graph.from_edges(n, edges))).kept == expected_size
        )


@pytest.mark.parametrize(("name", "params"), SOLVERS)
def test_library_solves_karate_club(name, params):
    output = run_solver(name, params, lb.Graph.from_networkx(networkx.karate_club_graph()))
    is_exact = params.get("method") == "exact"
    assert output.kept == 20 if is_exact or name in CHSZLAB else output.kept > 0
    assert output.info.get("proven", False) == is_exact


@pytest.mark.parametrize(
    ("name", "library"), [*((name, "chszlablib") for name in CHSZLAB), ("networkx", "networkx")]
)
def test_missing_library_error_names_package(monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(lb.InputError, match=f"needs {library}: pip install {library}$"):
        lb.algorithm(name)


@pytest.mark.parametrize("name", CHSZLAB)
@pytest.mark.parametrize("edges", [[(0, 1)], [(0, 1), (1, 2)]])
@pytest.mark.parametrize("weights", [None, [1, 2, 3, 4]])
def test_library_set_is_not_extended(monkeypatch, name, edges, weights):
    problems = pytest.importorskip("chszlablib").IndependenceProblems
    monkeypatch.setattr(problems, name, lambda *args, **kwargs: SimpleNamespace(vertices=[0]))
    output = run_solver(name, {}, lb.Graph.from_edges(4, edges, weights=weights))
    assert {output.kept, *(objective for _, objective in output.trace)} == {1}


@pytest.mark.parametrize("name", CHSZLAB)
def test_library_returns_early_on_single_edge(name):
    assert run_solver(name, {"seconds": "24h"}, lb.Graph.from_edges(2, [(0, 1)])).kept == 1
