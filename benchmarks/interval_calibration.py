"""The coverage of a report's intervals, and the rate of its false verdicts.

A large pool of real trials is the population, so its means are the true values. Each simulated run
draws a few of its graphs, with replacement, and is summarized by the report's own code.
"""

import math
import time
from collections import defaultdict
from dataclasses import fields, replace

import numpy as np

import lowdeg_bench as lb
from lowdeg_bench.summary.comparison import compare_paired
from lowdeg_bench.summary.metrics import summarize_standard_metrics
from lowdeg_bench.summary.optimum import convert_share_to_gap, estimate_share, find_best_sizes
from lowdeg_bench.summary.ranking import find_ties, run_tie_test
from lowdeg_bench.summary.timing import estimate_seconds


def sample_pools(model, algorithms, graphs, seed):
    """Return the `Outcomes` of each of `algorithms` on the same graphs, with CPU times."""
    rng = np.random.default_rng(seed)
    rows = [[] for _ in algorithms]
    for algorithm in algorithms:
        algorithm.setup(model)
        lb.execute(
            algorithm, graph := model.sample(rng), lb.Randomness.from_seed(graph.n, seed)
        )  # warm up
    for _ in range(graphs):
        graph = model.sample(rng)
        omega = lb.Randomness.from_seed(graph.n, int(rng.integers(2**62)))
        for algorithm, trial_rows in zip(algorithms, rows, strict=True):
            start = time.process_time()
            output = lb.execute(algorithm, graph, omega)
            trial_rows.append(
                (output.kept, output.errors, output.norm2, time.process_time() - start)
            )
    references = model.references()
    return [
        lb.Outcomes.of(
            **dict(
                zip(("kept", "errors", "norm2", "seconds"), np.transpose(trial_rows), strict=True)
            ),
            n=graph.n,
            phi=references["phi"],
            references=references,
            real_valued=algorithm.real_valued,
        )
        for algorithm, trial_rows in zip(algorithms, rows, strict=True)
    ]


def add_failures(pool, failure_rate):
    """Return a copy of `pool` in which the fraction `failure_rate` of the trials failed."""
    ok = np.arange(len(pool)) >= failure_rate * len(pool)
    masked = {name: np.where(ok, getattr(pool, name), np.nan) for name in ("errors", "norm2")}
    return replace(pool, ok=ok, kept=np.where(ok, pool.kept, 0), **masked)


def shuffle_pool(pool, seed):
    """Return `pool` with the trials of each file permuted: an equally good algorithm."""
    rows = np.arange(len(pool)).reshape(pool.files, -1)
    return _select_trials(pool, np.random.default_rng(seed).permuted(rows, axis=1).ravel())


def _select_trials(pool, rows):
    """Return the `rows` of `pool` as a cell. In a data set, each file has equally many."""
    arrays = (field.name for field in fields(pool) if field.type is type(pool).__annotations__["n"])
    selected = {name: getattr(pool, name)[rows] for name in arrays}
    return replace(pool, **selected | {"trial": np.arange(len(rows)) % (len(rows) // pool.files)})


def _draw_rows(pool, trials, rng):
    """Return the indices of `trials` random rows of each file of `pool`."""
    run_count = len(pool) // pool.files
    offsets = run_count * np.arange(pool.files)[:, None]
    return (offsets + rng.integers(run_count, size=(pool.files, trials))).ravel()


def sample_data_set_pool(graphs, algorithm, run_count, seed):
    """Return the `Outcomes` of `run_count` runs of `algorithm` on each of the fixed `graphs`."""
    rng = np.random.default_rng(seed)
    inputs = [graph for graph in graphs for _ in range(run_count)]
    rows = []
    for graph in [graphs[0], *inputs]:  # the first call is a warm-up
        omega = lb.Randomness.from_seed(graph.n, int(rng.integers(2**62)))
        start = time.process_time()
        rows.append((lb.execute(algorithm, graph, omega).kept, time.process_time() - start))
    kept, seconds = np.transpose(rows[1:])
    file, trial = np.divmod(np.arange(len(inputs)), run_count)
    n = np.array([graph.n for graph in inputs])
    # Fixed references make each gap's expectation independent of the number of runs.
    best_known = kept.reshape(len(graphs), -1).max(axis=1)[file]
    return lb.Outcomes.of(
        kept=kept,
        seconds=seconds,
        file=file,
        trial=trial,
        n=n,
        best_known=best_known,
        files=len(graphs),
    )


def measure_family_wise_error(pool, *, algorithm_count, trials, runs, seed):
    """Return the share of runs in which one of several copies of `pool` is not best or tied."""
    rng = np.random.default_rng(seed)
    family_size, error_count = math.comb(algorithm_count, 2), 0
    for _ in range(runs):
        cells = [
            _select_trials(pool, _draw_rows(pool, trials, rng)) for _ in range(algorithm_count)
        ]
        leader, *others = sorted(cells, key=lambda cell: -cell.mean(cell.size))
        tests = [run_tie_test(leader, other, "score", family_size) for other in others]
        error_count += not all(find_ties(tests, family_size))
    return error_count / runs


def _summarize_comparison(ours, theirs):
    """Return the estimates of `ours` that have intervals, and the verdicts against `theirs`."""
    estimates = {
        key: metric.estimate(key)
        for metric in summarize_standard_metrics(ours)
        for key in metric.values
        if f"{key}_ci" in metric.values
    }
    best, _ = find_best_sizes([ours, theirs], fixed=ours.files > 1)
    estimates |= {
        "gap": convert_share_to_gap(estimate_share(ours, best)),
        "seconds": estimate_seconds(ours),
    }
    verdicts = {}
    for field in ("size", "kept") if ours.real_valued else ("size",):
        versus = compare_paired(ours, theirs, "the baseline", field)
        estimates[f"difference in {field}"] = versus.difference
        estimates[f"relative {field}"] = versus.relative
        verdicts[f"difference in {field}"] = versus.verdict
    return estimates, verdicts


def _contains_value(interval, truth):
    low, high = interval
    tolerance = 1e-9 * abs(truth)
    return (low is None or low <= truth + tolerance) and (high is None or truth - tolerance <= high)


def _has_failures(pool):
    return not pool.ok.all()


def format_calibration_label(work, ours):
    """Return `work`, and the runs that `measure_calibration` counts if it omits some."""
    return f"{work} (only runs with a failure)" if _has_failures(ours) else work


def measure_calibration(ours, theirs, *, runs, seed, trials=20):
    """Return each interval's coverage, and the highest rate of any one false verdict.

    A verdict is false if it favours an algorithm that is no better. If ours fails on some graphs,
    only the runs that saw a failure count: the intervals of the others estimate the mean without
    failures, and usually miss the mean with them. In a data set, `trials` is for each file.
    """
    rng = np.random.default_rng(seed)
    truths, _ = _summarize_comparison(ours, theirs)
    covered, false_verdicts = defaultdict(list), defaultdict(int)
    for _ in range(runs):
        rows = _draw_rows(ours, trials, rng)
        while ours.ok[rows].all() and _has_failures(ours):
            rows = _draw_rows(ours, trials, rng)
        estimates, verdicts = _summarize_comparison(
            _select_trials(ours, rows), _select_trials(theirs, rows)
        )
        for key, estimate in estimates.items():
            if estimate.interval is not None:
                covered[key].append(_contains_value(estimate.interval, truths[key].value))
        for key, verdict in verdicts.items():
            supported = {"better": truths[key].value > 0, "worse": truths[key].value < 0}
            if not supported.get(verdict, True):
                false_verdicts[key, verdict] += 1
    coverage = {key: float(np.mean(hits)) for key, hits in covered.items()}
    return coverage, max(false_verdicts.values(), default=0) / runs
