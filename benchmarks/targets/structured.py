"""`portfolio` and `exact` on structured and weighted graphs, beside CHILS and LearnAndReduce.

Both peers are called through chszlablib on one thread. LearnAndReduce is its reductions, with no
time limit, followed by 2 s of CHILS.
"""

import csv
import time
from itertools import pairwise
from statistics import median

import chszlablib
import numpy as np
from scipy.spatial import Delaunay

import lowdeg_bench as lb
from measurement import TargetResult, check_speedup, format_duration
from targets.solvers import SHARED, run_solver, sample_instance

RUN_COUNT = 5


def _iter_files(is_weighted):
    """Yield the name, best known objective and graph of each public file of that kind."""
    manifest = SHARED / "hard_instances/manifest.csv"
    for row in csv.DictReader(manifest.read_text().splitlines()) if manifest.is_file() else []:
        if (row["weighted"] == "yes") == is_weighted:
            params = {
                "path": manifest.parent / row["file"],
                "complement": row["complement"] == "yes",
            }
            if ".mtx" in row["file"]:
                params["format"] = "weighted_edgelist"
            graph = sample_instance("file", params, 0)[0]
            name = row["file"].removesuffix(".xz").rsplit(".", 1)[0].split(".clq")[0]
            yield name, int(row["best_known"]), graph


def _sample_delaunay(n, seed):
    triangles = Delaunay(np.random.default_rng(seed).random((n, 2))).simplices
    return lb.Graph.from_edges(n, triangles[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2))


def _run_repeatedly(name, seconds, graph, seed, run_count=RUN_COUNT):
    omegas = (lb.Randomness.from_seed(graph.n, seed + run) for run in range(run_count))
    return [run_solver(name, seconds, graph, omega) for omega in omegas]


def _get_objective(graph, mask):
    return int(mask.sum()) if graph.weights is None else sum(graph.weights[mask].tolist())


def _run_learn_and_reduce(graph, seed):
    """Return the size that LearnAndReduce finds, and its time in seconds."""
    weights = np.ones(graph.n, np.int64)
    converted = chszlablib.Graph.from_csr(*map(np.array, graph.csr), node_weights=weights)
    start = time.perf_counter()
    result = chszlablib.IndependenceProblems.learn_and_reduce(
        converted, solver_time_limit=2, seed=seed, num_concurrent=1
    )
    seconds = time.perf_counter() - start
    assert graph.is_independent(np.asarray(result.vertices))
    return len(result.vertices), seconds


def _compare_with_peers(name, graph, seed):
    """Return the row for `portfolio` at 1 s against the better peer at 2 s."""
    [output] = _run_repeatedly("chils", 2, graph, seed, 1)
    peers = {"CHILS": _get_objective(graph, output.mask)}
    if graph.weights is None:
        size, seconds = _run_learn_and_reduce(graph, seed)
        peers[f"LearnAndReduce in {format_duration(seconds)}"] = size
    peer = max(peers, key=peers.get)
    outputs = _run_repeatedly("portfolio", 1, graph, seed)
    values = sorted(_get_objective(graph, output.mask) for output in outputs)
    ours = f"{values[0]:,}" + f" to {values[-1]:,}" * (values[0] < values[-1])
    count = sum(value >= peers[peer] for value in values)
    result = f"reached in {count} of {len(values)}"
    is_met = 2 * count > len(values)
    return TargetResult(name, ours, f"{peer}: {peers[peer]:,}", result, "most runs", is_met)


def measure_unweighted_sizes(seed):
    for name, _, graph in _iter_files(is_weighted=False):
        if name.endswith(("131", "161", "169", "183", "pwt")):
            yield _compare_with_peers(name, graph, seed)
    yield _compare_with_peers("Delaunay, n = 2^17", _sample_delaunay(2**17, seed), seed)
    graph = sample_instance("unit_disk", {"n": 30_000, "d": 25}, seed)[0]
    yield _compare_with_peers("Unit disk, n = 30,000, d = 25", graph, seed)


def measure_weighted_sizes(seed):
    for name, _, graph in _iter_files(is_weighted=True):
        yield _compare_with_peers(name, graph, seed)
    for title, model, params in (
        ("Weighted unit disk, n = 30,000, d = 30", "unit_disk", {"n": 30_000, "d": 30}),
        ("Weighted Barabási–Albert, n = 20,000, m = 10", "barabasi_albert", {"n": 20_000, "m": 10}),
        ("Weighted G(30,000, 10/n)", "gnp", {"n": 30_000, "d": 10}),
        ("Weighted G(1000, 0.1)", "gnp", {"n": 1000, "p": 0.1}),
    ):
        graph = sample_instance(model, params | {"weights": "uniform"}, seed)[0]
        yield _compare_with_peers(title, graph, seed)


def _check_proofs(work, outputs, max_seconds, peer=""):
    seconds = sorted(output.seconds for output in outputs if output.info["proven"])
    count = sum(time <= max_seconds for time in seconds)
    if len(seconds) == len(outputs):
        ours = f"median {format_duration(median(seconds))}, at most {format_duration(seconds[-1])}"
    else:
        ours = f"{len(outputs) - len(seconds)} unproven"
        ours += f", at size {min(output.kept for output in outputs):,} or more" * bool(peer)
    result = f"{count} of {len(outputs)} in time"
    return TargetResult(work, ours, peer, result, f"≤ {max_seconds} s", count == len(outputs))


def measure_proofs(seed):
    for name, best, graph in _iter_files(is_weighted=False):
        outputs = _run_repeatedly("exact", 5, graph, seed, 3)
        assert all(output.kept >= best for output in outputs if output.info["proven"])
        yield _check_proofs(name, outputs, 1 if "111" in name else 5, f"best known: {best:,}")
    instances = (sample_instance("king", {"side": 51, "fill": 0.8}, seed + i) for i in range(20))
    outputs = [run_solver("exact", 15, *instance) for instance in instances]
    yield _check_proofs("King's lattices, side 51, fill 0.8", outputs, 2)
    graph = sample_instance("unit_disk", {"n": 10**5, "d": 10}, seed)[0]
    outputs = _run_repeatedly("exact", 15, graph, seed)
    size, peer_seconds = min(_run_learn_and_reduce(graph, seed) for _ in range(3))
    assert all(output.info["proven"] and output.kept >= size for output in outputs)
    seconds = median(output.seconds for output in outputs)
    yield check_speedup("Unit disk, n = 10^5, d = 10", seconds, "LearnAndReduce", peer_seconds, 2)


def measure_growth_with_time(seed):
    budgets = 0.1, 0.2, 0.4, 0.7, 1, 1.5, 2, 4
    for d in (3, 5):
        instance = sample_instance("gnp", {"n": 10**6, "d": d}, seed)
        sizes = [run_solver("portfolio", seconds, *instance).kept for seconds in budgets]
        drop = max(max(before - after for before, after in pairwise(sizes)), 0)
        work = f"`portfolio` on G(10^6, {d}/n), {len(budgets)} budgets from 0.1 s to 4 s"
        ours, result = f"{sizes[0]:,} to {sizes[-1]:,}", f"largest decrease: {drop}"
        yield TargetResult(work, ours, "", result, "no decrease", not drop)
