"""The greedy set that `solve` prints if a built-in algorithm has no set at its time limit.

Only `solve` uses it. A trial of `run` never gets a set that its algorithm did not find.
"""

from collections.abc import Callable

import numpy as np

import lowdeg_bench as lb
from lowdeg_bench.cli.output import print_message
from lowdeg_bench.cli.time_limit import Answer, Failure
from lowdeg_bench.loading.identity import is_built_in

_FALLBACK_ALGORITHM = "min_degree"


def apply_fallback(
    solver: lb.Algorithm,
    result: Answer | Failure,
    problem: lb.Problem,
    graph: lb.Graph,
    run: Callable[[lb.Algorithm], Answer | Failure],
) -> tuple[str, Answer | Failure]:
    """Return the result to print, and the name of the algorithm that it came from.

    That is `result`, unless `solver` is built in and ran out of time with no set. Then it is the
    result of calling `run` on the fallback algorithm.
    """
    if not (is_built_in(solver) and _has_timed_out(solver, result, problem, graph)):
        return solver.name, result
    fallback = run(lb.algorithm(_FALLBACK_ALGORITHM))
    if isinstance(fallback, Failure) or (
        isinstance(result, Answer) and not problem.is_better(fallback.objective, result.objective)
    ):
        return solver.name, result
    cause = result.cause if isinstance(result, Failure) else "its set was empty"
    print_message(
        f"warning: {solver.name} found no set within the time limit ({cause}); "
        f"this is only a greedy fallback, from {_FALLBACK_ALGORITHM}"
    )
    return _FALLBACK_ALGORITHM, fallback


def _has_timed_out(
    solver: lb.Algorithm, result: Answer | Failure, problem: lb.Problem, graph: lb.Graph
) -> bool:
    """Return whether `solver` was stopped with no set, or spent its `seconds` on the empty one."""
    if isinstance(result, Failure):
        return result.is_timeout
    if result.proven or solver.params.get("seconds") is None:
        return False
    empty_solution = problem.lift_solution(np.zeros(graph.n, bool))
    return np.array_equal(result.vertices, np.flatnonzero(empty_solution))
