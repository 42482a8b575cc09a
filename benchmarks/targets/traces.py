"""The resolution and cost of the solvers' traces."""

import time

import lowdeg_bench as lb
from measurement import check_cost, format_duration
from targets.solvers import sample_instance


def measure_reporting_cost(seed, seconds=1):
    """Compare a traced run's wall time with its trial time, which excludes verification."""
    solver = lb.algorithm("annealing", seconds=seconds)
    for n in (10**3, 10**4, 10**6):
        graph, omega = sample_instance("gnp", {"n": n, "d": 20}, seed)
        lb.execute(solver, graph, omega)
        start = time.perf_counter()
        output = lb.execute(solver, graph, omega)
        wall_seconds = time.perf_counter() - start
        first = format_duration(output.trace[0].seconds)
        work = f"`annealing`, n = {n:,}: wall time of {len(output.trace)} reports from {first} on"
        yield check_cost(work, wall_seconds, "trial time", output.seconds, 1.15)
