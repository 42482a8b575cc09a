"""The built-in solvers against KaMIS, CHILS, igraph and published sizes.

Everything runs on one thread. KaMIS is its OnlineMIS, and CHILS runs one search where its default
is 16. Both are called through chszlablib, with its defaults but for the time limit and the seed.
They give only their final set, so each is run at doubling limits, and its time to reach a size is
taken to be the last limit at which it had not. That errs in the peer's favour.

NuMVC's figures are from one run of its authors' code on another machine, and are not side by side.

Public graphs are read from the directory `shared` beside the repository.
"""

import csv
import time
from pathlib import Path
from statistics import mean, median

import igraph
import numpy as np

import lowdeg_bench as lb
from measurement import (
    TargetResult,
    check_speedup,
    format_duration,
    measure_median_seconds,
)

SHARED = Path(__file__).resolve().parents[3] / "shared"
PEERS = {"online_mis": "OnlineMIS", "chils": "CHILS"}
NUMVC = "NuMVC, one run on another machine"


def sample_instance(model, params, seed):
    graph = lb.model(model, **params).sample(np.random.default_rng(seed))
    return graph, lb.Randomness.from_seed(graph.n, seed)


def run_solver(name, seconds, graph, omega):
    return lb.execute(lb.algorithm(name, seconds=seconds), graph, omega)


def _skip_target(work, reason):
    return TargetResult(work, f"not measured: {reason}", "", "", "", True)


def _iter_public_files(directory, prefix, seed):
    """Yield the name, best known size and instance of each file in `directory` with `prefix`."""
    manifest = SHARED / directory / "manifest.csv"
    rows = csv.DictReader(manifest.read_text().splitlines()) if manifest.is_file() else []
    for row in rows:
        if row["file"].startswith(prefix):
            params = {
                "path": manifest.parent / row["file"],
                "complement": row["complement"] == "yes",
            }
            graph, omega = sample_instance("file", params, seed)
            # The manifest's values are sizes, so a file's vertex weights must not count.
            yield row["file"], int(row["best_known"]), (graph.with_weights(None), omega)


def _skip_missing_files(work):
    return _skip_target(work, "the public files are absent")


def _get_seconds_to_size(size, output):
    return next((point.seconds for point in output.trace if point.size >= size), np.inf)


def measure_satlib(seed):
    files = list(_iter_public_files("datasets", "CBS", seed))
    if not files:
        yield _skip_missing_files("SATLIB")
        return
    seconds = [
        _get_seconds_to_size(best, run_solver("portfolio", 1, *instance))
        for _, best, instance in files
    ]
    solved = sum(time <= 1 for time in seconds)
    work, ours = "`portfolio`: SATLIB files solved within 1 s", f"{solved} of {len(files)}"
    yield TargetResult(work, ours, f"{NUMVC}: 20 of 20", "", "≥ 95%", solved >= 0.95 * len(files))
    yield check_speedup(
        "`portfolio`: median time to SATLIB's optimum", median(seconds), NUMVC, 0.05, 2
    )


def _check_best_known(prefix, seconds, numvc, seed, runs):
    work = f"`portfolio`: {prefix}, {runs} runs of {seconds} s"
    files = list(_iter_public_files("datasets", prefix, seed))
    if not files:
        return _skip_missing_files(work)
    [(_, best, (graph, _))] = files
    omegas = [lb.Randomness.from_seed(graph.n, seed + run) for run in range(runs)]
    outputs = [run_solver("portfolio", seconds, graph, omega) for omega in omegas]
    sizes = [output.kept for output in outputs]
    slowest = max(_get_seconds_to_size(best, output) for output in outputs)
    reached = f"each within {format_duration(slowest)}" if min(sizes) >= best else ""
    ours = ", ".join(map(str, sizes))
    return TargetResult(work, ours, f"{NUMVC}: {numvc}", reached, str(best), min(sizes) >= best)


def measure_mann(seed):
    yield _check_best_known("MANN_a45", 5, 344, seed, runs=3)


def measure_brock(seed):
    yield _check_best_known("brock400_2", 10, 25, seed, runs=2)


def measure_frb(seed):
    work, numvc = "`portfolio`: mean size on frb50, frb53 and frb59, 5 s", mean([49, 51, 56])
    sizes = [
        run_solver("portfolio", 5, *instance).kept
        for run in range(2)
        for _, _, instance in _iter_public_files(
            "datasets", ("frb50", "frb53", "frb59"), seed + run
        )
    ]
    if not sizes:
        yield _skip_missing_files(work)
        return
    ours = mean(sizes)
    peer = f"{NUMVC}: {numvc}"
    yield TargetResult(
        work, f"{ours:.2f}", peer, f"{ours - numvc:+.2f}", f"≥ {numvc}", ours >= numvc
    )


def measure_portfolio_on_random_graphs(seed):
    for model, params, graphs, seconds in (
        ("gnp", {"n": 50_000, "d": 20}, 2, 1),
        ("regular", {"n": 50_000, "d": 3}, 2, 1),
        ("regular", {"n": 50_000, "d": 100}, 4, 1),
        ("gnp", {"n": 750, "p": 0.15}, 50, 0.2),
    ):
        instances = [sample_instance(model, params, seed + i) for i in range(graphs)]
        ours, annealing = (
            mean(run_solver(name, seconds, *instance).kept for instance in instances)
            for name in ("portfolio", "annealing")
        )
        title = ", ".join(f"{key} = {value:,}" for key, value in params.items())
        yield TargetResult(
            f"`portfolio`: mean size on {graphs} {model} graphs, {title}, {seconds:g} s",
            f"{ours:,.2f}",
            f"`annealing`: {annealing:,.2f}",
            f"{ours / annealing - 1:+.2%}",
            "≥ -0.2%",
            ours >= 0.998 * annealing,
        )


def _check_regular_density(name, d, seconds, bound, target, seed):
    graph, omega = sample_instance("regular", {"n": 50_000, "d": d}, seed)
    density = run_solver(name, seconds, graph, omega).kept / graph.n
    return TargetResult(
        f"`{name}`: density on a {d}-regular graph, n = 50,000, {seconds:g} s",
        f"{density:.5f}",
        f"upper bound as n grows: {bound:.5f}",
        f"{density / bound:.1%} of it",
        f"≥ {target}",
        density >= target,
    )


def measure_regular_density(seed):
    yield _check_regular_density("annealing", 20, 10, 0.194809, 0.1935, seed)
    yield _check_regular_density("portfolio", 100, 60, 0.067445, 0.0655, seed)


def measure_reporting_cost(seed):
    """Measure the wall time inside `lb.improved`, which includes verifying the set."""
    report, durations = lb.improved, []

    def time_report(vertices):
        start = time.perf_counter()
        report(vertices)
        durations.append(time.perf_counter() - start)

    fractions = []
    lb.improved = time_report
    try:
        for params in ({"n": 1000, "p": 0.1}, {"n": 10**6, "d": 10}):
            for name in ("annealing", "edge_weighting", "portfolio"):
                run_solver(name, 0.01, *sample_instance("gnp", params, seed))  # loads kernels
                durations.clear()
                output = run_solver(name, 1, *sample_instance("gnp", params, seed))
                fractions.append(sum(durations) / output.seconds)
    finally:
        lb.improved = report
    work = "Largest fraction of 1 s spent in `lb.improved`: three solvers, n = 1,000 and 10^6"
    yield TargetResult(work, f"{max(fractions):.1%}", "", "", "< 3%", max(fractions) < 0.03)


def measure_against_kamis_and_chils(seed):
    limits = (0.25, 0.5, 1, 2, 4)
    for title, params in (
        ("n = 50,000, d = 20", {"n": 50_000, "d": 20}),
        ("n = 50,000, d = 100", {"n": 50_000, "d": 100}),
        ("n = 10,000, p = 0.02", {"n": 10_000, "p": 0.02}),
    ):
        instance, seconds = sample_instance("gnp", params, seed), limits[-1]
        sizes = {
            (peer, limit): run_solver(peer, limit, *instance).kept
            for peer in PEERS
            for limit in limits
        }
        size = max(sizes.values())
        limit, peer = min((limit, peer) for (peer, limit), kept in sizes.items() if kept == size)
        work = f"Reach the peers' best size, {size:,}, on {title} (least budget tried that does)"
        budgets = (0.001 * 2**k for k in range(13))
        runs = (run_solver("annealing", budget, *instance) for budget in budgets)
        first = next((output.seconds for output in runs if output.kept >= size), np.inf)
        if limit == limits[0]:
            peer_text = f"{PEERS[peer]}: under {format_duration(limit)}"
            yield TargetResult(work, format_duration(first), peer_text, "not known", "≥ 50x", False)
        else:
            yield check_speedup(work, first, f"{PEERS[peer]}, still short at", limit / 2, 50)
        ours = run_solver("annealing", seconds, *instance).kept
        yield TargetResult(
            f"Size after {seconds:g} s on {title}",
            f"{ours:,}",
            f"{PEERS[peer]}: {size:,}",
            f"{ours / size - 1:+.1%}",
            "≥ +2%",
            ours >= 1.02 * size,
        )


def _check_mean_size(seed, low, high, p, graphs, seconds, kamis, target):
    orders = np.random.default_rng(seed).integers(low, high, graphs, endpoint=True).tolist()
    instances = (sample_instance("gnp", {"n": n, "p": p}, seed + i) for i, n in enumerate(orders))
    sizes = [run_solver("annealing", seconds, *instance).kept for instance in instances]
    error = np.std(sizes, ddof=1) / graphs**0.5
    return TargetResult(
        f"Mean size on {graphs} fresh ER-[{low}-{high}] graphs, {seconds:g} s each",
        f"{mean(sizes):.2f} (standard error {error:.2f})",
        f"KaMIS, published, other graphs: {kamis}",
        f"{mean(sizes) / kamis - 1:+.1%}",
        f"≥ {target}",
        mean(sizes) >= target,
    )


def measure_small_er(seed):
    yield _check_mean_size(seed, 700, 800, 0.15, 100, 0.2, 44.87, 44.95)


def measure_large_er(seed):
    yield _check_mean_size(seed, 9000, 11000, 0.02, 24, 1, 381.31, 387)


def _compare_with_igraph(graph, omega):
    complement = igraph.Graph(graph.n, graph.edges().tolist()).complementer(loops=False)
    solver, sizes = lb.algorithm("exact"), set()

    def solve_exactly():
        solution = solver.run(graph, omega)
        assert solution.info["proven"]
        sizes.add(len(solution))

    seconds, peer = measure_median_seconds(
        solve_exactly, lambda: sizes.add(complement.clique_number()), repeats=3
    )
    assert len(sizes) == 1
    return check_speedup(f"Prove the optimum of G({graph.n}, 1/2)", seconds, "igraph", peer, 50)


def measure_exact(seed):
    yield _compare_with_igraph(*sample_instance("gnp_half", {"n": 200}, seed))
    for n, d in ((150, 10), (200, 10), (200, 15), (300, 90), (500, 250)):
        instances = (sample_instance("gnp", {"n": n, "d": d}, seed + i) for i in range(5))
        outputs = [run_solver("exact", 600, *instance) for instance in instances]
        assert all(output.info["proven"] for output in outputs)
        seconds = format_duration(median(output.seconds for output in outputs))
        yield TargetResult(
            f"Prove G({n}, {d}/n), median of 5 graphs", seconds, "", "", "none", True
        )


def measure_public_files(seed):
    work = "Public files on which `portfolio` reaches the best known size within 5 s"
    files, reached = list(_iter_public_files("graphs", "", seed)), []
    if not files:
        yield _skip_missing_files(work)
        return
    for name, best, instance in files:
        for seconds in (0.05, 0.5, 4.9):
            if (output := run_solver("portfolio", seconds, *instance)).kept >= best:
                reached.append((_get_seconds_to_size(best, output), name))
                break
    seconds, name = max(reached)
    slowest, target = f"slowest: {name}, {format_duration(seconds)}", len(files) - 1
    ours = f"{len(reached)} of {len(files)}"
    yield TargetResult(work, ours, "", slowest, f"≥ {target}", len(reached) >= target)
