"""The coverage of every interval in a cell, and the rate of false verdicts, at 20 trials."""

import lowdeg_bench as lb
from interval_calibration import (
    add_failures,
    format_calibration_label,
    measure_calibration,
    sample_pools,
    shuffle_pool,
)
from measurement import TargetResult

GRAPH_COUNT = 2500
RUN_COUNT = 3000


def _check_coverage(work, ours, theirs, seed):
    coverage, false_verdicts = measure_calibration(ours, theirs, runs=RUN_COUNT, seed=seed)
    work = format_calibration_label(work, ours)
    worst = min(coverage, key=coverage.get)
    coverage_text = f"{coverage[worst]:.1%} ({worst})"
    yield TargetResult(
        f"{work}: least coverage of {len(coverage)} intervals",
        coverage_text,
        "",
        "",
        "≥ 93%",
        coverage[worst] >= 0.93,
    )
    rate = f"{false_verdicts:.1%}"
    yield TargetResult(f"{work}: false verdicts", rate, "", "", "≤ 5%", false_verdicts <= 0.05)


def measure_set_intervals(seed):
    algorithms = [lb.algorithm("greedy"), lb.algorithm("local", rounds=4)]
    greedy, local = sample_pools(lb.model("gnp", n=1000, d=20), algorithms, GRAPH_COUNT, seed)
    yield from _check_coverage(
        "greedy against its equal, G(1000, 20/n)", greedy, shuffle_pool(greedy, seed), seed
    )
    yield from _check_coverage(
        "greedy failing 3%, against local", add_failures(greedy, 0.03), local, seed
    )


def measure_nearly_constant_sets(seed):
    """Check calibration on G(n, 1/2), where the optimum takes one value on most graphs."""
    algorithms = [lb.algorithm("exact"), lb.algorithm("min_degree"), lb.algorithm("greedy")]
    exact, min_degree, greedy = sample_pools(
        lb.model("gnp_half", n=100), algorithms, GRAPH_COUNT, seed
    )
    yield from _check_coverage(
        "exact against its equal, G(100, 1/2)", exact, shuffle_pool(exact, seed), seed
    )
    yield from _check_coverage("min_degree against greedy, G(100, 1/2)", min_degree, greedy, seed)


def measure_polynomial_intervals(seed):
    for n in (1000, 2000):
        algorithms = [
            lb.algorithm("fourier_polynomial", degree=64),
            lb.algorithm("local", rounds=4),
        ]
        polynomial, local = sample_pools(lb.model("gnp", n=n, d=20), algorithms, GRAPH_COUNT, seed)
        yield from _check_coverage(
            f"fourier_polynomial against local, G({n}, 20/n)", polynomial, local, seed
        )
