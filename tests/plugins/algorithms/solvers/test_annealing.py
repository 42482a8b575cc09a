import csv
import time

import numpy as np
import pytest
from numba.core import event

import lowdeg_bench as lb
from lowdeg_bench.kernels import members
from lowdeg_plugins.algorithms.solvers import budget
from lowdeg_plugins.algorithms.solvers.local_search import biased_sweeps, cooling, sweeps
from support import SHARED, needs_shared, sample_instance


def get_set_size(name, graph, omega, **params):
    return lb.execute(lb.algorithm(name, **params), graph, omega).kept


@pytest.mark.parametrize("p", [0.05, 0.15, 0.5, 0.9])
def test_annealing_solves_small_graphs(p):
    for seed in range(5):
        graph, omega = sample_instance("gnp", seed, n=100, p=p)
        assert get_set_size("annealing", graph, omega) == get_set_size("exact", graph, omega)


@pytest.mark.parametrize(("d", "kamis_size"), [(20, 10_462), (100, 3_272)])
def test_annealing_default_exceeds_kamis_size(d, kamis_size):
    assert get_set_size("annealing", *sample_instance("gnp", 1, n=50_000, d=d)) > kamis_size


@pytest.mark.parametrize("biased", [False, True])
def test_sweeps_handle_load_overflow(storage, biased):
    """Vertices 0 ... 5 have 128, 129, 256 or 257 chosen neighbours, which overflow to 0 or 1."""
    counts = [128, 129, 256, 257, 128, 129]
    edges = [(hub, 6 + leaf) for hub, count in enumerate(counts) for leaf in range(count)]
    graph = storage(lb.Graph.from_edges(263, edges))
    walk = sweeps.create_walk(graph.adjacency, np.arange(6, 263))
    for _ in range(200):
        if biased:
            adjacency, bias = graph.to_sparse().adjacency, biased_sweeps.Bias.create()
            biased_sweeps.run_biased_sweeps(adjacency, walk, np.uint64(1), bias, 6.0, 10, 10)
        else:
            sweeps.run_sweeps(graph.adjacency, walk, np.uint64(1), 6.0, 10, 10)
        chosen = np.unpackbits(walk.chosen.view(np.uint8), count=263, bitorder="little")
        assert graph.is_independent(chosen.astype(bool))
        loads = (2 * graph.to_scipy() @ chosen + chosen) % 256
        assert walk.loads[:263].tolist() == loads.tolist()
    sweeps.complete_best(graph.adjacency, walk)
    assert members(walk.best).tolist() == list(range(6, 263))


@pytest.mark.slow
def test_biased_sweeps_improve_high_degree_graphs(monkeypatch):
    graph, omega = sample_instance("regular", 1, n=20_000, d=100)
    biased = get_set_size("annealing", graph, omega, steps=4 * 10**6)
    monkeypatch.setattr(cooling, "should_use_bias", lambda graph, steps: False)
    assert biased > 1.004 * get_set_size("annealing", graph, omega, steps=4 * 10**6)


def test_bias_requires_few_triangles():
    graph, omega = sample_instance("gnp", 1, n=3000, d=80)
    assert biased_sweeps.should_use_bias(graph, 10**6)
    solver = lb.algorithm("annealing", steps=2 * 10**5)
    assert solver.run(graph, omega).tolist() == solver.run(graph.to_dense(), omega).tolist()
    ring = [(v, (v + step) % 3000) for v in range(3000) for step in range(1, 41)]
    assert not biased_sweeps.should_use_bias(lb.Graph.from_edges(3000, ring), 10**6)


@pytest.mark.parametrize("seconds", [0.01, 0.3])
def test_annealing_spreads_schedule_over_time_budget(seconds, monkeypatch):
    """The fake clock advances by one microsecond per step."""
    solver, (graph, omega) = (
        lb.algorithm("annealing", seconds=seconds),
        sample_instance("gnp", 1, n=3000, d=20),
    )
    solver.run(graph, omega)
    current_time, mus = [0.0], []

    def record_sweeps(*args):
        mus.append(args[3])
        current_time[0] += (steps_used := sweeps.run_sweeps(*args)) * 1e-6
        return steps_used

    def read_clock():
        current_time[0] += 1e-5
        return current_time[0]

    monkeypatch.setattr(cooling, "run_sweeps", record_sweeps)
    monkeypatch.setattr(budget, "perf_counter", read_clock)
    monkeypatch.setattr(budget, "get_compile_seconds", lambda: 0)
    solver.run(graph, omega)
    assert current_time[0] == pytest.approx(seconds, rel=0.03)
    assert mus == sorted(mus)
    assert mus[0] < 3
    assert mus[-1] > 8


def test_annealing_restarts_on_small_graph(monkeypatch):
    mus, stage_steps = [], []

    def record_sweeps(*args):
        mus.append(args[3])
        stage_steps.append(sweeps.run_sweeps(*args))
        return stage_steps[-1]

    monkeypatch.setattr(cooling, "run_sweeps", record_sweeps)
    lb.algorithm("annealing", steps=10**6).run(*sample_instance("gnp", 1, n=200, p=0.5))
    restart_steps = np.cumsum(stage_steps)[np.flatnonzero(np.diff(mus) < 0)]
    assert restart_steps == pytest.approx(10**5 * np.arange(1, 6), abs=2000)
    assert sum(stage_steps) == pytest.approx(10**6, abs=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["annealing", "exact", "edge_weighting", "portfolio"])
def test_compilation_is_not_charged_to_budget(name, monkeypatch):
    """The first chunk of work compiles a kernel that takes longer than the whole budget."""
    graph, omega = sample_instance("gnp", 1, n=2000, d=20)
    record_steps, calls = budget.Budget.record_steps, []

    def compile_slowly(self, steps):
        if not calls:
            with event.trigger_event("numba:compiler_lock"):
                time.sleep(0.3)
        calls.append(budget.read_clock())
        record_steps(self, steps)

    monkeypatch.setattr(budget.Budget, "record_steps", compile_slowly)
    start = budget.read_clock()
    lb.algorithm(name, seconds=0.25).run(graph, omega)
    assert calls[0] - start < 0.25
    assert len(calls) > 5


@pytest.mark.slow
@needs_shared
def test_annealing_reaches_best_known_sizes():
    with (SHARED / "graphs/manifest.csv").open() as manifest:
        rows = list(csv.DictReader(manifest))
    sizes = {}
    for row in rows:
        path = SHARED / "graphs" / row["file"]
        graph, omega = sample_instance("file", 1, path=path, complement=row["complement"] == "yes")
        for steps in (10**5, 10**6, 10**7, 10**8):
            sizes[row["file"]] = get_set_size("annealing", graph, omega, steps=steps)
            if sizes[row["file"]] >= int(row["best_known"]):
                break
    assert sizes == {row["file"]: int(row["best_known"]) for row in rows}
